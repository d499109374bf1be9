//! A config on disk, which is written back in the form in which it was saved.

use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

use crate::config;
use crate::exit::Failure;
use crate::files::Destination;

const BYTE_ORDER_MARK: &str = "\u{feff}";

pub(crate) struct ConfigFile {
    pub(crate) path: PathBuf,
    /// Every line ends in a bare line feed.
    pub(crate) text: String,
    /// What its byte order mark says, if it has one.
    encoding: Option<&'static Encoding>,
    line_end: &'static str,
}

impl ConfigFile {
    pub(crate) fn new(path: &Path) -> Self {
        Self { path: path.to_owned(), text: String::new(), encoding: None, line_end: "\n" }
    }

    pub(crate) fn read(path: &Path) -> Result<Self, Failure> {
        let text = config::read_text(path)?;
        let encoding = Encoding::for_bom(&std::fs::read(path).map_err(anyhow::Error::from)?).map(|(found, _)| found);
        let line_end = ["\r\n", "\r"].into_iter().find(|end| text.contains(end)).unwrap_or("\n");
        Ok(Self { path: path.to_owned(), text: text.replace(line_end, "\n"), encoding, line_end })
    }

    pub(crate) fn save(&self) -> Result<(), Failure> {
        let text = self.encoding.map_or("", |_| BYTE_ORDER_MARK).to_owned() + &self.text.replace('\n', self.line_end);
        let bytes: Vec<u8> = match self.encoding {
            Some(encoding) if encoding == UTF_16LE => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Some(encoding) if encoding == UTF_16BE => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            _ => text.into_bytes(),
        };
        Ok(Destination::prepare(&self.path)?.write(bytes)?)
    }
}
