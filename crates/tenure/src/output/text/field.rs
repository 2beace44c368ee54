//! One differing field as text.

use anstyle::Style;
use jiff::Timestamp;
use serde_json::Value;
use tenure_core::deployers::helm::OnUpgrade;
use tenure_core::drift::{Change, DriftReport, Field, Held, Origin, Writer};
use tenure_core::path::{FieldPath, Key, Step};

use super::style::{BAD, CAUTION, ONLY_DECLARED, ONLY_LIVE, QUIET, WRITER, paint, plain};
use super::{values, words};

/// The fields of one object, with their writers in a column. `unclassed` ones are marked with `?`.
pub fn render(fields: &[Field], unclassed: &[Field], now: Timestamp) -> String {
    let symbol = |field: &Field| match field.change {
        _ if field.ignored_by.is_some() => paint(QUIET, "·"),
        Change::Changed => paint(CAUTION, "~"),
        Change::Edited => paint(CAUTION, "*"),
        Change::Removed => paint(ONLY_DECLARED, "-"),
        Change::Added => paint(ONLY_LIVE, "+"),
    };
    let marked = fields.iter().map(|field| (symbol(field), field));
    let row = |(symbol, field): (String, &Field)| {
        let (values, below) = values(field);
        (
            (
                format!("  {symbol} {}  {values}", plain(&field.path.to_string())).trim_end().to_owned(),
                painted_cause(field, now),
            ),
            below,
        )
    };
    let (rows, below): (Vec<_>, Vec<_>) =
        marked.chain(unclassed.iter().map(|field| (paint(QUIET, "?"), field))).map(row).unzip();
    let with_lines_below = |(row, below): (String, Vec<String>)| {
        below.iter().fold(row, |text, line| text + "      " + line + "\n")
    };
    super::aligned(&rows).zip(below).map(with_lines_below).collect()
}

/// The field's values: the text that follows its path, and the lines below it for values that do not fit there.
fn values(field: &Field) -> (String, Vec<String>) {
    if field.masked {
        return (paint(QUIET, "(secret)"), Vec::new());
    }
    two_values(&field.path, [field.declared.as_ref(), field.live.as_ref()], |declared, live| {
        format!("declared {declared}, live {live}")
    })
}

/// As [`values`], for any two sides. `both` words two painted values that fit on the line.
pub fn two_values(
    path: &FieldPath,
    sides: [Option<&Value>; 2],
    both: impl Fn(&str, &str) -> String,
) -> (String, Vec<String>) {
    let [first, second] = shortened_values(path, sides);
    let inline = |value: &Option<Value>| value.as_ref().map(values::inline);
    let beside = match (inline(&first), inline(&second)) {
        (Some(Some(first)), Some(Some(second))) => {
            both(&paint(ONLY_DECLARED, &first), &paint(ONLY_LIVE, &second))
        }
        (Some(Some(first)), None) => paint(ONLY_DECLARED, &first),
        (None, Some(Some(second))) => paint(ONLY_LIVE, &second),
        _ => return (String::new(), values::line_diff(first.as_ref(), second.as_ref())),
    };
    (beside, Vec::new())
}

/// The path, the values if they are short, and the cause.
pub fn one_line(field: &Field, now: Timestamp) -> String {
    let what = match field.change {
        Change::Removed => "is not live",
        Change::Added => "is not declared",
        Change::Changed | Change::Edited => "differs",
    };
    let parts = [format!("{} {what}", field.path), values(field).0, painted_cause(field, now)];
    Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join("; ")
}

/// The two values without what is redundant. Two images of one repository are cut to their tags, and an
/// item such as `{name: A, value: b}` is cut to `b`, since the path has the name.
fn shortened_values(path: &FieldPath, sides: [Option<&Value>; 2]) -> [Option<Value>; 2] {
    let steps = path.steps();
    let is_item_named =
        |name: &str| steps.last() == Some(&Step::Item(vec![Key { name: "name", value: &name.into() }]));
    if let [Some(Value::String(declared)), Some(Value::String(live))] = sides
        && matches!(steps[..], [_, .., Step::Field("image")])
        && let (Some((image, declared)), Some((same, live))) =
            (declared.rsplit_once(':'), live.rsplit_once(':'))
        && image == same
        && !declared.contains('/')
        // A bare number would not read as a tag.
        && [declared, live].into_iter().all(tenure_yaml::is_plain)
    {
        return [declared, live].map(|tag| Some(tag.into()));
    }
    let bare = |value: &Value| match (
        value.as_object().map(|item| item.len()),
        value["name"].as_str(),
        value.get("value"),
    ) {
        (Some(2), Some(name), Some(value)) if is_item_named(name) => value.clone(),
        _ => value.clone(),
    };
    sides.map(|side| side.map(bare))
}

fn painted_cause(field: &Field, now: Timestamp) -> String {
    Vec::from_iter(cause(field, now).iter().map(|(style, phrase)| paint(*style, phrase))).join("; ")
}

/// Phrases that say who caused the difference and what a Helm upgrade does to it, each with its colour.
pub fn cause(field: &Field, now: Timestamp) -> Vec<(Style, String)> {
    let who = match (field.origin, field.by.as_slice(), field.change) {
        (_, [], _) if field.note.is_some() => None,
        (Origin::Source, by, change) => {
            let what = if change == Change::Added { "no longer declared" } else { "not applied yet" };
            // A hand-edited copy that was applied looks the same, so who applied last is worth showing.
            let last = if by.is_empty() {
                String::new()
            } else {
                format!("; the live value is from {}", writers(by, now))
            };
            Some((QUIET, format!("{what}{last}")))
        }
        (Origin::Cluster, [], Change::Removed) => Some((WRITER, "removed in the cluster".to_owned())),
        (Origin::Cluster, [], _) => Some((WRITER, "changed in the cluster".to_owned())),
        (Origin::Unknown, [], Change::Removed) => Some((QUIET, "removed, or not applied yet".to_owned())),
        (Origin::Unknown, [], _) => Some((QUIET, "no writer on record".to_owned())),
        (_, by, _) => Some((WRITER, writers(by, now))),
    };
    let note = field.note.map(|note| (QUIET, note.to_owned()));
    let next = field.on_upgrade.map(|next| match next {
        OnUpgrade::Revert => (QUIET, "an upgrade reverts it".to_owned()),
        OnUpgrade::Keep => (QUIET, "an upgrade keeps it".to_owned()),
        OnUpgrade::Conflict => (BAD, "an upgrade fails on it".to_owned()),
    });
    let ignored = field.ignored_by.as_ref().map(|rule| (QUIET, format!("ignored by {rule}")));
    note.into_iter().chain(who).chain(next).chain(ignored).collect()
}

/// A sentence for each object with values that count as no drift, but on which a Helm upgrade can fail. Accepted drift
/// has a sentence of its own.
pub fn held_notes(report: &DriftReport, now: Timestamp) -> impl Iterator<Item = String> {
    report.objects.iter().flat_map(move |object| {
        object
            .held
            .chunk_by(|a, b| a.accepted == b.accepted)
            .map(move |held| format!("{} {}", object.object, held_note(held, now)))
    })
}

fn held_note(held: &[Held], now: Timestamp) -> String {
    let paths = words::some_of(&Vec::from_iter(held.iter().map(|held| held.path.to_string())));
    if held.iter().all(|held| held.accepted) {
        return format!("{paths}: accepted, but the next Helm upgrade fails on it");
    }
    let mut by = Vec::from_iter(held.iter().flat_map(|held| held.by.clone()));
    by.sort_by(|a, b| (&a.manager, &a.subresource).cmp(&(&b.manager, &b.subresource)));
    by.dedup();
    format!(
        "{paths}: as declared, but still owned by {}; a Helm upgrade that changes it fails",
        writers(&by, now)
    )
}

pub fn writers(writers: &[Writer], now: Timestamp) -> String {
    let writer = |writer: &Writer| {
        let name = format!("{} {}", writer.manager, writer.subresource);
        let name = match (&writer.user, name.trim()) {
            (Some(user), "") => user.clone(),
            (Some(user), manager) => format!("{user} with {manager}"),
            (None, manager) => manager.to_owned(),
        };
        let when = writer.time.map(|time| format!(", {}", words::ago(time, now)));
        name + &when.unwrap_or_default()
    };
    writers.iter().map(writer).collect::<Vec<_>>().join("; ")
}
