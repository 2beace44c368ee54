//! A plan as text: the effects, worst first, and then what changes, read from the cluster as it is to what it will be.

use anstyle::Style;
use tenure_core::ObjectRef;
use tenure_core::plan::{
    Action, Effect, EffectKind, FieldAction, PlanReport, PlannedField, PlannedObject, Summary,
};

use super::style::{BAD, CAUTION, GOOD, QUIET, STRONG, paint, plain};
use super::{drift, field, words};

/// Of the effects that are no findings, further ones of a kind are only counted.
const MOST_ADVICE: usize = 20;

pub fn render(report: &PlanReport) -> String {
    let remarks = report.remarks.iter().map(|remark| paint(CAUTION, remark) + "\n").collect();
    let all = Vec::from_iter(report.effects().into_iter().map(|(planned, effect)| (&planned.object, effect)));
    let mut parts = vec![remarks, effects(&all)];
    for (heading, changes) in sections(report) {
        let heading = heading.map(|it| paint(STRONG.underline(), &it) + "\n").unwrap_or_default();
        parts.push(changes.iter().fold(heading, |text, (planned, shown)| text + &object(planned, shown)));
    }
    let total =
        report.objects.iter().filter(|it| it.declared_by.is_some() || it.action != Action::Unchanged).count();
    let tally = super::tally(total, &super::cluster(&report.cluster), counts(&report.summary));
    let asides = asides(report).into_iter().map(|aside| paint(QUIET, &aside) + "\n");
    parts.extend([super::gaps(&report.coverage.gaps), tally + &String::from_iter(asides)]);
    parts.retain(|part| !part.is_empty());
    parts.join("\n")
}

/// `all` must be sorted by kind.
pub fn effects(all: &[(&ObjectRef, &Effect)]) -> String {
    let mut text = String::new();
    for alike in all.chunk_by(|a, b| a.1.effect == b.1.effect) {
        let kind = alike[0].1.effect;
        let (style, most) =
            if EffectKind::FINDINGS.contains(&kind) { (BAD, usize::MAX) } else { (CAUTION, MOST_ADVICE) };
        let label = paint(style, &format!("{:<10}", kind.name()));
        for (object, effect) in alike.iter().take(most) {
            let already =
                if effect.already { paint(QUIET, "  (not from this change)") } else { String::new() };
            let place = format!("{}  {}", super::name(object), plain(&effect.path));
            text += &format!("{label}  {}{already}\n{:12}{}\n", place.trim_end(), "", plain(&effect.detail));
        }
        text.extend(
            (alike.len() > most)
                .then(|| format!("{label}  {} more, which -o json lists\n", alike.len() - most)),
        );
    }
    text
}

/// An object with those of its fields that belong under one heading.
pub type Shown<'r> = (&'r PlannedObject, Vec<&'r PlannedField>);

/// What there is to show. With a base, this change comes first, and then what was different already.
pub fn sections(report: &PlanReport) -> Vec<(Option<String>, Vec<Shown<'_>>)> {
    let mut objects = Vec::from_iter(&report.objects);
    objects.sort_by_key(|it| it.action);
    let section = |already: bool| {
        Vec::from_iter(objects.iter().filter_map(|&planned| {
            let fields =
                Vec::from_iter(planned.fields.iter().filter(|it| (it.already || planned.already) == already));
            let is_whole = planned.action < Action::Unchanged || planned.note.is_some();
            (!fields.is_empty() || is_whole && planned.fields.is_empty() && planned.already == already)
                .then_some((planned, fields))
        }))
    };
    let headings = report.base.as_ref().map(|base| {
        ["This change".to_owned(), format!("Different already: deploying {base} would do this too")]
    });
    let sections =
        headings.map_or([None, None], |both| both.map(Some)).into_iter().zip([section(false), section(true)]);
    sections.filter(|(_, shown)| !shown.is_empty()).collect()
}

/// The action's word and colour.
pub fn wording(action: Action) -> (&'static str, Style) {
    match action {
        Action::Create => ("create", GOOD),
        Action::Update => ("update", CAUTION),
        Action::Delete => ("delete", BAD),
        Action::Unchanged => ("unchanged", QUIET),
        Action::Unobserved => ("not observed", CAUTION),
    }
}

/// Where the object is declared, and by which tool it is updated.
pub fn source(planned: &PlannedObject) -> String {
    let place = planned
        .at
        .as_ref()
        .map(ToString::to_string)
        .or_else(|| planned.declared_by.as_ref().map(drift::declarer));
    let tool = planned.deployer.filter(|_| planned.action == Action::Update).map(|tool| format!("by {tool}"));
    Vec::from_iter(place.into_iter().chain(tool)).join(", ")
}

fn object(planned: &PlannedObject, shown: &[&PlannedField]) -> String {
    let (word, style) = wording(planned.action);
    let note = planned.note.as_ref().map(|note| format!(": {}", plain(note))).unwrap_or_default();
    let head = format!(
        "{}  {}{note}  {}\n",
        super::name(&planned.object),
        paint(style, word),
        paint(QUIET, &source(planned))
    );
    head + &fields(shown.iter().copied())
        + &super::apply::also_deleted(&planned.object, &planned.also_deletes)
}

pub fn fields<'f>(fields: impl Iterator<Item = &'f PlannedField>) -> String {
    let line = |it: &PlannedField| {
        let symbol = match it.action {
            _ if it.random => paint(QUIET, "?"),
            FieldAction::Add => paint(GOOD, "+"),
            FieldAction::Change => paint(CAUTION, "~"),
            FieldAction::Remove => paint(BAD, "-"),
        };
        let (beside, below) = match stand_in(it) {
            Some(words) => (paint(QUIET, words), Vec::new()),
            None => field::two_values(&it.path, [it.before.as_ref(), it.after.as_ref()], |before, after| {
                format!("{before} → {after}")
            }),
        };
        let note = it.note.map(|note| format!("  {}", paint(QUIET, note))).unwrap_or_default();
        let line = format!("  {symbol} {}  {beside}{note}", plain(&it.path.to_string()));
        below.iter().fold(line.trim_end().to_owned() + "\n", |text, line| text + "      " + line + "\n")
    };
    fields.map(line).collect()
}

/// What stands in the place of values that are not shown.
pub fn stand_in(field: &PlannedField) -> Option<&'static str> {
    field.random.then_some("(the chart makes it at random)").or(field.masked.then_some("(secret)"))
}

pub fn counts(summary: &Summary) -> [(usize, &'static str, Style); 5] {
    [
        (summary.create, "to create", GOOD),
        (summary.update, "to update", CAUTION),
        (summary.delete, "to delete", BAD),
        (summary.unchanged, "unchanged", QUIET),
        (summary.unobserved, "not observed", CAUTION),
    ]
}

/// What the plan leaves out, a sentence each.
pub fn asides(report: &PlanReport) -> Vec<String> {
    let kinds = Vec::from_iter(std::collections::BTreeSet::from_iter(
        report.unsearched.iter().map(|gap| gap.kind.clone()),
    ));
    let unsearched = (!kinds.is_empty()).then(|| {
        format!("Not searched everywhere for effects, for lack of rights: {}", words::some_of(&kinds))
    });
    let hooks = (report.summary.hooks > 0)
        .then(|| format!("Left out: {}", words::count(report.summary.hooks, "hook")));
    unsearched.into_iter().chain(hooks).collect()
}
