use std::env;
use std::io::ErrorKind;
use std::path::Path;

use anyhow::bail;
use clap::Args;
use serde::Serialize;
use serde_json::Value;
use tenure_core::deployers::apply_set::SetName;
use tenure_core::report::{Coverage, Outcome};
use tenure_declare::saving;
use tenure_declare::settings::CONFIG;
use tenure_engine::Repos;
use tenure_repo::CheckoutName;

use crate::args::{Global, RepoFlags};
use crate::output;
use crate::output::text::style::plain;

const STARTER: &str = include_str!("starter.toml");
const STARTER_FOR_REPO: &str = include_str!("starter_repo.toml");
/// A placeholder that no kubeconfig has, so that the new file reads no cluster until somebody names a context.
const NO_CONTEXT: &str = "name-your-context-here";

/// Write a starter tenure.toml, bound to the current context or to --context
#[derive(Args, Debug)]
pub struct Init {}

#[derive(Serialize)]
struct Written {
    #[serde(flatten)]
    coverage: Coverage,
    context: String,
    file: &'static str,
}

impl Init {
    pub fn run(self, global: &Global) -> anyhow::Result<Outcome> {
        let fallback = || {
            (
                global.first_context().unwrap_or(NO_CONTEXT).to_owned(),
                global.namespace().unwrap_or("default").to_owned(),
            )
        };
        let (context, namespace) = global.target(false)?.place().unwrap_or_else(fallback);
        let folder = env::current_dir()?.file_name().map(|name| name.to_string_lossy().to_lowercase());
        let set = folder.map(|name| format!("{name}-set")).filter(|name| name.parse::<SetName>().is_ok());
        // A JSON string is a TOML string too.
        let quoted = |text: &str| Value::from(text).to_string();
        let is_deployed = is_deployed_from_here(global);
        let starter = if is_deployed { STARTER_FOR_REPO } else { STARTER }
            .replace("$SET", &quoted(set.as_deref().unwrap_or("app-set")))
            .replace("$NAMESPACE", &quoted(&namespace));
        match saving::create(Path::new(CONFIG), &starter.replace("$CONTEXT", &quoted(&context))) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                bail!("{CONFIG} exists already, and was left as it is")
            }
            Err(error) => bail!("cannot write {CONFIG}: {error}"),
            Ok(()) => {}
        }
        output::report(
            global.output,
            &Written { coverage: Coverage::new([]), context, file: CONFIG },
            |written| {
                format!(
                    "Wrote {CONFIG}, with the environment dev bound to the context {}.\n{}: tenure diff -e dev\n",
                    plain(&written.context),
                    if is_deployed {
                        "To compare this checkout with what Flux or Argo CD has deployed, run"
                    } else {
                        "Put manifests in deploy/, and run"
                    }
                )
            },
        )?;
        Ok(Outcome::Clean)
    }
}

/// Whether this folder is in a checkout that declares objects of Flux or Argo CD, or that the cluster's own name.
fn is_deployed_from_here(global: &Global) -> bool {
    let here = CheckoutName { folder: ".".into(), url: None };
    let by_cluster = || {
        let repos = RepoFlags::of(here.clone())
            .sources(global, false)
            .ok()??
            .open(&Default::default())
            .ok()
            .filter(Repos::has_remote)?;
        Some(repos.are_deployed_from(&*global.target(false).ok()?.open().ok()?))
    };
    here.declares_managers() || by_cluster() == Some(true)
}
