use anyhow::ensure;
use clap::Args;
use tenure_core::report::Outcome;
use tenure_mcp::{Questions, SourceKind};

use crate::args::{Global, InSet, Sources};

const EXAMPLES: &str = "\
The sources are what the tool `plan` is about, and what `diff` compares when a call names no Helm release.

Examples:
  tenure mcp --context prod
  tenure mcp -n shop -Rf deploy/
  tenure mcp --from shop.snapshot";

/// Offer the read-only questions as MCP tools, on standard input and output
#[derive(Args, Debug)]
#[command(after_help = EXAMPLES)]
pub struct Mcp {
    #[command(flatten)]
    sources: Sources,

    #[command(flatten)]
    set: InSet,
    /// A context, environment or snapshot that the tool `compare` may read too, written as for `tenure compare`; may be repeated
    #[arg(long, value_name = "SIDE")]
    side: Vec<String>,
    /// What `tenure serve --store` recorded, for the tool `history`
    #[arg(long, value_name = "FILE")]
    store: Option<std::path::PathBuf>,
}

impl Mcp {
    pub fn run(self, global: &Global) -> anyhow::Result<Outcome> {
        global.refuse_selector("mcp")?;
        ensure!(!global.all_namespaces, "`mcp` takes no -A; a call asks for `allNamespaces`");
        tenure_mcp::serve(Questions {
            target: global.target(true)?,
            store: self.store.clone(),
            policy: global.settings.policy.clone(),
            sources: self.sources.is_given(global).then(|| self.sources(global)).transpose()?,
            sides: self
                .side
                .iter()
                .map(|name| Ok((name.clone(), global.side(name)?)))
                .collect::<anyhow::Result<_>>()?,
        })?;
        Ok(Outcome::Clean)
    }

    fn sources(&self, global: &Global) -> anyhow::Result<tenure_mcp::Sources> {
        let options = self.sources.diff_options(global, &self.set);
        if self.sources.is_release() {
            return Ok(tenure_mcp::Sources {
                from: SourceKind::Releases(self.sources.load(global)?),
                options,
            });
        }
        let manifest_sources = self.sources.manifest_sources(global)?;
        ensure!(
            !manifest_sources.has_stream(),
            "`mcp` cannot take manifests from standard input or a pipe; give -f a file or a folder"
        );
        Ok(tenure_mcp::Sources { from: SourceKind::Files(Box::new(manifest_sources)), options })
    }
}
