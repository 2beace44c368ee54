//! Loads declared objects from files, folders, standard input and kustomizations, as kubectl finds them.
//!
//! # Adding a source of declarations
//!
//! A source is anything that yields manifests: files, a pipe, a kustomization, a program's output. To add one:
//!
//! 1. Write a module with a `load` function. `command.rs` is the smallest example. Run a tool with `process::output`
//!    and hand its bytes to `stream::load`, which enforces the limits and expands composites.
//! 2. Add a variant to `Input`. The compiler then asks how to load it (`load`), how to name it (`Display`), how to
//!    tell that it changed (`fingerprint`) and how to tell that it is incomplete (`Omission::in_sources`).
//! 3. Let users name it: a key of `tenure.toml` in `environment.rs`, or a flag in the CLI's `args/sources.rs`. A
//!    flag must also join `kustomize` in the `conflicts_with_all` of `--release` there, and of `commands/status.rs`.
//!
//! A Helm chart (`chart.rs`) is not an `Input`, because rendering it needs facts about the cluster, so
//! `tenure_engine` renders it later. Nor is a checkout of Flux or Argo CD, which `tenure_repo` renders. Declarations that the cluster itself stores, such as Helm's release records,
//! belong to their deployer's module in `tenure_core::deployers`.
//!
//! # The other modules
//!
//! `check` finds mistakes in manifests, `locate` finds where a declared value is written, `editing` how to change one,
//! `bundle` writes and verifies the output of `tenure build`, and `settings` reads `tenure.toml`.
//!
//! Apart from [`composites`], this crate is internal to Tenure and may change in any release.

#[doc(hidden)]
pub mod bundle;
mod chart;
#[doc(hidden)]
pub mod check;
mod command;
pub mod composites;
#[doc(hidden)]
pub mod editing;
mod environment;
mod error;
mod files;
#[doc(hidden)]
pub mod kustomize;
#[doc(hidden)]
pub mod locate;
mod omissions;
mod parallel;
#[doc(hidden)]
pub mod process;
#[doc(hidden)]
pub mod saving;
#[doc(hidden)]
pub mod settings;
mod stream;

use std::fmt;
use std::path::{Path, PathBuf};

use tenure_core::manifest::Manifest;
use tenure_core::selector::Selector;

use self::editing::Drafts;

#[doc(hidden)]
pub use chart::{Capabilities, Chart};
#[doc(hidden)]
pub use environment::Environment;
#[doc(hidden)]
pub use error::LoadError;
#[doc(hidden)]
pub use omissions::Omission;

/// One source of manifests.
#[derive(Clone, Debug)]
#[doc(hidden)]
pub enum Input {
    /// A file, a folder or a glob.
    Path(PathBuf),
    Stdin,
    /// The folder of a kustomization.
    Kustomize(PathBuf),
    /// A program and its arguments, and where to run it.
    Command {
        words: Vec<String>,
        folder: PathBuf,
    },
    /// A file or pipe that has been read already.
    Bytes {
        name: String,
        bytes: Vec<u8>,
    },
}

/// Everything that says which objects are declared.
#[derive(Clone, Debug, Default)]
#[doc(hidden)]
pub struct Inputs {
    pub inputs: Vec<Input>,
    /// Whether subfolders are read too.
    pub recursive: bool,
    pub selector: Selector,
}

/// The selected objects in input order, or the first error in that order. No object at all is an error,
/// because a mistyped input must not pass as a cluster in sync.
#[doc(hidden)]
pub fn load(inputs: &Inputs) -> Result<Vec<Manifest>, LoadError> {
    load_drafted(inputs, &Drafts::default())
}

/// As [`load`], as if the drafts had been saved.
#[doc(hidden)]
pub fn load_drafted(inputs: &Inputs, drafts: &Drafts) -> Result<Vec<Manifest>, LoadError> {
    let mut manifests = parallel::try_flat_map(&inputs.inputs, |input| match input {
        Input::Path(path) => {
            parallel::try_flat_map(&files::find(path, inputs.recursive)?, |file| match drafts.bytes(file) {
                Some(bytes) => stream::load(&file.to_string_lossy(), bytes.as_slice()),
                None => stream::load_file(file),
            })
        }
        Input::Stdin => stream::load(&input.to_string(), std::io::stdin().lock()),
        Input::Kustomize(folder) => kustomize::load_drafted(folder, drafts),
        Input::Bytes { name, bytes } => stream::load(name, bytes.as_slice()),
        Input::Command { words, folder } => command::load(&input.to_string(), words, folder),
    })?;
    let declared = manifests.len();
    if declared == 0 {
        return Err(nothing_declared(inputs));
    }
    manifests.retain(|manifest| manifest.is_selected_by(&inputs.selector));
    if manifests.is_empty() {
        return Err(LoadError::NothingSelected { inputs: names(inputs), declared });
    }
    Ok(manifests)
}

/// A hash that changes whenever a file of the inputs does, at the cost of one `stat` for each file. It does not cover a
/// kustomization's bases in other folders, or what a command would print.
#[doc(hidden)]
pub fn fingerprint(inputs: &Inputs) -> u64 {
    use std::hash::{DefaultHasher, Hash, Hasher};
    let mut hasher = DefaultHasher::new();
    for input in &inputs.inputs {
        let files = match input {
            Input::Path(path) => files::find(path, inputs.recursive),
            Input::Kustomize(folder) => files::find(folder, true),
            Input::Stdin | Input::Command { .. } | Input::Bytes { .. } => continue,
        };
        for file in files.unwrap_or_default() {
            (std::fs::metadata(&file).ok().map(|about| (about.len(), about.modified().ok())), file)
                .hash(&mut hasher);
        }
    }
    hasher.finish()
}

impl Input {
    /// The file or folder that it reads, or runs in.
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::Path(path) | Self::Kustomize(path) | Self::Command { folder: path, .. } => Some(path),
            Self::Stdin | Self::Bytes { .. } => None,
        }
    }

    /// Whether it is standard input or a pipe, which can be read only once.
    pub fn is_stream(&self) -> bool {
        match self {
            Self::Path(path) => path.metadata().is_ok_and(|it| !it.is_file() && !it.is_dir()),
            other => matches!(other, Self::Stdin),
        }
    }

    /// Reads standard input into memory, so that its text can be read a second time. Other inputs are returned as they
    /// are.
    pub fn buffered(self) -> Result<Self, LoadError> {
        let Self::Stdin = self else { return Ok(self) };
        Ok(Self::Bytes {
            name: self.to_string(),
            bytes: stream::read(&self.to_string(), std::io::stdin().lock())?,
        })
    }
}

impl Inputs {
    /// The text of the input that a manifest's location names, if it was buffered or can be read again.
    pub fn text_of(&self, file: &str) -> Option<String> {
        let buffered = self.inputs.iter().find_map(|input| match input {
            Input::Bytes { name, bytes } if name == file => Some(tenure_yaml::decode(bytes).into_owned()),
            _ => None,
        });
        buffered.or_else(|| text_of_file(file))
    }
}

/// The text of a regular file. A pipe gives `None`, since it cannot be read a second time.
#[doc(hidden)]
pub fn text_of_file(name: &str) -> Option<String> {
    let path = Some(Path::new(name)).filter(|path| path.is_file())?;
    Some(tenure_yaml::decode(&stream::read_file(path).ok()?).into_owned())
}

fn nothing_declared(inputs: &Inputs) -> LoadError {
    let count = |path: &Path, recursive| files::find(path, recursive).map_or(0, |files| files.len());
    let has_more_below =
        |input: &Input| matches!(input, Input::Path(path) if count(path, true) > count(path, false));
    if inputs.inputs.is_empty() {
        LoadError::NoInput
    } else if !inputs.recursive && inputs.inputs.iter().any(has_more_below) {
        LoadError::OnlyInSubfolders { inputs: names(inputs) }
    } else {
        LoadError::NoObjects { inputs: names(inputs) }
    }
}

fn names(inputs: &Inputs) -> String {
    inputs.inputs.iter().map(Input::to_string).collect::<Vec<_>>().join(", ")
}

impl fmt::Display for Input {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Path(path) | Self::Kustomize(path) => path.display().fmt(out),
            Self::Stdin => out.write_str("<stdin>"),
            Self::Command { words, .. } => {
                write!(out, "<{}>", words.first().map_or("command", String::as_str))
            }
            Self::Bytes { name, .. } => out.write_str(name),
        }
    }
}
