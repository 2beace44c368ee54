//! The flags with which `diff` and `scan` choose which drift to show.

use std::time::Duration;

use clap::Args;
use jiff::Timestamp;
use tenure_cluster::ClusterReader;
use tenure_core::drift::Policy;

/// Which drift to show.
#[derive(Args, Debug)]
pub struct DriftFilter {
    /// Only what was written within this time, such as `2h`. What has no time on record is kept
    #[arg(long, value_name = "DURATION", value_parser = super::duration)]
    since: Option<Duration>,

    /// Only what this field manager or recorded user wrote; `*` stands for any text. May be repeated
    #[arg(long, value_name = "MANAGER")]
    by: Vec<String>,

    /// Also list the fields added by managers that could be people or controllers
    #[arg(long)]
    unclassed: bool,

    /// Also list the fields that an ignore rule covers, of tenure.toml or of Flux or Argo CD
    #[arg(long)]
    ignored: bool,
}

impl DriftFilter {
    /// The user's policy with these flags added. For a snapshot, `--since` counts back from when it was taken.
    pub fn add_to(&self, policy: &Policy, cluster: &dyn ClusterReader) -> Policy {
        let now = cluster.about().taken.unwrap_or_else(Timestamp::now);
        Policy {
            since: self.since.map(|since| now.checked_sub(since).unwrap_or(Timestamp::MIN)),
            by: self.by.iter().cloned().map(Into::into).collect(),
            list_unclassed: self.unclassed,
            list_ignored: self.ignored,
            ..policy.clone()
        }
    }
}
