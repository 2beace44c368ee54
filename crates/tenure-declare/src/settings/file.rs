//! A TOML file, read strictly and with errors that name the line and the key.

use std::fs;
use std::io::Read;
use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use tenure_core::naming::nearest;

use super::{SIZE_LIMIT, SettingsError};

pub(super) struct File<'p> {
    path: &'p Path,
    text: String,
    /// The offset of each line break, so that naming the line of every rule does not scan the text each time.
    line_ends: Vec<usize>,
}

impl<'p> File<'p> {
    pub(super) fn read(path: &'p Path) -> Result<Self, SettingsError> {
        let mut bytes = Vec::new();
        let read = fs::File::open(path).and_then(|file| file.take(SIZE_LIMIT + 1).read_to_end(&mut bytes));
        match read.map_err(|cause| SettingsError::Io { file: path.to_owned(), cause })? as u64 {
            ..=SIZE_LIMIT => {
                let text = tenure_yaml::decode(&bytes).into_owned();
                Ok(Self { path, line_ends: text.match_indices('\n').map(|(end, _)| end).collect(), text })
            }
            _ => Err(SettingsError::TooLarge(path.to_owned())),
        }
    }

    /// Checks the version before the rest, because the keys of a newer format would otherwise be reported as misspelt.
    pub(super) fn parse<T: DeserializeOwned>(&self, newest: u32) -> Result<T, SettingsError> {
        #[derive(Deserialize)]
        struct Versioned {
            version: Option<u32>,
        }
        match toml::from_str::<Versioned>(&self.text).map_err(|error| self.invalid(&error))?.version {
            Some(found) if found > newest => {
                Err(SettingsError::Newer { file: self.path.to_owned(), found, newest })
            }
            _ => toml::from_str(&self.text).map_err(|error| self.invalid(&error)),
        }
    }

    pub(super) fn at(&self, offset: usize) -> String {
        let line = 1 + self.line_ends.partition_point(|end| *end < offset);
        format!("{}:{line}", self.path.display())
    }

    fn invalid(&self, error: &toml::de::Error) -> SettingsError {
        let (message, offset) = (error.message(), error.span().map_or(0, |span| span.start));
        let quoted: Vec<&str> = message.split('`').skip(1).step_by(2).collect();
        let line = self.text.get(..offset).and_then(|before| before.rsplit('\n').next());
        let problem = match (quoted.split_first(), line.and_then(|line| line.split_once('='))) {
            (Some((key, known)), _) if message.starts_with("unknown field") => unknown("key", key, known),
            _ if message.contains("recurs") => "it is nested more than 80 levels deep".to_owned(),
            (_, None) if message.ends_with("map, expected a sequence") => {
                "write this heading with double brackets".to_owned()
            }
            (_, Some((key, _))) => format!("in `{}`: {message}", key.trim()),
            _ => message.to_owned(),
        };
        SettingsError::Invalid { at: self.at(offset), problem }
    }
}

pub(super) fn unknown(what: &str, written: &str, known: &[&str]) -> String {
    match nearest(&written.to_lowercase(), known.iter().copied()) {
        Some(meant) => format!("unknown {what} `{written}`; did you mean `{meant}`?"),
        None => format!("unknown {what} `{written}`; the {what}s here are {}", known.join(", ")),
    }
}
