//! The flags of `--repo`.

use std::time::Duration;

use anyhow::ensure;
use clap::{Args, ValueEnum, ValueHint};
use tenure_core::naming::Named;
use tenure_engine::RepoSources;
use tenure_repo::{Allowed, CheckoutName, Options};

use super::Global;

const RENDER_TIMEOUT: Duration = Duration::from_secs(60);

/// Checkouts. Given on the command line, they replace the environment's sources.
#[derive(Args, Debug, Default)]
pub struct RepoFlags {
    /// A git checkout from which the cluster's Flux or Argo CD deploys; may be repeated. Add `=URL` if the cluster knows
    /// it by a URL that is none of its remotes
    #[arg(long, value_name = "DIR[=URL]", value_hint = ValueHint::DirPath)]
    repo: Vec<CheckoutName>,

    /// Only this Kustomization, HelmRelease or Application of the checkout, such as `kustomization/apps`; may be repeated
    #[arg(long, value_name = "TYPE/NAME")]
    only: Vec<String>,

    /// The context of a cluster that Applications deploy to, by its name or server in Argo CD; may be repeated
    #[arg(long, value_name = "CLUSTER=CONTEXT", value_parser = destination)]
    destination: Vec<(String, String)>,

    /// Let the checkout do more than read its own files
    #[arg(long, value_name = "WHAT", value_delimiter = ',')]
    allow: Vec<Permission>,

    /// How long one run of kustomize or Helm on the checkout may take [default: 60s]
    #[arg(long, value_name = "DURATION", value_parser = super::duration)]
    render_timeout: Option<Duration>,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Permission {
    /// Fetch remote bases, charts and chart dependencies
    Remote,
    /// Run kustomize's plugins, exec functions and `helmCharts`
    Plugins,
}

impl RepoFlags {
    pub fn of(checkout: CheckoutName) -> Self {
        Self { repo: vec![checkout], ..Self::default() }
    }

    /// A URL is left out, as it may hold a token.
    pub fn flags(&self) -> impl Iterator<Item = String> {
        self.repo.iter().flat_map(|checkout| ["--repo".to_owned(), checkout.folder.display().to_string()])
    }

    pub fn is_on_command_line(&self) -> bool {
        !self.repo.is_empty()
    }

    /// `None` if no checkout is named. `has_other_sources` says whether the command line names other sources.
    pub fn sources(&self, global: &Global, has_other_sources: bool) -> anyhow::Result<Option<RepoSources>> {
        let Self { repo, only, destination, allow, render_timeout } = self;
        let environment = global.environment.as_ref();
        let (mut checkouts, mut only) = (repo.clone(), only.clone());
        if let Some(environment) = environment.filter(|_| repo.is_empty() && !has_other_sources) {
            checkouts
                .extend(environment.repos.iter().map(|name| CheckoutName::within(&environment.folder, name)));
            only.extend(environment.only.iter().filter(|_| self.only.is_empty()).cloned());
        }
        if checkouts.is_empty() {
            let is_unused =
                only.is_empty() && destination.is_empty() && allow.is_empty() && render_timeout.is_none();
            ensure!(is_unused, "--only, --destination, --allow and --render-timeout need --repo");
            return Ok(None);
        }
        let configured =
            environment.iter().flat_map(|it| &it.destinations).map(|(name, it)| (name.clone(), it.0.clone()));
        Ok(Some(RepoSources {
            checkouts,
            options: Options {
                allowed: Allowed {
                    remote: allow.contains(&Permission::Remote),
                    plugins: allow.contains(&Permission::Plugins),
                },
                timeout: render_timeout.unwrap_or(RENDER_TIMEOUT),
                cache_dir: global.cache_dir(),
                locates: global.needs_files,
            },
            only: only.into_iter().map(|name| Named::parse_one(&[name])).collect::<Result<_, _>>()?,
            namespace: global.namespace().filter(|_| !global.all_namespaces).map(str::to_owned),
            selector: global.parsed_selector(),
            destinations: configured.chain(destination.iter().cloned()).collect(),
        }))
    }
}

fn destination(text: &str) -> Result<(String, String), &'static str> {
    let parts = text.split_once('=').filter(|(cluster, context)| !cluster.is_empty() && !context.is_empty());
    parts.map(|(cluster, context)| (cluster.to_owned(), context.to_owned())).ok_or("write CLUSTER=CONTEXT")
}
