//! Reports as text for a terminal. All text from a cluster or a file goes through [`style`], which keeps it
//! from being taken for control sequences.

pub mod apply;
pub mod blame;
pub mod check;
pub mod compare;
pub mod drift;
pub mod field;
pub mod health;
pub mod history;
pub mod impact;
pub mod mend;
pub mod orphans;
mod overview;
pub mod plan;
pub mod status;
pub mod style;
mod subject;
pub mod suggest;
pub mod tree;
pub mod values;
pub mod why;
pub mod words;

use std::collections::BTreeMap;

use anstyle::Style;
use tenure_core::report::Observed;
use tenure_core::{Gap, Namespaces, ObjectRef, Reason};

use self::style::{CAUTION, STRONG, paint, plain, width};

/// Further gaps are only counted, so that they do not bury the report.
const GAPS_SHOWN: usize = 8;

/// A first column wider than this does not push the second column of other rows further right.
const WIDEST_COLUMN: usize = 84;

pub fn name(object: &ObjectRef) -> String {
    paint(STRONG, &object.to_string())
}

/// "context prod", and when it was recorded.
fn cluster(cluster: &Observed) -> String {
    let recorded = cluster.snapshot_time.map(|time| time.strftime(" as of %F %R UTC").to_string());
    format!("context {}{}", plain(&cluster.context), recorded.unwrap_or_default())
}

/// "3 objects in context prod: 2 in sync, 1 missing", leaving out counts of zero.
fn tally<'l>(total: usize, place: &str, counts: impl IntoIterator<Item = (usize, &'l str, Style)>) -> String {
    let counts = counts.into_iter().filter(|(count, ..)| *count > 0);
    let counts: Vec<String> =
        counts.map(|(count, label, style)| paint(style, &format!("{count} {label}"))).collect();
    format!(
        "{} in {place}{}{}\n",
        words::count(total, "object"),
        if counts.is_empty() { "" } else { ": " },
        counts.join(", ")
    )
}

/// A line for each pair of painted texts, with the second texts aligned in a column. A second text that the terminal
/// would wrap goes on a line of its own.
fn aligned(rows: &[(String, String)]) -> impl Iterator<Item = String> {
    let column =
        rows.iter().map(|(left, _)| width(left)).filter(|width| *width <= WIDEST_COLUMN).max().unwrap_or(0);
    let terminal =
        terminal_size::terminal_size_of(std::io::stdout()).map(|(columns, _)| usize::from(columns.0));
    rows.iter().map(move |(left, right)| {
        let padding = if right.is_empty() { 0 } else { column.saturating_sub(width(left)) + 3 };
        if terminal.is_some_and(|columns| width(left) + padding + width(right) > columns) && !right.is_empty()
        {
            return format!("{left}\n        {right}\n");
        }
        format!("{left}{:padding$}{right}\n", "")
    })
}

fn in_columns(rows: &[(String, String)]) -> String {
    aligned(rows).collect()
}

/// A line on the kinds in which users in other namespaces could not be looked for.
fn unsearched(gaps: &[Gap]) -> String {
    let kinds = std::collections::BTreeSet::from_iter(gaps.iter().map(|gap| gap.kind.clone()));
    let line =
        format!("Not searched for users in other namespaces: {}", words::some_of(&Vec::from_iter(kinds)));
    if gaps.is_empty() { String::new() } else { style::paint(style::QUIET, &line) + "\n" }
}

/// A line for each thing that could not be observed.
pub fn gaps(gaps: &[Gap]) -> String {
    let label = paint(CAUTION, "not observed:");
    let mut denied: BTreeMap<Namespaces<'_>, Vec<String>> = BTreeMap::new();
    for gap in gaps.iter().filter(|gap| gap.reason == Reason::Denied) {
        denied.entry(gap.namespaces()).or_default().push(gap.kind.clone());
    }
    // Somebody with few rights would otherwise get a line for every kind.
    let describe = |gap: &Gap| match denied.get(&gap.namespaces()) {
        Some(kinds) if gap.reason == Reason::Denied && kinds.len() > 2 => {
            let place = match gap.namespaces() {
                Namespaces::All => "across the cluster".to_owned(),
                Namespaces::Only(namespace) => format!("in {namespace}"),
            };
            format!("you may not read {} {place}", words::some_of(kinds))
        }
        _ => gap.detail.clone(),
    };
    let mut details: Vec<String> = gaps.iter().map(describe).collect();
    details.sort_unstable();
    details.dedup();
    let mut text: String =
        details.iter().take(GAPS_SHOWN).map(|detail| format!("{label} {}\n", plain(detail))).collect();
    if details.len() > GAPS_SHOWN {
        text += &format!("{label} {} more, which -o json lists\n", details.len() - GAPS_SHOWN);
    }
    text
}
