//! Splits a report into pages of bounded size.
//!
//! The entries of all the report's lists are put into one sequence, worst first, and a page is a slice of that
//! sequence. So a single offset can reach every entry, and a long list of healthy objects cannot crowd out a short
//! list of problems.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;

use serde::Serialize;
use serde_json::{Map, Value, json};
use tenure_core::report::{Outcome, Ranked, Severities, Severity};

use crate::arguments::Page;
use crate::shorten::{self, size};

const ANSWER_BYTES: usize = 48_000;
/// The most for one entry on a page of several, and for the report without its lists.
const PART_BYTES: usize = 6_000;
/// Reserved for the `cut` key, which says what was left out.
const NOTICE_BYTES: usize = 1_000;

const ADVICE: &str = "This is not the whole answer. `leftOut` counts the entries of each list that are not on \
    this page: call again with `offset` set to `nextOffset`, or ask about less, such as one namespace or \
    object. `shortened` counts the entries that lost text or items: `limit: 1` at an entry's offset shows more \
    of it.";

pub struct Answer {
    /// The report, with its lists emptied.
    frame: Map<String, Value>,
    /// The entries of all lists, worst first.
    entries: Vec<Entry>,
}

struct Entry {
    /// The key of the report's list that the entry came from.
    list: String,
    severity: Severity,
    value: Value,
}

impl Answer {
    pub fn of(report: &(impl Serialize + Ranked)) -> serde_json::Result<Self> {
        Self::ranked(report, &report.severities())
    }

    fn ranked(report: &impl Serialize, severities: &Severities) -> serde_json::Result<Self> {
        let mut frame: Map<String, Value> = serde_json::from_value(serde_json::to_value(report)?)?;
        let mut entries = Vec::new();
        for (list, value) in &mut frame {
            if let Value::Array(items) = value {
                entries.extend(items.drain(..).enumerate().map(|(index, value)| Entry {
                    list: list.clone(),
                    severity: severities.of(list, index),
                    value,
                }));
            }
        }
        entries.sort_by_key(|entry| entry.severity);
        Ok(Self { frame, entries })
    }

    /// Adds `outcome`, which tells what the command's exit code would.
    pub fn with_outcome(mut self, outcome: Outcome) -> Self {
        let word = match outcome {
            Outcome::Clean => "clean",
            Outcome::Findings => "findings",
            Outcome::Incomplete => "incomplete",
        };
        self.frame.insert("outcome".into(), word.into());
        self
    }

    /// Drops the objects in sync and the healthy releases, and gives their counts in `fineAndNotListed`.
    pub fn without_fine_entries(mut self) -> Self {
        let fine = self.entries.partition_point(|entry| entry.severity < Severity::Fine);
        let counts = count(&self.entries.split_off(fine));
        if !counts.is_empty() {
            self.frame.insert("fineAndNotListed".into(), json!(counts));
        }
        self
    }

    pub fn page(self, page: Page) -> String {
        let Self { frame, mut entries } = self;
        let mut document = Value::Object(frame);
        let mut shortened = usize::from(shorten::to_fit(&mut document, PART_BYTES));
        let mut room = ANSWER_BYTES.saturating_sub(size(&document) + NOTICE_BYTES);
        let limit = page.limit.map_or(usize::MAX, NonZeroUsize::get);
        let entry_bytes = if limit == 1 { room.saturating_sub(1) } else { PART_BYTES };

        let start = page.offset.min(entries.len());
        let mut end = start;
        for Entry { list, value: entry, .. } in entries.iter_mut().skip(start).take(limit) {
            let was_shortened = shorten::to_fit(entry, entry_bytes);
            // One more for the comma.
            let Some(left) = room.checked_sub(size(entry) + 1) else { break };
            if let Some(items) = document[list.as_str()].as_array_mut() {
                items.push(entry.take());
            }
            (room, end) = (left, end + 1);
            shortened += usize::from(was_shortened);
        }

        let next_offset = (end < entries.len()).then_some(end);
        entries.drain(start..end);
        if !entries.is_empty() || shortened > 0 {
            // A client that checks only `complete` must not take one page for the whole report.
            document["complete"] = false.into();
            document["cut"] = json!({
                "leftOut": count(&entries),
                "nextOffset": next_offset,
                "shortened": shortened,
                "advice": ADVICE,
            });
        }
        document.to_string()
    }
}

fn count(entries: &[Entry]) -> BTreeMap<String, usize> {
    let mut counts = BTreeMap::new();
    for Entry { list, .. } in entries {
        *counts.entry(list.clone()).or_default() += 1;
    }
    counts
}

#[cfg(test)]
mod tests;
