//! The sources that the user named, in a form that can be loaded more than once, as `serve` does when files change.

use tenure_declare::editing::Drafts;
use tenure_declare::{Input, Inputs};

use crate::{Charts, Declared, Error, RepoSources};

#[derive(Clone, Default)]
pub struct ManifestSources {
    pub inputs: Inputs,
    pub charts: Charts,
    pub repos: Option<RepoSources>,
    /// The `tenure.toml` and the name of the environment that gave `inputs` and `charts`, if one did.
    pub environment: Option<(std::path::PathBuf, String)>,
}

impl ManifestSources {
    pub fn has_charts(&self) -> bool {
        !self.charts.charts.is_empty()
    }

    /// Whether one of the sources is standard input or a pipe, which can be read only once.
    pub fn has_stream(&self) -> bool {
        self.inputs.inputs.iter().any(Input::is_stream)
    }

    /// Whether a program produces some of the manifests. Those can change while [`Self::fingerprint`] stays the same.
    pub fn is_rendered(&self) -> bool {
        self.has_charts()
            || self.repos.is_some()
            || !self.inputs.inputs.iter().all(|input| matches!(input, Input::Path(_)))
    }

    pub fn fingerprint(&self) -> u64 {
        let checkouts = self.repos.iter().flat_map(|repos| &repos.checkouts);
        checkouts
            .fold(tenure_declare::fingerprint(&self.inputs), |all, it| all.rotate_left(1) ^ it.fingerprint())
    }

    pub fn load(&self) -> Result<Declared, Error> {
        self.load_drafted(&Drafts::default())
    }

    /// As if the drafts had been saved.
    pub(crate) fn load_drafted(&self, drafts: &Drafts) -> Result<Declared, Error> {
        let manifests = if self.inputs.inputs.is_empty() {
            Vec::new()
        } else {
            tenure_declare::load_drafted(&self.inputs, drafts)?
        };
        let mut charts = self.charts.clone();
        charts.charts.iter_mut().for_each(|chart| chart.drafts = drafts.clone());
        let declared = Declared::Manifests(manifests, charts);
        Ok(match &self.repos {
            Some(repos) => Declared::Repos(repos.open(drafts)?, Box::new(declared)),
            None => declared,
        })
    }
}
