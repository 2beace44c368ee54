use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use tenure_core::naming::Named;
use tenure_core::report::Outcome;
use tenure_engine::HistoryQuery;

use crate::args::{Global, duration};
use crate::output::{self, text};
use crate::progress;

const EXAMPLES: &str = "\
Examples:
  tenure history -n shop --since 2h
  tenure history deploy/web --store history.db
  tenure history -A --audit-log audit.log audit-1.log.gz";

/// Show what changed, when, and by whom
#[derive(Args, Debug)]
#[command(after_help = EXAMPLES)]
pub struct History {
    /// TYPE/NAME or TYPE NAME, such as `deploy/web` or `release/shop`. By default, all in the namespace
    #[arg(value_name = "OBJECT", num_args = 1..=2)]
    words: Vec<String>,

    /// How far back to look, such as `2h` or `7d`
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    since: Option<Duration>,

    /// The most entries to show
    #[arg(long, default_value = "200")]
    limit: std::num::NonZeroUsize,

    /// Also read these audit logs of the API server, plain or gzipped
    #[arg(long, value_name = "FILE", num_args = 1..)]
    audit_log: Vec<PathBuf>,

    /// Also read what `tenure serve --store` recorded
    #[arg(long, value_name = "FILE")]
    store: Option<PathBuf>,
}

impl History {
    pub fn run(self, global: &Global) -> anyhow::Result<Outcome> {
        global.refuse_selector("history")?;
        anyhow::ensure!(
            self.words.is_empty() || !global.all_namespaces,
            "an object cannot be named across all namespaces; use -n"
        );
        let query = HistoryQuery {
            object: (!self.words.is_empty()).then(|| Named::parse_one(&self.words)).transpose()?,
            all_namespaces: global.all_namespaces,
            since: self.since,
            limit: self.limit.get(),
            audit_logs: &self.audit_log,
            store: self.store.as_deref(),
            may_see: &|_| true,
        };
        let target = global.target(false)?;
        let report = match (target.open(), query.store) {
            (Ok(cluster), _) => progress::during("Reading", "", |_| {
                tenure_engine::history(&*cluster, &global.settings.policy.classes, &query)
            })?,
            (Err(error), Some(store)) if error.is_no_cluster() && self.audit_log.is_empty() => {
                let place = target.place().map(|(_, namespace)| namespace);
                tenure_engine::stored_history(
                    store,
                    global.namespace().or(place.as_deref()).unwrap_or("default"),
                    &query,
                    &error,
                )?
            }
            (Err(error), _) => return Err(error.into()),
        };
        output::report(global.output, &report, text::history::render)?;
        Ok(report.outcome())
    }
}
