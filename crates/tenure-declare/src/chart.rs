//! A Helm chart with values, rendered by the user's own `helm template`, which asks no cluster.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::Deserialize;
use serde_json::Value;
use tempfile::NamedTempFile;
use tenure_core::deployers::helm::ReleaseName;
use tenure_core::manifest::Manifest;
use tenure_core::path::{self, Step};
use tenure_core::{ObjectRef, patch};

use crate::editing::{Drafts, merge_values};
use crate::{LoadError, command, files, process};

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Chart {
    /// A folder, an archive, `REPO/NAME` or an OCI reference.
    chart: String,
    pub release: Option<ReleaseName>,
    version: Option<String>,
    repo: Option<String>,
    #[serde(default)]
    values: Vec<String>,
    #[serde(skip)]
    pub folder: PathBuf,
    /// Other text for its values files.
    #[serde(skip)]
    pub drafts: Drafts,
}

/// What a template may ask about the cluster.
#[derive(Default)]
pub struct Capabilities {
    pub version: Option<String>,
    pub apis: BTreeSet<String>,
}

impl Chart {
    /// The name in its `Chart.yaml`, or else the last part of its reference.
    pub fn name(&self) -> String {
        let metadata =
            crate::stream::read_file(&self.folder.join(&self.chart).join("Chart.yaml")).unwrap_or_default();
        let parsed = tenure_yaml::split(&tenure_yaml::decode(&metadata))
            .iter()
            .find_map(|it| it.parse().ok()?.value["name"].as_str().map(str::to_owned));
        let last = self.chart.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
        parsed.unwrap_or_else(|| {
            last.split([':', '@']).next().unwrap_or_default().trim_end_matches(".tgz").to_owned()
        })
    }

    /// The chart and its values files, less those that are remote.
    pub fn local_paths(&self) -> Vec<PathBuf> {
        let paths = [&self.chart].into_iter().chain(&self.values).map(|path| (path, self.folder.join(path)));
        paths
            .filter(|(written, path)| {
                path.exists()
                    || written.starts_with('.')
                    || *written != &self.chart && !written.contains("://")
            })
            .map(|it| it.1)
            .collect()
    }

    /// The values files on this machine, the strongest last.
    pub fn values_files(&self) -> Vec<PathBuf> {
        self.values.iter().map(|file| self.folder.join(file)).filter(|file| file.is_file()).collect()
    }

    /// The chart's own values. Null if Helm cannot show them.
    pub fn defaults(&self) -> Value {
        let folder = self.folder.join(&self.chart);
        if folder.is_dir() {
            return Self::defaults_in(&folder);
        }
        let mut helm = Command::new("helm");
        helm.args(["show", "values"]).current_dir(Path::new(".").join(&self.folder));
        helm.args(
            self.version
                .iter()
                .map(|it| format!("--version={it}"))
                .chain(self.repo.iter().map(|it| format!("--repo={it}"))),
        );
        let shown = process::output("<helm show values>", helm.args(["--", &self.chart]))
            .map(|it| it.stdout)
            .unwrap_or_default();
        let text = tenure_yaml::decode(&shown);
        tenure_yaml::split(&text)
            .iter()
            .filter_map(|it| Some(it.parse().ok()?.value))
            .find(Value::is_object)
            .unwrap_or_default()
    }

    /// The values of the chart in a folder, with those of its unpacked subcharts, and a null for each other that its
    /// templates name.
    pub fn defaults_in(folder: &Path) -> Value {
        let read = |folder: &Path| Drafts::default().value(&folder.join("values.yaml"));
        let subcharts = std::fs::read_dir(folder.join("charts")).into_iter().flatten().flatten();
        let mut values = Value::from_iter(
            subcharts.map(|it| (it.file_name().to_string_lossy().into_owned(), read(&it.path()))),
        );
        merge_values(&mut values, &read(folder));
        for template in files::find(&folder.join("templates"), true).unwrap_or_default() {
            for rest in
                crate::text_of_file(&template.to_string_lossy()).unwrap_or_default().split(".Values.").skip(1)
            {
                let name = rest
                    .split(|c: char| !c.is_alphanumeric() && c != '_' && c != '.')
                    .next()
                    .unwrap_or_default();
                let steps = Vec::from_iter(name.split('.').map(Step::Field));
                if path::find(&values, &steps).is_none() {
                    patch::set(&mut values, &steps, Some(&Value::Null));
                }
            }
        }
        values
    }

    /// Renders the chart as this release. Helm installs `crds/` only once and never upgrades them, so they are left out
    /// if the release is installed. Tests are left out: only `helm test` runs them, and their names are often random.
    pub fn render(
        &self,
        release: &ObjectRef,
        is_installed: bool,
        cluster: &Capabilities,
    ) -> Result<Vec<Manifest>, LoadError> {
        let mut words = [
            "helm",
            "template",
            "--skip-tests",
            if is_installed { "--is-upgrade" } else { "--include-crds" },
        ]
        .map(str::to_owned)
        .to_vec();
        let mut flag = |name: &str, value: &str| words.push(format!("--{name}={value}"));
        release.in_namespace().into_iter().for_each(|namespace| flag("namespace", namespace));
        self.version.iter().for_each(|version| flag("version", version));
        self.repo.iter().for_each(|repo| flag("repo", repo));
        let mut drafted = Vec::new();
        for file in &self.values {
            let Some(bytes) = self.drafts.bytes(&self.folder.join(file)) else {
                flag("values", file);
                continue;
            };
            let copy = NamedTempFile::new().and_then(|copy| std::fs::write(&copy, bytes).map(|()| copy));
            let copy = copy.map_err(|cause| LoadError::unreadable(file.as_ref(), cause))?;
            flag("values", &copy.path().to_string_lossy());
            drafted.push(copy);
        }
        cluster.version.iter().for_each(|version| flag("kube-version", version));
        cluster.apis.iter().for_each(|api| flag("api-versions", api));
        words.extend(["--".to_owned(), release.name.clone(), self.chart.clone()]);

        let name = format!("<helm template {} {}>", release.name, self.chart);
        let mut manifests = command::load(&name, &words, &self.folder)?;
        let folder = Some(self.folder.join(&self.chart)).filter(|folder| folder.is_dir());
        for manifest in &mut manifests {
            manifest.place_at_template(folder.as_ref().and_then(|folder| folder.to_str()));
            if manifest.namespace.is_empty() {
                manifest.namespace.clone_from(&release.namespace);
            }
        }
        Ok(manifests)
    }
}
