//! The plan of an apply, each write as it ends, and the outcome.

use std::path::PathBuf;

use anstyle::Style;
use jiff::Timestamp;
use tenure_core::ObjectRef;
use tenure_core::apply::{Action, ApplyReport, Step, StepState};
use tenure_core::drift::Field;

use super::style::{BAD, CAUTION, GOOD, QUIET, STRONG, paint, plain};
use super::{field, plan, words};

/// The action's label in a plan, its label once it is done, and its colour.
fn wording(action: Action) -> (&'static str, &'static str, Style) {
    match action {
        Action::Create => ("to create", "created", GOOD),
        Action::Update => ("to update", "updated", CAUTION),
        Action::Prune => ("to prune", "pruned", BAD),
        Action::Unchanged => ("unchanged", "unchanged", QUIET),
        Action::Keep => ("no longer declared", "not pruned", CAUTION),
        Action::LetGo => ("to keep and take out of the set", "taken out of the set", CAUTION),
        Action::Skip => ("left out as a hook", "left out as a hook", QUIET),
    }
}

const ACTIONS: [Action; 7] = [
    Action::Create,
    Action::Update,
    Action::Prune,
    Action::LetGo,
    Action::Keep,
    Action::Unchanged,
    Action::Skip,
];

pub fn verified(bundles: &[(PathBuf, String)]) -> String {
    bundles
        .iter()
        .map(|(folder, digest)| {
            paint(QUIET, &format!("Verified {}, sha256 {digest}", folder.display())) + "\n"
        })
        .collect()
}

pub fn plan(report: &ApplyReport, now: Timestamp) -> String {
    let shown =
        report.objects.iter().filter(|step| step.action != Action::Unchanged || !step.fields.is_empty());
    let of_steps = report.objects.iter().map(|step| (&step.object, &step.effects));
    let effects = of_steps.chain(report.affected.iter().map(|it| (&it.object, &it.effects)));
    let mut effects =
        Vec::from_iter(effects.flat_map(|(object, all)| all.iter().map(move |effect| (object, effect))));
    effects.sort_by_key(|(_, effect)| effect.effect);
    let mut text = plan::effects(&effects) + if effects.is_empty() { "" } else { "\n" };
    text.extend(shown.map(|step| planned(step, now)));
    text += &super::gaps(&report.coverage.gaps);
    text.extend(
        report.warnings.iter().map(|warning| format!("{} {}\n", paint(CAUTION, "Warning:"), plain(warning))),
    );
    text += if text.is_empty() { "" } else { "\n" };
    let count = |action| report.objects.iter().filter(|step| step.action == action).count();
    let place = format!(
        "set {}/{} of {}",
        plain(&report.set.namespace),
        plain(&report.set.name),
        super::cluster(&report.cluster)
    );
    text += &super::tally(
        report.objects.len(),
        &place,
        ACTIONS.map(|action| (count(action), wording(action).0, wording(action).2)),
    );

    let blocked: Vec<&Step> = report.objects.iter().filter(|step| step.state == StepState::Blocked).collect();
    if !blocked.is_empty() {
        let can_force = blocked.iter().any(|step| !step.conflicts.is_empty());
        let hint = if can_force { " --force-conflicts takes the fields from their managers." } else { "" };
        text += &format!(
            "{} Nothing was applied.{hint}\n",
            paint(BAD, &format!("{} cannot be applied.", words::count(blocked.len(), "object")))
        );
    }
    text
}

pub fn question(report: &ApplyReport) -> String {
    let pruned = report.objects.iter().filter(|step| step.action == Action::Prune);
    let deleting = match pruned.map(|step| 1 + step.also_deletes.len()).sum() {
        0 => String::new(),
        count => format!(", {}", paint(BAD, &format!("deleting {}", words::count(count, "object")))),
    };
    format!("Apply this to {}{deleting}? [y/N] ", paint(STRONG, &report.cluster.context))
}

fn planned(step: &Step, now: Timestamp) -> String {
    let (word, _, style) = wording(step.action);
    let verdict = if step.state == StepState::Blocked { paint(BAD, "blocked") } else { paint(style, word) };
    let remark = match (step.action, step.fields.is_empty() && step.changes.is_empty()) {
        (Action::Unchanged, _) => Some("an apply leaves these as they are"),
        (Action::Update, true) if step.message.is_none() => {
            Some("only its tracking labels or field managers change")
        }
        _ => step.message.as_deref(),
    };
    // What an apply leaves alone is drift, and reads as in a diff.
    let stays = |field: &&Field| !step.changes.iter().any(|change| change.path.overlaps(&field.path));
    let staying = field::render(&Vec::from_iter(step.fields.iter().filter(stays).cloned()), &[], now);
    let heading = if staying.is_empty() || step.action == Action::Unchanged {
        String::new()
    } else {
        paint(QUIET, "  and it leaves these as they are:") + "\n"
    };
    line(step, &verdict, remark)
        + &plan::fields(step.changes.iter())
        + &conflicts(step)
        + &heading
        + &staying
        + &also_deleted(&step.object, &step.also_deletes)
}

/// The objects that a prune would also delete, with one line for each kind.
pub fn also_deleted(pruned: &ObjectRef, also_deletes: &[ObjectRef]) -> String {
    let line = |objects: &[ObjectRef]| {
        let names = Vec::from_iter(objects.iter().map(|object| match object.in_namespace() {
            Some(namespace) if Some(namespace) != pruned.in_namespace() && namespace != pruned.name => {
                format!("{namespace}/{}", object.name)
            }
            _ => object.name.clone(),
        }));
        let kind = objects.first().map_or("", |object| &object.kind);
        format!("  {} also deletes {} {}\n", paint(BAD, "-"), plain(kind), plain(&words::some_of(&names)))
    };
    also_deletes.chunk_by(|a, b| a.group_kind() == b.group_kind()).map(line).collect()
}

fn line(step: &Step, verdict: &str, remark: Option<&str>) -> String {
    format!(
        "{}  {verdict}{}\n",
        super::name(&step.object),
        remark.map(|remark| format!(": {}", plain(remark))).unwrap_or_default()
    )
}

fn conflicts(step: &Step) -> String {
    step.conflicts
        .iter()
        .map(|it| format!("  {} {} is owned by {}\n", paint(BAD, "!"), plain(&it.path), plain(&it.manager)))
        .collect()
}

pub fn ended(step: &Step) -> String {
    let (_, word, style) = wording(step.action);
    let verdict = if step.state == StepState::Failed { paint(BAD, "failed") } else { paint(style, word) };
    line(step, &verdict, step.message.as_deref())
}

pub fn outcome(report: &ApplyReport) -> String {
    let in_state = |state| report.objects.iter().filter(move |step| step.state == state);
    let done = ACTIONS.iter().filter(|action| action.writes()).map(|action| {
        (in_state(StepState::Done).filter(|step| step.action == *action).count(), wording(*action).1)
    });
    let counts = done.chain([
        (in_state(StepState::Failed).count(), "failed"),
        (in_state(StepState::Planned).count(), "not attempted"),
    ]);
    let counts: Vec<String> =
        counts.filter(|(count, _)| *count > 0).map(|(count, word)| format!("{count} {word}")).collect();
    let advice = match report.objects.iter().any(|step| step.is_refused) {
        true => "The server refused a write, and will until the cause above is mended.",
        false => "Run it again to finish.",
    };
    match report.has(StepState::Failed) {
        true => format!("\n{} {}. {advice}\n", paint(BAD, "Stopped:"), counts.join(", ")),
        false => format!(
            "\n{} {}\n",
            paint(GOOD, "Applied:"),
            if counts.is_empty() { "nothing".to_owned() } else { counts.join(", ") }
        ),
    }
}
