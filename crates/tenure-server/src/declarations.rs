//! Holds the baseline that the cluster is compared with, and reloads it when the sources change.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::{Duration, Instant};

use tenure_engine::{Baseline, Declared, DiffOptions, ManifestSources};

use crate::Error;

/// How often to run commands, kustomize and Helm again, and to retry what could not be read.
const RENDER_EVERY: Duration = Duration::from_secs(60);

/// Returns `None` if the sources have not changed. Otherwise it returns the new baseline, or why the sources cannot
/// be read.
pub(crate) type Reload = Box<dyn FnMut() -> Option<Result<Baseline, String>> + Send>;

pub struct Declarations {
    pub(crate) baseline: Baseline,
    pub(crate) reload: Reload,
}

impl Declarations {
    pub fn fixed(baseline: Baseline) -> Self {
        Self { baseline, reload: Box::new(|| None) }
    }

    pub fn following(sources: ManifestSources, options: DiffOptions) -> Result<Self, Error> {
        if sources.has_stream() {
            return Err(Error::Stream);
        }
        let fingerprint = sources.fingerprint();
        let mut reloader = Reloader { sources, options, fingerprint, read_at: Instant::now(), last: None };
        Ok(Self { baseline: reloader.read()?, reload: Box::new(move || reloader.reload()) })
    }
}

struct Reloader {
    sources: ManifestSources,
    options: DiffOptions,
    fingerprint: u64,
    read_at: Instant,
    /// The outcome of the last read: a hash of the manifests, or the error.
    last: Option<Result<u64, String>>,
}

impl Reloader {
    fn read(&mut self) -> Result<Baseline, tenure_engine::Error> {
        self.read_at = Instant::now();
        let declared = self.sources.load()?;
        self.last = Some(Ok(hash(&declared)));
        Ok(Baseline::Sources(declared, self.options.clone()))
    }

    fn reload(&mut self) -> Option<Result<Baseline, String>> {
        let before = std::mem::replace(&mut self.fingerprint, self.sources.fingerprint());
        let may_change_without_edit = self.sources.is_rendered() || matches!(self.last, Some(Err(_)));
        let is_due =
            before != self.fingerprint || may_change_without_edit && self.read_at.elapsed() > RENDER_EVERY;
        let last = self.last.clone().filter(|_| is_due)?;
        let read = self.read().map_err(|error| error.to_string());
        if let Err(reason) = &read {
            self.last = Some(Err(reason.clone()));
        }
        // The hash does not cover charts and checkouts, which are rendered later, so those always count as changed.
        (self.last != Some(last) || self.sources.has_charts() || self.sources.repos.is_some()).then_some(read)
    }
}

fn hash(declared: &Declared) -> u64 {
    let mut hasher = DefaultHasher::new();
    if let Declared::Manifests(manifests, _) = declared {
        for manifest in manifests {
            (&manifest.at.file, manifest.at.line, manifest.json.get()).hash(&mut hasher);
        }
    }
    hasher.finish()
}
