//! Any bytes as the lines of an audit log.

#![no_main]

use tenure_cluster::ClusterReader;
use tenure_core::Namespaces;
use tenure_core::drift::Classes;
use tenure_core::history::{AuditLog, Differ, Scope, Timeline};

libfuzzer_sys::fuzz_target!(|lines: &[u8]| {
    let cluster = tenure_fuzz::cluster();
    let scope = Scope { object: None, within: Namespaces::All, since: None, limit: 3 };
    let differ = Differ { schemas: &|api| cluster.schemas(api), classes: &Classes::default() };
    let mut log = AuditLog::new(scope, cluster.discovery(), differ);
    lines.split(|byte| *byte == b'\n').for_each(|line| _ = log.add(line));
    let timeline = Timeline { entries: log.into_entries().collect(), ..Timeline::default() };
    let report = timeline.into_report(tenure_engine::observed(cluster), scope, &|_| true);
    assert!(report.entries.len() <= scope.limit && serde_json::to_string(&report).is_ok());
});
