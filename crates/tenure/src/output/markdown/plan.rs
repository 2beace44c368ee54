//! A plan as a comment for a pull request: one line, the effects, and then each object's diff, folded.

use tenure_core::plan::{Action, Effect, EffectKind, PlanReport, PlannedField, PlannedObject};

use super::{LONGEST_COMMENT, code, html_code};
use crate::output::text::plan::{self, Shown};
use crate::output::text::{values, words};

/// What one object's diff may take, so that it cannot crowd out the others.
const LONGEST_DIFF: usize = 6_000;
const LONGEST_DETAIL: usize = 400;

pub fn render(report: &PlanReport) -> String {
    let gaps = report.coverage.gaps.iter().map(|gap| format!("Not observed: {}", gap.detail));
    let notes = report
        .remarks
        .iter()
        .cloned()
        .chain(gaps)
        .chain(plan::asides(report))
        .map(|note| format!("- {}\n", sentence(&note)));
    let (findings, advice): (Vec<_>, Vec<_>) =
        report.effects().into_iter().partition(|it| EffectKind::FINDINGS.contains(&it.1.effect));

    let mut comment = Comment { text: headline(report), left_out: 0 };
    let table = "| Effect | Object | What happens |\n| --- | --- | --- |\n";
    // Each part may fill the comment only so far, which leaves room for those after it.
    comment.add(table, findings.iter().map(row), LONGEST_COMMENT / 2);
    comment.add(
        if findings.is_empty() { table } else { "" },
        advice.iter().map(row),
        comment.text.len() + LONGEST_COMMENT / 8,
    );
    comment.add("\n", notes, comment.text.len() + LONGEST_COMMENT / 8);
    for (heading, shown) in plan::sections(report) {
        let heading = match heading {
            Some(_)
                if shown
                    .iter()
                    .all(|(object, fields)| object.already || fields.iter().any(|it| it.already)) =>
            {
                format!(
                    "\n#### Different already: deploying {} would do this too\n\n",
                    code(report.base.as_deref().unwrap_or_default())
                )
            }
            Some(_) => "\n#### This change\n\n".to_owned(),
            None => "\n".to_owned(),
        };
        // A deletion is short, and matters more than a diff.
        let (deleted, others): (Vec<_>, Vec<_>) = shown.iter().partition(|it| it.0.action == Action::Delete);
        comment.add(&heading, deleted.into_iter().chain(others).map(object), LONGEST_COMMENT);
    }
    let cut = (comment.left_out > 0).then(|| {
        format!("\n{} more did not fit; `tenure plan` in a terminal shows them all.\n", comment.left_out)
    });
    comment.text + &cut.unwrap_or_default()
}

struct Comment {
    text: String,
    left_out: usize,
}

impl Comment {
    /// Adds the entries that keep the text within `limit`, with `heading` before the first.
    fn add(&mut self, mut heading: &str, entries: impl Iterator<Item = String>, limit: usize) {
        for entry in entries {
            match self.text.len() + heading.len() + entry.len() <= limit.min(LONGEST_COMMENT) {
                true => self.text += &(std::mem::take(&mut heading).to_owned() + &entry),
                false => self.left_out += 1,
            }
        }
    }
}

fn headline(report: &PlanReport) -> String {
    let effects = report.effects();
    let worst = effects.first().map(|(planned, effect)| {
        let (name, others) = (
            code(&planned.object.to_string()),
            report.summary.effects.get(&effect.effect).map_or(0, |count| count - 1),
        );
        let name = if others > 0 { format!("{name} and {others} more") } else { name };
        match effect.effect {
            EffectKind::Rejected => format!("deploying fails, as {name} is refused"),
            EffectKind::Conflict => format!("deploying fails on a conflict in {name}"),
            EffectKind::Overwrites => format!("deploying undoes a live edit of {name}"),
            EffectKind::LosesData => format!("deploying deletes the data of {name}"),
            EffectKind::Breaks => format!("deploying breaks {name}"),
            EffectKind::Restarts => format!("deploying restarts {name}"),
            EffectKind::Stale => format!("restart the Pods that read {name} after deploying"),
        }
    });
    let counts = plan::counts(&report.summary)
        .into_iter()
        .filter(|(count, label, _)| *count > 0 && *label != "unchanged");
    let counts = Vec::from_iter(counts.map(|(count, label, _)| format!("{count} {label}"))).join(", ");
    let lead = match (worst, report.coverage.complete) {
        (Some(worst), true) => worst,
        (Some(worst), false) => format!("{worst}, and not everything could be checked"),
        (None, false) => "not everything could be checked".to_owned(),
        (None, true) if counts.is_empty() => "deploying changes nothing".to_owned(),
        (None, true) => "no side effect found".to_owned(),
    };
    let counts = if counts.is_empty() { counts } else { format!(" ({counts})") };
    format!("### Plan for {}: {lead}{counts}\n\n", code(&report.cluster.context))
}

/// A sentence can quote the cluster, and so is code as a whole.
fn sentence(text: &str) -> String {
    code(&words::shorten(&text.replace('`', ""), LONGEST_DETAIL))
}

fn row((planned, effect): &(&PlannedObject, &Effect)) -> String {
    let name = effect.effect.name();
    let name =
        if EffectKind::FINDINGS.contains(&effect.effect) { format!("**{name}**") } else { name.to_owned() };
    let already = if effect.already { "<br>not from this change" } else { "" };
    let path = if effect.path.is_empty() {
        String::new()
    } else {
        format!("<br>{}", code(&words::shorten(&effect.path, LONGEST_DETAIL)))
    };
    format!(
        "| {name}{already} | {}{path} | {} |\n",
        code(&planned.object.to_string()),
        sentence(&effect.detail)
    )
}

fn object((planned, fields): &Shown<'_>) -> String {
    let remarks = planned.note.iter().cloned().chain([plan::source(planned)]).filter(|it| !it.is_empty());
    let remarks =
        String::from_iter(remarks.map(|remark| format!(" · {}", html_code(&remark.replace('`', "")))));
    let head = format!(
        "<b>{}</b> {}{remarks}",
        plan::wording(planned.action).0,
        html_code(&planned.object.to_string())
    );
    let along = planned
        .also_deletes
        .iter()
        .map(|it| format!("- {}", crate::output::text::style::plain(&it.to_string())));
    let (mut diff, mut lines) =
        (String::new(), fields.iter().flat_map(|it| diff_of(it)).chain(along).peekable());
    while let Some(line) = lines.next_if(|line| diff.len() + line.len() < LONGEST_DIFF) {
        diff += &(line + "\n");
    }
    diff.extend(
        lines.peek().is_some().then(|| format!("  … {} more\n", words::count(lines.count(), "line"))),
    );
    if diff.is_empty() {
        return format!("<div>{head}</div>\n\n");
    }
    let fence = "`".repeat(diff.split(|c| c != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
    format!("<details><summary>{head}</summary>\n\n{fence}diff\n{diff}{fence}\n\n</details>\n\n")
}

fn diff_of(field: &PlannedField) -> Vec<String> {
    let lines = match plan::stand_in(field) {
        Some(words) => vec![format!("  {words}")],
        None => values::line_diff(field.before.as_ref(), field.after.as_ref()),
    };
    let head = format!("@@ {} @@", crate::output::text::style::plain(&field.path.to_string()));
    [head]
        .into_iter()
        .chain(lines.iter().map(|line| anstream::adapter::strip_str(line).to_string()))
        .collect()
}
