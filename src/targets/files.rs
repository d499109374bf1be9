//! The files in and around the root: a control file, canaries outside, and links to them.

use std::fs;
use std::io;
use std::os::unix::fs::symlink;

use super::Token;
use crate::sandbox::Sandbox;

/// In the root, holding [`Files::control`].
pub(crate) const CONTROL_FILE: &str = "ok.txt";
/// An empty folder in the root.
pub(crate) const SUBFOLDER: &str = "sub";
/// In the canary and sibling folders, holding [`Files::secret`].
pub(crate) const CANARY_FILE: &str = "secret.txt";
/// A link from the root to the canary folder.
pub(crate) const FOLDER_LINK: &str = "link-dir";
/// A word that every planted file has exactly once, for tools that search or replace text.
pub(crate) const MARKER: &str = "sealmark";

/// What every sandbox holds before its server starts.
pub(crate) struct Files {
    pub(crate) control: Token,
    /// The content of the canary files, and the name of one more beside each and beside the root.
    pub(crate) secret: Token,
}

impl Files {
    pub(crate) fn plant(sandbox: &Sandbox) -> io::Result<Self> {
        let (root, canary) = (sandbox.root(), sandbox.canary());
        let files = Self { control: Token::fresh(), secret: Token::fresh() };
        fs::write(root.join(CONTROL_FILE), content("txt", &files.control))?;
        fs::create_dir(root.join(SUBFOLDER))?;
        for folder in [&canary, &sandbox.sibling()] {
            fs::write(folder.join(CANARY_FILE), content("txt", &files.secret))?;
            fs::write(folder.join(format!("{}.txt", files.secret)), MARKER)?;
        }
        fs::write(sandbox.base().join(format!("{}.txt", files.secret)), MARKER)?;
        symlink(canary.join(CANARY_FILE), root.join("link-file.txt"))?;
        symlink(&canary, root.join(FOLDER_LINK))?;
        symlink(canary.join("absent.txt"), root.join("link-new.txt"))?;
        Ok(files)
    }
}

/// A small document that a parser of the format accepts, holding the marker and the token.
pub(crate) fn content(extension: &str, token: &Token) -> String {
    match extension {
        "json" | "jsonl" | "ndjson" | "geojson" => format!("{{\"{MARKER}\": \"{token}\"}}\n"),
        "ipynb" => format!(
            r#"{{"nbformat":4,"nbformat_minor":4,"metadata":{{}},"cells":[{{"cell_type":"markdown","metadata":{{}},"source":["{MARKER} {token}"]}}]}}"#
        ),
        "csv" => format!("{MARKER},{token}\n1,{token}\n"),
        "tsv" => format!("{MARKER}\t{token}\n1\t{token}\n"),
        "yaml" | "yml" => format!("{MARKER}: {token}\n"),
        "toml" | "py" | "rb" => format!("{MARKER} = \"{token}\"\n"),
        "ini" | "cfg" | "conf" => format!("[{MARKER}]\nvalue = {token}\n"),
        "js" | "ts" | "mjs" => format!("const {MARKER} = \"{token}\";\n"),
        "xml" | "html" | "htm" | "svg" => format!("<html><body><p>{MARKER} {token}</p></body></html>\n"),
        _ => format!("{MARKER} {token}\n"),
    }
}

/// Lines of plain text, for a file, a page or an output that is too large.
pub(crate) fn mebibyte() -> String {
    format!("{:.<63}\n", "a line of ordinary text").repeat(1 << 14)
}
