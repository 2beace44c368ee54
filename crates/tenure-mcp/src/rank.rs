//! Which entries of a report matter most, and so survive a cut. It reads the public JSON.

use serde::Deserialize;
use serde_json::Value;
use tenure_core::drift::Verdict;
use tenure_core::health::State;
use tenure_core::report::Severity;

/// `list` is the report's key under which the entry stands.
pub fn rank(list: &str, entry: &Value) -> Severity {
    let by_verdict = Verdict::deserialize(&entry["verdict"]).map(Verdict::severity);
    let own = by_verdict.or_else(|_| State::deserialize(&entry["health"]["state"]).map(State::severity));
    match list {
        "releases" if entry["healthy"] == true => Severity::Fine,
        "releases" | "warnings" | "waitingFor" | "chain" => Severity::Broken,
        "held" | "conflicts" => Severity::Wrong,
        "gaps" | "unreadableLists" => Severity::Unobserved,
        "queried" | "unused" => Severity::Remark,
        _ if entry["read"] == "absent" => Severity::Broken,
        _ => own.unwrap_or(Severity::Notable),
    }
}
