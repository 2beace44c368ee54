//! The text of the guard's warnings and denials. The API server cuts long warnings, so each line is short.

use serde_json::Value;
use tenure_core::declaration::Declarer;
use tenure_core::drift::{Field, Verdict};
use tenure_core::guard::Warning;

use super::review::Objection;

const MOST_FIELDS: usize = 5;
const LONGEST_VALUE: usize = 60;

pub(super) fn describe_drift(Objection { diff, declaration, .. }: &Objection) -> Vec<String> {
    let object = &diff.object;
    let declarer = match &diff.declared_by {
        Declarer::File(at) => at.to_string(),
        Declarer::Object(deployer) => deployer.to_string(),
        Declarer::FieldManager(manager) => format!("the last apply by {manager}"),
    };
    let mut lines = match (declaration, diff.verdict) {
        (None, _) => vec![format!("{object} is a record of what {declarer} declares")],
        (_, Verdict::Missing) => vec![format!("{object} is declared by {declarer}, and this deletes it")],
        _ => {
            let line = |field| format!("{object} drifts from {declarer}: {}", describe_field(field));
            diff.drift().take(MOST_FIELDS).map(line).collect()
        }
    };
    if let Some(more @ 1..) = diff.drift().count().checked_sub(MOST_FIELDS) {
        lines.push(format!("and {more} more fields"));
    }
    lines.iter().map(|line| line.replace(char::is_control, " ")).collect()
}

fn describe_field(Field { path, declared, live, masked, note, .. }: &Field) -> String {
    match (declared.as_ref().map(shorten), live.as_ref().map(shorten)) {
        _ if *masked => format!("{path} is changed (secret)"),
        (Some(declared), Some(live)) => format!("{path} is declared {declared}, and this makes it {live}"),
        (Some(declared), None) => format!("{path} is declared {declared}, and this removes it"),
        (None, Some(live)) => format!("{path} is not declared, and this makes it {live}"),
        (None, None) => format!("{path} is changed, and {}", note.unwrap_or("it is declared")),
    }
}

/// Cuts the middle out of a long value. Its end usually tells more, as an image's tag does.
fn shorten(value: &Value) -> String {
    let text: Vec<char> = value.to_string().chars().collect();
    match text.len().checked_sub(LONGEST_VALUE) {
        Some(1..) => text[..LONGEST_VALUE / 2]
            .iter()
            .chain(&['…'])
            .chain(&text[text.len() - LONGEST_VALUE / 2..])
            .collect(),
        _ => text.into_iter().collect(),
    }
}

/// The last line of a warning.
pub(super) fn why_allowed(warning: &Warning) -> String {
    let cannot_read =
        |what| format!("let through because the guard cannot read {what}; the edit will be recorded");
    match warning {
        Warning::WarnMode => {
            "the edit will be recorded; to keep it, make it at the source and deploy that".into()
        }
        Warning::BreakGlass { until, .. } => {
            format!("let through by a break-glass that lasts until {until}; the edit will be recorded")
        }
        Warning::BreakGlassesUnreadable => cannot_read("BreakGlasses"),
        Warning::SourcesOutdated => cannot_read("its latest sources"),
    }
}

/// The end of a denial, which tells the user what to do instead.
pub(super) fn way_out(namespace: &str, user: &str) -> String {
    let user = shell_word(user);
    format!(
        "Change the source and deploy that. In an emergency: \
         tenure guard break-glass -n {namespace} --user={user} --reason=WHY | kubectl create -f -"
    )
}

/// A user's name, fit to be pasted into a shell.
pub fn shell_word(user: &str) -> String {
    let is_bare = user.chars().all(|c| c.is_ascii_alphanumeric() || "@.:_-".contains(c));
    if is_bare {
        user.to_owned()
    } else {
        format!("'{}'", user.replace(char::is_control, " ").replace('\'', r"'\''"))
    }
}
