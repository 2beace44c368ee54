//! The sources that the user named, in a form that can be loaded more than once, as `serve` does when files change.

use tenure_declare::{Input, Inputs};

use crate::{Charts, Declared, Error, RepoSources};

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
        self.inputs.inputs.iter().any(|input| match input {
            Input::Path(path) => path.metadata().is_ok_and(|it| !it.is_file() && !it.is_dir()),
            other => matches!(other, Input::Stdin),
        })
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
        let manifests =
            if self.inputs.inputs.is_empty() { Vec::new() } else { tenure_declare::load(&self.inputs)? };
        let declared = Declared::Manifests(manifests, self.charts.clone());
        Ok(match &self.repos {
            Some(repos) => Declared::Repos(repos.open()?, Box::new(declared)),
            None => declared,
        })
    }
}
