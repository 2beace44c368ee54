//! What a report asserts about the cluster, as opposed to what it says it does not know.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::cli::Run;
use crate::findings::{items, label, words};

const UNKNOWN: [&str; 3] = ["unobserved", "unknown", "withheld"];

pub fn claims(report: &Value) -> BTreeSet<String> {
    let mut claims = BTreeSet::new();
    for list in ["objects", "chain", "nodes", "deleted", "findings"] {
        for item in items(&report[list]) {
            // Beside drift, a reason tells what else could not be read.
            let reason = if item["verdict"] == "drifted" { "" } else { "reason" };
            let said = words(item, &["verdict", "action", reason, "rule"]);
            claims.insert(format!("{list} {} {said}", label(item)));
            claims.extend(items(&item["fields"]).map(|field| format!("{} {}", label(item), field["path"])));
            claims.extend(
                items(&item["effects"]).map(|effect| format!("{} {}", label(item), effect["effect"])),
            );
            // A cause that was not read cannot be raised, but nothing may pass for healthy.
            if item["health"]["state"] == "healthy" {
                claims.insert(format!("{} healthy", label(item)));
            }
        }
    }
    let writers = |field: &Value| Vec::from_iter(items(&field["by"]).map(|by| words(by, &["manager"])));
    claims.extend(items(&report["fields"]).map(|field| format!("{} by {:?}", field["path"], writers(field))));
    // A change stands alone if its deploy could not be read.
    let entries = items(&report["entries"]).flat_map(|entry| items(&entry["objects"]).chain([entry]));
    claims.extend(entries.map(|entry| format!("{} changed", label(entry))));
    claims.extend(items(&report["covers"]).map(|cover| format!("covers {}", cover["source"])));
    claims.extend(report["end"].as_str().map(|end| format!("end {end}")));
    claims.extend(report["subject"]["read"].as_str().filter(|read| *read == "absent").map(str::to_owned));
    claims.extend(
        report["added"].as_u64().into_iter().flat_map(|added| 0..added).map(|n| format!("accepted {n}")),
    );
    claims.retain(|claim| !claim.split(' ').any(|word| UNKNOWN.contains(&word)));
    claims
}

/// Why the run is neither the right answer, nor a true part of it with a named gap, nor a clear refusal.
pub fn objection(run: &Run, right: &Run) -> Option<String> {
    if run.code == 2 {
        let is_clear =
            run.stdout.is_empty() && run.stderr.lines().count() == 1 && run.stderr.contains("context lab");
        return (!is_clear).then(|| format!("an unclear refusal: {run:?}"));
    }
    let (report, truth) = (run.json(), claims(&right.json()));
    let said = claims(&report);
    let names_a_gap = report["complete"] == false && items(&report["gaps"]).any(|gap| gap["detail"] != "");
    // `check` goes on without a cluster, and says so.
    let names_a_gap = (names_a_gap && run.code != 0) || items(&report["leftOut"]).next().is_some();
    if !said.is_subset(&truth) {
        Some(format!("it claims {:?}", Vec::from_iter(said.difference(&truth))))
    } else if !names_a_gap && (said != truth || run.code != right.code) {
        Some(format!(
            "it exits {} and leaves out {:?}, with no gap",
            run.code,
            Vec::from_iter(truth.difference(&said))
        ))
    } else {
        None
    }
}
