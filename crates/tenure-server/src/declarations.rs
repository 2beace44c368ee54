//! What the cluster is compared with, and reading it again when it changes.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::{Duration, Instant};

use tenure_engine::{Baseline, Declared, DiffOptions, ManifestSources};

use crate::Error;

/// How often to run commands, kustomize and Helm again, and to retry what could not be read.
const RENDER_EVERY: Duration = Duration::from_secs(60);

/// `None` if the sources have not changed. Else what they now declare, or why they cannot be read.
pub(crate) type Reload = Box<dyn FnMut() -> Option<Result<Baseline, String>> + Send>;

pub struct Declarations {
    pub(crate) baseline: Baseline,
    pub(crate) reload: Reload,
}

impl Declarations {
    pub fn fixed(baseline: Baseline) -> Self {
        Self { baseline, reload: Box::new(|| None) }
    }

    pub fn following(unread: ManifestSources, options: DiffOptions) -> Result<Self, Error> {
        if unread.has_stream() {
            return Err(Error::Stream);
        }
        let fingerprint = unread.fingerprint();
        let mut reader = Reader { unread, options, fingerprint, read_at: Instant::now(), last: None };
        Ok(Self { baseline: reader.read()?, reload: Box::new(move || reader.reload()) })
    }
}

struct Reader {
    unread: ManifestSources,
    options: DiffOptions,
    fingerprint: u64,
    read_at: Instant,
    /// A hash of what was read, or of why it could not be.
    last: Option<Result<u64, String>>,
}

impl Reader {
    fn read(&mut self) -> Result<Baseline, tenure_engine::Error> {
        self.read_at = Instant::now();
        let declared = self.unread.load()?;
        self.last = Some(Ok(hash(&declared)));
        Ok(Baseline::Sources(declared, self.options.clone()))
    }

    fn reload(&mut self) -> Option<Result<Baseline, String>> {
        let before = std::mem::replace(&mut self.fingerprint, self.unread.fingerprint());
        let may_change_unseen = self.unread.is_rendered() || matches!(self.last, Some(Err(_)));
        let is_due = before != self.fingerprint || may_change_unseen && self.read_at.elapsed() > RENDER_EVERY;
        let last = self.last.clone().filter(|_| is_due)?;
        let read = self.read().map_err(|error| error.to_string());
        if let Err(reason) = &read {
            self.last = Some(Err(reason.clone()));
        }
        // Charts are rendered later, so only then is it known whether they changed.
        (self.last != Some(last) || self.unread.has_charts()).then_some(read)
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
