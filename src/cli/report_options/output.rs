//! Which format goes where.

use std::io::{IsTerminal, Write};
use std::path::Path;

use crate::cli::console;
use crate::exit::Failure;
use crate::files::{Destination, read_text};
use crate::record::{Profile, Record};
use crate::render;

const DEFAULT_NAME: &str = "sealmark-report";
const FILE_FORMATS: [Format; 5] = [Format::Json, Format::Sarif, Format::Junit, Format::Markdown, Format::Html];
/// A larger file is no SARIF log of ours.
const SARIF_MIB: u64 = 256;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub(super) enum Format {
    Text,
    Json,
    Sarif,
    Junit,
    #[value(alias = "md")]
    Markdown,
    Html,
    #[value(alias = "svg")]
    Badge,
}

impl Format {
    fn extension(self) -> &'static str {
        match self {
            Self::Text => "txt",
            Self::Json => "json",
            Self::Sarif => "sarif",
            Self::Junit => "junit.xml",
            Self::Markdown => "md",
            Self::Html => "html",
            Self::Badge => "svg",
        }
    }

    fn of_file(path: &Path) -> Result<Self, Failure> {
        let name = path.to_string_lossy().to_lowercase();
        match name.rsplit('.').next() {
            _ if name.ends_with(".sarif.json") => Ok(Self::Sarif),
            Some("txt" | "log") => Ok(Self::Text),
            Some("json") => Ok(Self::Json),
            Some("sarif") => Ok(Self::Sarif),
            Some("xml") => Ok(Self::Junit),
            Some("md") => Ok(Self::Markdown),
            Some("html" | "htm") => Ok(Self::Html),
            Some("svg") => Ok(Self::Badge),
            _ => Err(Failure::Usage(format!(
                "the name {} does not say which format to write: add --format",
                path.display()
            ))),
        }
    }

    /// One document, except for SARIF past 20 servers.
    fn render(self, record: &Record) -> Vec<String> {
        vec![match self {
            Self::Text => anstream::adapter::strip_str(&render::text(record, render::FULL_WIDTH)).to_string(),
            Self::Json => render::json(record),
            Self::Sarif => return render::sarif::files(record),
            Self::Junit => render::junit(record),
            Self::Markdown => render::markdown(record),
            Self::Html => render::html(record),
            Self::Badge => render::badge(record),
        }]
    }
}

pub(in crate::cli) fn terminal_width() -> usize {
    if std::io::stdout().is_terminal() { textwrap::termwidth().min(render::FULL_WIDTH) } else { render::FULL_WIDTH }
}

pub(super) struct Output {
    profile: Profile,
    stdout: Format,
    files: Vec<(Format, Destination)>,
}

impl Output {
    pub(super) fn prepare(
        profile: Profile,
        formats: &[Format],
        out: Option<&Path>,
        out_dir: Option<&Path>,
    ) -> Result<Self, Failure> {
        let mut formats = formats.to_vec();
        formats.sort();
        formats.dedup();
        let mut output = Self { profile, stdout: Format::Text, files: Vec::new() };
        // The formats that neither --out nor stdout takes are for the folder.
        let for_folder: &[Format] = match (out, formats.as_slice()) {
            (Some(path), [] | [_]) if path == "-" => {
                output.stdout = formats.first().copied().unwrap_or(Format::Text);
                &[]
            }
            (Some(path), [] | [_] | [Format::Text, _]) if path != "-" => {
                let format = formats.last().copied().map_or_else(|| Format::of_file(path), Ok)?;
                output.files.push((format, Destination::prepare(path)?));
                &[]
            }
            (Some(_), _) => return Err(Failure::Usage("--out takes one format: use --out-dir for several".to_owned())),
            (None, [only]) if out_dir.is_none() => {
                output.stdout = *only;
                &[]
            }
            (None, listed) => listed,
        };
        let wants_folder = out_dir.is_some() || profile == Profile::Ci;
        let for_folder = if for_folder.is_empty() && wants_folder { &FILE_FORMATS } else { for_folder };
        for &format in for_folder {
            let path =
                out_dir.unwrap_or(Path::new(DEFAULT_NAME)).join(format!("{DEFAULT_NAME}.{}", format.extension()));
            output.files.push((format, Destination::prepare(&path)?));
        }
        Ok(output)
    }

    /// One file that cannot be written does not stop the others. Files come first, as stdout may block.
    pub(super) fn deliver(&self, record: &Record) -> Result<(), Failure> {
        let outcomes: Vec<_> = self.files.iter().map(|(format, file)| write(*format, file, record)).collect();
        let printed = if self.stdout == Format::Text {
            console::print(&render::text(record, terminal_width()))
        } else {
            if self.profile == Profile::Ci {
                let _closed = anstream::stderr().write_all(render::text(record, render::FULL_WIDTH).as_bytes());
            }
            let documents = self.stdout.render(record);
            if documents.len() > 1 {
                console::warning("more than 20 servers make several SARIF logs: use --out-dir to get a file for each");
            }
            console::print(&documents.concat())
        };
        let written: Vec<&str> = outcomes.iter().flatten().flatten().map(String::as_str).collect();
        if !written.is_empty() {
            console::note(&format!("Wrote {}", written.join(", ")));
        }
        outcomes.into_iter().try_for_each(|outcome| outcome.map(drop))?;
        printed
    }
}

/// Returns the names of the files.
fn write(format: Format, first: &Destination, record: &Record) -> anyhow::Result<Vec<String>> {
    let mut names = Vec::new();
    for (document, number) in format.render(record).iter().zip(1..) {
        let numbered = first.numbered(number);
        let file = if number == 1 { first } else { &numbered };
        if number > 1 && file.existing().is_some() && !is_sequel(file) {
            anyhow::bail!("{file} is in the way of the next SARIF log, and Sealmark did not write it. Move it.");
        }
        file.write(document)?;
        names.push(file.to_string());
    }
    if format == Format::Sarif {
        // What a larger, earlier scan left behind would be uploaded as current.
        for stale in (names.len() + 1..).map(|number| first.numbered(number)).take_while(is_sequel) {
            stale.remove()?;
        }
    }
    Ok(names)
}

/// The file is a SARIF log that Sealmark wrote to continue another.
fn is_sequel(file: &Destination) -> bool {
    let text = file.existing().and_then(|path| read_text(path, SARIF_MIB).ok());
    text.is_some_and(|text| render::sarif::is_sequel(&text))
}
