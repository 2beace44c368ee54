//! The sources as they are at another git revision, for `plan --base`.

use std::path::{Path, PathBuf};

use tenure_cluster::ClusterReader;
use tenure_core::ObjectRef;
use tenure_core::drift::Verdict;
use tenure_core::manifest::Manifest;
use tenure_declare::settings::Settings;
use tenure_declare::{Input, Inputs, LoadError};
use tenure_repo::Export;

use super::{Charts, Declared, ManifestSources, Repos};
use crate::Error;

pub struct Base {
    /// The revision, as the user named it.
    pub name: String,
    /// The sources' files, and the same sources pointed at those.
    files: Option<(Export, Inputs, Charts)>,
    repos: Option<Repos>,
}

/// The manifests of a base, unless it could not be rendered, and what the user should know of that.
type Resolution = (Option<Vec<(ObjectRef, Manifest)>>, Vec<String>);

impl ManifestSources {
    pub fn at_revision(&self, revision: &str) -> Result<Base, Error> {
        if self.has_stream() {
            return Err(Error::NoBase(
                "manifests from standard input or a pipe have no other revision".to_owned(),
            ));
        }
        let first = self.inputs.inputs.iter().find_map(Input::path).or(self
            .charts
            .charts
            .first()
            .map(|it| it.folder.as_path()));
        let files = first.map(|path| self.export(Export::new(path, revision)?)).transpose()?;
        let repos = self
            .repos
            .as_ref()
            .map(|repos| repos.open_at(Some(revision), &Default::default()))
            .transpose()?;
        Ok(Base { name: revision.to_owned(), files, repos })
    }

    fn export(&self, mut export: Export) -> Result<(Export, Inputs, Charts), Error> {
        let (mut inputs, mut charts) = (self.inputs.clone(), self.charts.clone());
        // The change may be to the environment itself, as when it names a newer chart.
        if let Some((config, name)) = &self.environment
            && let Some(mut earlier) =
                Settings::open(&export.add(config)?).ok().and_then(|it| it.environment(name).ok().cloned())
        {
            earlier.set_folder(config.parent().unwrap_or(config));
            (inputs.inputs, inputs.recursive, charts.charts) =
                (earlier.inputs(), earlier.recursive || inputs.recursive, earlier.charts);
        }
        for input in &mut inputs.inputs {
            match input {
                Input::Path(path) => *path = export.add(path)?,
                // These may read any file of the repository.
                Input::Kustomize(folder) | Input::Command { folder, .. } => {
                    *folder = export.add_everything(folder)?
                }
                Input::Stdin | Input::Bytes { .. } => {}
            }
        }
        let mut kept = Vec::new();
        for mut chart in charts.charts {
            let paths = chart
                .local_paths()
                .iter()
                .map(|path| export.add(path))
                .collect::<Result<Vec<PathBuf>, _>>()?;
            chart.folder = export.place_of(&chart.folder)?;
            kept.extend(paths.iter().all(|path| path.exists()).then_some(chart));
        }
        // What the revision lacks is new in this change.
        let is_pattern = |path: &Path| path.to_string_lossy().contains(['*', '?', '[']);
        inputs.inputs.retain(|input| input.path().is_none_or(|path| path.exists() || is_pattern(path)));
        Ok((export, inputs, Charts { charts: kept, ..charts }))
    }
}

impl Base {
    /// Whether it would run a program that the revision's own `tenure.toml` names.
    pub fn runs_commands(&self) -> bool {
        self.files.iter().flat_map(|it| &it.1.inputs).any(|input| matches!(input, Input::Command { .. }))
    }

    /// A base that is broken must not stop the plan of the change that mends it.
    pub(crate) fn resolve(self, reader: &dyn ClusterReader) -> Resolution {
        let Self { name, files, repos } = self;
        let (export, inputs, charts) =
            files.map_or_else(Default::default, |(export, inputs, charts)| (Some(export), inputs, charts));
        let in_checkout =
            |text: &str| export.as_ref().map_or_else(|| text.to_owned(), |it| it.without_folder(text));
        let resolved = match tenure_declare::load(&inputs) {
            Err(
                LoadError::NoInput
                | LoadError::NoMatch(_)
                | LoadError::NoObjects { .. }
                | LoadError::NothingSelected { .. },
            ) => Ok(Vec::new()),
            loaded => loaded.map_err(Error::from),
        };
        let resolved = resolved.and_then(|manifests| match (Declared::Manifests(manifests, charts), repos) {
            (beside, Some(repos)) => Declared::Repos(repos, Box::new(beside)).resolve(reader),
            (declared, None) => declared.resolve(reader),
        });
        let resolved = match resolved {
            Ok(resolved) => resolved,
            Err(error) => {
                return (
                    None,
                    vec![format!(
                        "All differences count as this change, since {name} cannot be rendered: {}",
                        in_checkout(&error.to_string())
                    )],
                );
            }
        };
        let unrendered = resolved.findings.objects.iter().filter(|it| it.verdict == Verdict::Unobserved);
        let remarks = unrendered
            .map(|it| {
                format!(
                    "{} cannot be rendered at {name}, so all its differences count as this change.",
                    it.object
                )
            })
            .collect();
        let manifests = resolved.objects.into_iter().filter_map(|it| {
            let mut manifest = it.declaration.into_manifest()?;
            manifest.at.file = in_checkout(&manifest.at.file).into();
            Some((it.object, manifest))
        });
        (Some(manifests.collect()), remarks)
    }
}
