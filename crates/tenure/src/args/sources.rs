//! Where declared objects come from, and the set that they make up.

use std::path::PathBuf;

use anyhow::Context;
use clap::{Args, ValueHint};
use tenure_core::deployers::apply_set::{SetName, Subset};
use tenure_core::deployers::helm::ReleaseName;
use tenure_declare::{Input, Inputs, Omission};
use tenure_engine::{Charts, Declared, DiffOptions, ManifestSources, RepoSources};

use super::{Global, RepoFlags};

/// Manifests. Given on the command line, they replace the environment's.
#[derive(Args, Debug)]
pub struct Manifests {
    /// Files or folders of YAML or JSON manifests; `-` is standard input
    #[arg(short = 'f', long = "filename", value_name = "PATH", num_args = 1..)]
    files: Vec<PathBuf>,

    /// Read the folders given with -f recursively
    #[arg(short = 'R', long)]
    recursive: bool,

    /// A folder with a kustomization
    #[arg(short, long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    kustomize: Vec<PathBuf>,
}

impl Manifests {
    fn is_on_command_line(&self) -> bool {
        // No `..`, so that a new flag cannot be forgotten here and lose to the environment.
        let Self { files, kustomize, recursive: _ } = self;
        !(files.is_empty() && kustomize.is_empty())
    }

    pub fn flags(&self) -> impl Iterator<Item = String> {
        let paths = self.files.iter().map(|it| ("-f", it)).chain(self.kustomize.iter().map(|it| ("-k", it)));
        let paths = paths.flat_map(|(flag, path)| [flag.to_owned(), path.display().to_string()]);
        self.recursive.then(|| "-R".to_owned()).into_iter().chain(paths)
    }

    pub fn subset(&self, global: &Global, set: &InSet) -> Subset {
        let has_sources =
            global.environment.as_ref().is_some_and(|it| !(it.inputs().is_empty() && it.charts.is_empty()));
        Subset {
            has_selector: global.has_selector(),
            replaces_environment: self.is_on_command_line() && has_sources,
            names_own_set: set.is_on_command_line(),
            ..Subset::default()
        }
    }

    pub fn diff_options(&self, global: &Global, set: &InSet, repos: &RepoFlags) -> DiffOptions {
        let mut subset = self.subset(global, set);
        subset.replaces_environment |= repos.is_on_command_line();
        DiffOptions { set: set.name(global), subset, ..DiffOptions::default() }
    }

    pub fn takes_stdin(&self) -> bool {
        self.files.iter().any(|path| path.as_os_str() == "-")
    }

    /// For a command that takes no checkout.
    pub fn manifest_sources(&self, global: &Global) -> anyhow::Result<ManifestSources> {
        self.given(global, None).context(
            match global.environment.as_ref().is_some_and(|it| !it.repos.is_empty()) {
                true => "this environment has only `repos`, which Flux or Argo CD deploys; give -f or -k",
                false => "nothing is declared; give -f or -k, or -e for an environment with sources",
            },
        )
    }

    /// These manifests and those checkouts. `None` if there are neither.
    pub fn with_repos(&self, global: &Global, repos: &RepoFlags) -> anyhow::Result<Option<ManifestSources>> {
        let checkouts = repos.sources(global, self.is_on_command_line())?;
        Ok(self.given(global, checkouts.map(|it| (it, repos.is_on_command_line()))))
    }

    /// `repos` comes with whether the command line named them.
    fn given(&self, global: &Global, repos: Option<(RepoSources, bool)>) -> Option<ManifestSources> {
        let replaces_environment = self.is_on_command_line() || matches!(repos, Some((_, true)));
        let selector = global.parsed_selector();
        let (inputs, recursive, charts) = match global.environment.as_ref().filter(|_| !replaces_environment)
        {
            Some(environment) => (environment.inputs(), environment.recursive, environment.charts.clone()),
            None => {
                let file = |path: &PathBuf| {
                    if path.as_os_str() == "-" { Input::Stdin } else { Input::Path(path.clone()) }
                };
                let kustomizations = self.kustomize.iter().cloned().map(Input::Kustomize);
                (self.files.iter().map(file).chain(kustomizations).collect(), false, Vec::new())
            }
        };
        (inputs.len() + charts.len() > 0 || repos.is_some()).then(|| ManifestSources {
            repos: repos.map(|it| it.0),
            environment: global
                .settings
                .config
                .clone()
                .zip(global.environment_name.clone())
                .filter(|_| !replaces_environment),
            inputs: Inputs { inputs, recursive: recursive || self.recursive, selector: selector.clone() },
            charts: Charts { charts, namespace: global.namespace().map(str::to_owned), selector },
        })
    }
}

/// Manifests and checkouts, or releases.
#[derive(Args, Debug)]
pub struct Sources {
    #[command(flatten)]
    manifests: Manifests,

    #[command(flatten)]
    repos: RepoFlags,

    /// A Helm release, as the cluster has recorded it. A bare name is looked for in -n, or else everywhere
    #[arg(long, value_name = "[NAMESPACE/]NAME", conflicts_with_all = ["files", "kustomize", "repo", "only"])]
    release: Vec<ReleaseName>,
}

impl Sources {
    pub fn is_given(&self, global: &Global) -> bool {
        self.is_release() || !matches!(self.manifests.with_repos(global, &self.repos), Ok(None))
    }

    pub fn manifest_sources(&self, global: &Global) -> anyhow::Result<ManifestSources> {
        let sources = self.manifests.with_repos(global, &self.repos)?;
        sources.context("nothing is declared; give -f, -k or --repo, or -e for an environment with sources")
    }

    pub fn diff_options(&self, global: &Global, set: &InSet) -> DiffOptions {
        let options = self.manifests.diff_options(global, set, &self.repos);
        DiffOptions { subset: Subset { is_release: self.is_release(), ..options.subset }, ..options }
    }

    pub fn are_files(&self, global: &Global) -> bool {
        self.manifest_sources(global).is_ok_and(|sources| !sources.is_rendered())
    }

    pub fn is_release(&self) -> bool {
        !self.release.is_empty()
    }

    pub fn takes_stdin(&self) -> bool {
        self.manifests.takes_stdin()
    }

    pub fn load(&self, global: &Global) -> anyhow::Result<Declared> {
        if !self.is_release() {
            return Ok(self.manifest_sources(global)?.load()?);
        }
        global.refuse_selector("--release")?;
        let namespace = global.namespace().filter(|_| !global.all_namespaces);
        Ok(Declared::Releases(self.release.clone()).confined_to(namespace.into()))
    }
}

#[derive(Args, Debug)]
pub struct AllowEmpty {
    /// It is meant that this one of several sources declares nothing, or that this subfolder is not read; may be repeated
    #[arg(long, value_name = "PATH")]
    allow_empty: Vec<PathBuf>,
}

impl AllowEmpty {
    /// The omissions in the sources, except those that `--allow-empty` names.
    pub fn omissions(&self, inputs: &Inputs, declared: &Declared) -> anyhow::Result<Vec<Omission>> {
        let Declared::Manifests(manifests, _) = declared else { return Ok(Vec::new()) };
        let mut omissions = Omission::in_sources(inputs, manifests)?;
        omissions.retain(|omission| !self.allow_empty.iter().any(|path| omission.is_allowed_by(path)));
        Ok(omissions)
    }
}

#[derive(Args, Debug)]
pub struct InSet {
    /// The name of the set that these objects make up, instead of the environment's
    #[arg(long, value_name = "NAME")]
    set: Option<SetName>,
}

impl InSet {
    pub fn is_on_command_line(&self) -> bool {
        self.set.is_some()
    }

    pub fn name(&self, global: &Global) -> Option<SetName> {
        self.set.clone().or_else(|| global.environment.as_ref()?.set.clone())
    }

    pub fn required_for(&self, global: &Global, what: &str) -> anyhow::Result<SetName> {
        self.name(global)
            .with_context(|| format!("{what} needs a set; give --set, or `set` in the environment"))
    }
}
