use std::path::PathBuf;

use clap::Args;
use indicatif::HumanBytes;
use serde::Serialize;
use tenure_cluster::Recording;
use tenure_core::report::{Coverage, Outcome};

use crate::args::Global;
use crate::output::text::{self, style, words};
use crate::{output, progress};

/// Record the cluster in a file, to ask about it later with --from
#[derive(Args, Debug)]
#[command(
    after_help = "Example:\n  tenure snapshot -A --out prod.snapshot\n  tenure diff -Rf deploy/ --from prod.snapshot"
)]
pub struct Snapshot {
    /// The file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,

    /// Keep the values of Secrets, so that they can be compared. The file is not encrypted
    #[arg(long, conflicts_with = "from")]
    include_secrets: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Written {
    #[serde(flatten)]
    coverage: Coverage,
    context: String,
    file: String,
    objects: usize,
    kinds: usize,
    bytes: u64,
    includes_secrets: bool,
}

impl Snapshot {
    pub fn run(self, global: &Global) -> anyhow::Result<Outcome> {
        global.refuse_selector("snapshot")?;
        let cluster = global.target(false)?.open()?;
        let what = Recording { all_namespaces: global.all_namespaces, include_secrets: self.include_secrets };
        let recorded = progress::during("Recording", "kinds", |progress| {
            tenure_cluster::record(&*cluster, &what, &self.out, progress)
        })?;
        let written = Written {
            coverage: Coverage::new(recorded.gaps),
            context: cluster.about().context.clone(),
            file: self.out.display().to_string(),
            objects: recorded.objects,
            kinds: recorded.kinds,
            bytes: recorded.bytes,
            includes_secrets: self.include_secrets,
        };
        output::report(global.output, &written, describe)?;
        Ok(written.coverage.outcome(false))
    }
}

fn describe(written: &Written) -> String {
    format!(
        "{}Recorded {} of {} from context {} in {} ({}, {} Secret values)\n",
        text::gaps(&written.coverage.gaps),
        words::count(written.objects, "object"),
        words::count(written.kinds, "kind"),
        style::plain(&written.context),
        style::plain(&written.file),
        HumanBytes(written.bytes),
        if written.includes_secrets { "with" } else { "without" },
    )
}
