//! Why the declared objects could not be loaded.

use std::io;
use std::path::{Path, PathBuf};

use tenure_core::manifest::{Location, ManifestError};
use tenure_yaml::limits;

/// Each message is complete and on one line, so no variant has an `Error::source`.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    #[error(transparent)]
    Manifest(#[from] ManifestError),
    #[error("{at}: {cause}")]
    Composite { at: Location, cause: crate::composites::Error },
    #[error("{input}: {cause}")]
    Unreadable { input: String, cause: io::Error },
    #[error("{input}: the input is larger than {} MiB", limits::INPUT_BYTES >> 20)]
    TooLarge { input: String },
    #[error("{input} did not finish in {} s", limit.as_secs_f64())]
    TimedOut { input: String, limit: std::time::Duration },
    #[error("{0}: no such file or folder")]
    NotFound(PathBuf),
    #[error("{0}: no file or folder matches this pattern")]
    NoMatch(String),
    #[error("{pattern}: invalid pattern: {cause}")]
    BadPattern { pattern: String, cause: &'static str },
    /// The URL is left out, as it may hold a token.
    #[error("-f does not fetch URLs; pipe the content in, as in `curl -fsSL URL | tenure diff -f -`")]
    Url,
    #[error("-k needs a local folder; for a URL, use `kustomize build URL | tenure diff -f -`")]
    KustomizeUrl,
    #[error("{0}: -k needs a folder that holds a kustomization.yaml")]
    NoKustomization(PathBuf),
    #[error("-k needs `kustomize` or `kubectl`, and neither is on the PATH")]
    NoKustomize,
    #[error("{kustomization}: {cause}; run `{command}` for the full message, which may quote secrets")]
    Kustomize { kustomization: String, cause: String, command: String },
    #[error("{input}: it failed ({status}); run it yourself to see why, as its message may quote secrets")]
    CommandFailed { input: String, status: std::process::ExitStatus },
    #[error("no input was given; use -f or -k")]
    NoInput,
    #[error("no object is declared in {inputs}")]
    NoObjects { inputs: String },
    #[error("no object is declared in {inputs}; add -R to read the manifests in subfolders")]
    OnlyInSubfolders { inputs: String },
    #[error("the selector matches no object in {inputs} ({declared} declared)")]
    NothingSelected { inputs: String, declared: usize },
}

impl LoadError {
    pub(crate) fn unreadable(path: &Path, cause: io::Error) -> Self {
        Self::Unreadable { input: path.display().to_string(), cause }
    }
}
