//! Which entries of a report matter most, and so survive a cut. It reads the public JSON.

use serde_json::Value;

/// Worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    Broken,
    Wrong,
    /// What the question asked for, where that is neither good nor bad.
    Notable,
    Unobserved,
    Remark,
    Fine,
}

/// `list` is the report's key under which the entry stands.
pub fn rank(list: &str, entry: &Value) -> Rank {
    let word = entry["verdict"].as_str().or(entry["health"]["state"].as_str());
    match (list, word) {
        ("releases", _) if entry["healthy"] == true => Rank::Fine,
        ("releases" | "warnings" | "waitingFor" | "chain", _) => Rank::Broken,
        ("held" | "conflicts", _) => Rank::Wrong,
        ("gaps" | "unreadableLists", _) => Rank::Unobserved,
        ("queried" | "unused", _) => Rank::Remark,
        _ if entry["read"] == "absent" => Rank::Broken,
        (_, Some("missing" | "failing")) => Rank::Broken,
        (_, Some("drifted" | "terminating")) => Rank::Wrong,
        (_, Some("unobserved" | "unknown")) => Rank::Unobserved,
        (_, Some("in-sync" | "healthy")) => Rank::Fine,
        _ => Rank::Notable,
    }
}
