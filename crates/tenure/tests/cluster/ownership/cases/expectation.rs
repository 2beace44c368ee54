//! What a case can expect of an answer. An object is written `Kind/name`, where `*` stands for any text.

use std::cmp::Reverse;

use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value, json};

use crate::cli::Run;
use crate::ownership::reports::{items, label, labels};

#[derive(Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Expectation {
    /// In this order.
    Chain(Vec<String>),
    End(String),
    /// Some of its fields, or that there is none.
    Manager(Option<Map<String, Value>>),
    /// The nodes of a tree that are not members.
    Descendants(Vec<String>),
    Deleted(Vec<String>),
    Complete(bool),
    State(String),
    Reason(String),
    /// Words that must not be printed.
    Never(Vec<String>),
}

pub fn one_for_each_key<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<Expectation>, D::Error> {
    let one =
        |(key, value): (String, Value)| serde_json::from_value(json!({key: value})).map_err(D::Error::custom);
    Map::deserialize(input)?.into_iter().map(one).collect()
}

impl Expectation {
    pub fn fault(&self, run: &Run) -> Option<String> {
        let report = run.json();
        let equals = |found: &Value, expected: Value| (*found == expected, found.clone());
        let health = &report["objects"][0]["health"];
        let (holds, found) = match self {
            Self::Chain(patterns) => {
                let chain = labels(&report["chain"]);
                let fits = patterns.iter().zip(&chain).all(|(pattern, label)| matches(pattern, label));
                (fits && chain.len() == patterns.len(), json!(chain))
            }
            Self::Manager(Some(fields)) => {
                let manager = &report["manager"];
                (fields.iter().all(|(key, value)| manager[key] == *value), manager.clone())
            }
            Self::Manager(None) => (report.get("manager") == Some(&Value::Null), report["manager"].clone()),
            Self::Descendants(patterns) => {
                let owned = items(&report["nodes"]).iter().filter(|node| node["via"] == "owner");
                pair_up(patterns, owned.map(label).collect())
            }
            Self::Deleted(patterns) => pair_up(patterns, labels(&report["deleted"])),
            Self::End(end) => equals(&report["end"], json!(end)),
            Self::Complete(complete) => equals(&report["complete"], json!(complete)),
            Self::State(state) => equals(&health["state"], json!(state)),
            Self::Reason(reason) => equals(&health["reason"], json!(reason)),
            Self::Never(words) => {
                let is_printed = |word: &&String| run.stdout.contains(*word) || run.stderr.contains(*word);
                let printed: Vec<_> = words.iter().filter(is_printed).collect();
                (printed.is_empty(), json!(printed))
            }
        };
        (!holds).then(|| format!("found {found}, expected {self:?}"))
    }
}

/// Whether each pattern has a label of its own, with none left over. The most exact patterns pick first.
fn pair_up(patterns: &[String], mut labels: Vec<String>) -> (bool, Value) {
    let found = json!(labels);
    let mut patterns = patterns.to_vec();
    patterns.sort_by_key(|pattern| (pattern.contains('*'), Reverse(pattern.len())));
    let all_paired = patterns.iter().all(|pattern| {
        labels.iter().position(|label| matches(pattern, label)).map(|index| labels.remove(index)).is_some()
    });
    (all_paired && labels.is_empty(), found)
}

fn matches(pattern: &str, text: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == text };
    text.strip_prefix(start).is_some_and(|text| (0..=text.len()).any(|skip| matches(rest, &text[skip..])))
}
