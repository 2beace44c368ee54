//! The user's two files: `tenure.toml`, which they write, and `tenure-accepted.toml`, which `tenure accept` does.
//! Both are strict, because a misspelt key that was skipped would change what a run reports.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tenure_core::drift::Classes;
use tenure_core::naming::nearest;
use tenure_core::policy::{Acceptance, Accepted, Policy, Rule};
use toml::Spanned;

const CONFIG: &str = "tenure.toml";
const ACCEPTED: &str = "tenure-accepted.toml";
/// Of both formats.
const VERSION: u32 = 1;
const SIZE_LIMIT: u64 = 16 << 20;
const ACCEPTED_HEADER: &str =
    "# Drift that `tenure accept` recorded. Delete an entry to see its drift again.\n";

pub struct Settings {
    pub policy: Policy,
    /// It need not exist yet.
    pub accepted_file: PathBuf,
}

#[derive(Debug, thiserror::Error)]
pub enum SettingsError {
    #[error("{}: {cause}", file.display())]
    Io { file: PathBuf, cause: io::Error },
    #[error("{}: the file is larger than {} MiB", .0.display(), SIZE_LIMIT >> 20)]
    TooLarge(PathBuf),
    #[error("{at}: {problem}")]
    Invalid { at: String, problem: String },
    #[error("{}: its version is {found}, and this Tenure reads up to {VERSION}; upgrade Tenure", file.display())]
    Newer { file: PathBuf, found: u32 },
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Config {
    #[serde(rename = "version")]
    _version: u32,
    ignore: Vec<Spanned<Rule>>,
    managers: Classes,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct AcceptedFile {
    #[serde(default)]
    version: u32,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    accepted: Vec<Acceptance>,
}

impl Settings {
    /// Reads the files of the nearest folder, from `start` upwards, that has either.
    pub fn find(start: &Path) -> Result<Self, SettingsError> {
        let has_either = |folder: &&Path| [CONFIG, ACCEPTED].iter().any(|name| folder.join(name).exists());
        let levels = start.ancestors().position(|folder| has_either(&folder)).unwrap_or(0);
        // Messages name the file as the user would type it.
        let config = std::iter::repeat_n("..", levels).collect::<PathBuf>().join(CONFIG);
        Self::read(&config, config.exists())
    }

    /// Reads this `tenure.toml`, and the accepted drift beside it.
    pub fn open(config: &Path) -> Result<Self, SettingsError> {
        Self::read(config, true)
    }

    fn read(config: &Path, has_config: bool) -> Result<Self, SettingsError> {
        let mut policy = Policy::default();
        if has_config {
            let file = File::read(config)?;
            let Config { ignore, managers, .. } = file.parse()?;
            policy.classes = managers;
            for rule in ignore {
                let at = file.at(rule.span().start);
                if rule.get_ref().is_unbounded() {
                    let problem = "an ignore rule needs a kind, namespace, name, path or manager".to_owned();
                    return Err(SettingsError::Invalid { at, problem });
                }
                policy.ignore.push((at, rule.into_inner()));
            }
        }
        let accepted_file = config.with_file_name(ACCEPTED);
        if accepted_file.exists() {
            policy.accepted =
                File::read(&accepted_file)?.parse::<AcceptedFile>()?.accepted.into_iter().collect();
        }
        Ok(Self { policy, accepted_file })
    }
}

/// Replaces the file whole or not at all.
pub fn save_accepted(file: &Path, accepted: &Accepted) -> Result<(), SettingsError> {
    let write = || {
        let content = AcceptedFile { version: VERSION, accepted: accepted.entries().cloned().collect() };
        let text = ACCEPTED_HEADER.to_owned() + &toml::to_string(&content).map_err(io::Error::other)?;
        if text.len() as u64 > SIZE_LIMIT {
            return Err(io::Error::other(format!("it would be larger than {} MiB", SIZE_LIMIT >> 20)));
        }
        let folder = file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        // A plain file's mode, where a temporary one would be private.
        let mut draft = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
        draft.write_all(text.as_bytes())?;
        draft.as_file().sync_all()?;
        draft.persist(file).map(drop).map_err(|error| error.error)
    };
    write().map_err(|cause| SettingsError::Io { file: file.to_owned(), cause })
}

struct File<'p> {
    path: &'p Path,
    text: String,
}

impl<'p> File<'p> {
    fn read(path: &'p Path) -> Result<Self, SettingsError> {
        let mut bytes = Vec::new();
        let read = fs::File::open(path).and_then(|file| file.take(SIZE_LIMIT + 1).read_to_end(&mut bytes));
        match read.map_err(|cause| SettingsError::Io { file: path.to_owned(), cause })? as u64 {
            ..=SIZE_LIMIT => Ok(Self { path, text: tenure_yaml::decode(&bytes).into_owned() }),
            _ => Err(SettingsError::TooLarge(path.to_owned())),
        }
    }

    /// The version comes first: a newer file's keys would only look misspelt.
    fn parse<T: DeserializeOwned>(&self) -> Result<T, SettingsError> {
        #[derive(Deserialize)]
        struct Versioned {
            version: Option<u32>,
        }
        match toml::from_str::<Versioned>(&self.text).map_err(|error| self.invalid(&error))?.version {
            Some(found) if found > VERSION => Err(SettingsError::Newer { file: self.path.to_owned(), found }),
            _ => toml::from_str(&self.text).map_err(|error| self.invalid(&error)),
        }
    }

    fn at(&self, offset: usize) -> String {
        let line = 1 + self.text.bytes().take(offset).filter(|byte| *byte == b'\n').count();
        format!("{}:{line}", self.path.display())
    }

    fn invalid(&self, error: &toml::de::Error) -> SettingsError {
        let (message, offset) = (error.message(), error.span().map_or(0, |span| span.start));
        let quoted: Vec<&str> = message.split('`').skip(1).step_by(2).collect();
        let line = self.text.get(..offset).and_then(|before| before.rsplit('\n').next());
        let problem = match (quoted.split_first(), line.and_then(|line| line.split_once('='))) {
            (Some((unknown, known)), _) if message.starts_with("unknown field") => {
                match nearest(&unknown.to_lowercase(), known.iter().copied()) {
                    Some(meant) => format!("unknown key `{unknown}`; did you mean `{meant}`?"),
                    None => format!("unknown key `{unknown}`; the keys here are {}", known.join(", ")),
                }
            }
            (_, None) if message.ends_with("map, expected a sequence") => {
                "write this heading with double brackets".to_owned()
            }
            (_, Some((key, _))) => format!("in `{}`: {message}", key.trim()),
            _ => message.to_owned(),
        };
        SettingsError::Invalid { at: self.at(offset), problem }
    }
}
