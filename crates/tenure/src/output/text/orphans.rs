//! Orphans, grouped by the reason that they are orphans.

use std::collections::BTreeMap;

use tenure_core::Namespaces;
use tenure_core::questions::{Orphan, OrphanReason, OrphansReport, Unused};

use super::style::{CAUTION, GOOD, QUIET, paint, plain};
use super::{in_columns, subject, words};

pub fn render(report: &OrphansReport) -> String {
    let mut groups: BTreeMap<OrphanReason, Vec<(String, String)>> = BTreeMap::new();
    for orphan in &report.objects {
        groups
            .entry(orphan.reason)
            .or_default()
            .push((format!("  {}", super::name(&orphan.object)), what_is_lost(orphan)));
    }
    let mut text: String = groups
        .iter()
        .map(|(reason, rows)| format!("{}\n{}\n", paint(CAUTION, title(*reason)), in_columns(rows)))
        .collect();
    text.extend(report.unused.as_deref().map(unused));
    text += &super::unsearched(&report.unsearched);
    text += &super::gaps(&report.coverage.gaps);
    let place = match Namespaces::from_api(&report.namespace) {
        Namespaces::All => String::new(),
        Namespaces::Only(namespace) => format!("namespace {} of ", plain(namespace)),
    };
    let found = match report.objects.len() {
        0 => paint(GOOD, "no orphans"),
        count => paint(CAUTION, &words::count(count, "orphan")),
    };
    text += &format!(
        "{} in {place}{}: {found}\n",
        words::count(report.examined, "object"),
        super::cluster(&report.cluster)
    );
    if report.deployed_elsewhere > 0 {
        let objects = words::count(report.deployed_elsewhere, "object");
        text += &paint(
            QUIET,
            &format!(
                "Not judged: {objects} with the labels or annotations of a Flux or Argo CD that is not installed here"
            ),
        );
        text.push('\n');
    }
    text
}

fn unused(objects: &[Unused]) -> String {
    let now = jiff::Timestamp::now();
    let row = |it: &Unused| {
        let age = it.creation_timestamp.map(|made| format!("made {}", words::ago(made, now)));
        (
            format!("  {}", super::name(&it.object)),
            Vec::from_iter(age.into_iter().chain(it.size.map(words::size))).join(", "),
        )
    };
    match objects {
        [] => "Nothing was found unused.\n".to_owned(),
        _ => format!(
            "{}\n{}\n",
            paint(
                CAUTION,
                "Nothing known uses these. A program may still read them by name, so check before you delete:"
            ),
            in_columns(&Vec::from_iter(objects.iter().map(row)))
        ),
    }
}

fn title(reason: OrphanReason) -> &'static str {
    match reason {
        OrphanReason::OwnerGone => "Their owners are gone:",
        OrphanReason::InvalidReference => "They will never be collected, as a reference is invalid:",
        OrphanReason::OwnerNotServed => "They will never be collected, as an owner's kind is not served:",
        OrphanReason::NotInList => "Their manager does not list them:",
        OrphanReason::ManagerGone => "Their manager is gone:",
    }
}

fn what_is_lost(orphan: &Orphan) -> String {
    let manager = orphan.manager.iter().map(|manager| plain(&manager.to_string()).into_owned());
    let mut parts: Vec<String> = orphan.owners.iter().map(subject::owner).chain(manager).collect();
    if orphan.reason == OrphanReason::OwnerGone {
        let held = format!("held by {}", orphan.finalizers.join(", "));
        parts.push(paint(QUIET, if orphan.finalizers.is_empty() { "about to be deleted" } else { &held }));
    }
    parts.join("; ")
}
