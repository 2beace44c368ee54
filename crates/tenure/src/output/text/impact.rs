//! The report of `impact`: what a deletion would break, and also delete.

use tenure_core::ObjectRef;
use tenure_core::questions::{Awaited, Cause, ImpactReport, Victim, When};

use super::style::{BAD, CAUTION, QUIET, paint, plain};
use super::subject::{self, beside};
use super::{in_columns, words};

pub fn render(report: &ImpactReport) -> String {
    subject::framed(&report.heading, || {
        let subject = &report.heading.subject.object;
        let name = super::name(subject);
        let section = |title: &str, rows: Vec<(String, String)>| {
            if rows.is_empty() {
                String::new()
            } else {
                format!("\n{}\n{}", paint(CAUTION, title), in_columns(&rows))
            }
        };
        let item = |object: &ObjectRef| format!("  {}", plain(&beside(object, subject)));
        let victim = |victim: &Victim| (item(&victim.object), cause(victim));

        let mut text = match &report.waiting_for {
            Some(awaited) => format!(
                "{name} is being deleted. It waits for:\n{}\n",
                awaited.iter().map(|it| waiting(it, subject)).collect::<String>()
            ),
            None => String::new(),
        };
        text += &breaks(report, When::Now, "breaks these now");
        text += &breaks(report, When::NextStart, "breaks these when a Pod next starts");
        let at_least = if report.heading.coverage.complete { "" } else { "at least " };
        let victims =
            Vec::from_iter(report.pruned.iter().chain(&report.after_pruning).chain(&report.deleted));
        text += &match victims.len() {
            0 if report.heading.coverage.complete => format!("Deleting {name} deletes nothing else.\n"),
            0 => format!("Deleting {name} deletes nothing else that could be seen.\n"),
            count => format!(
                "Deleting {name} also deletes {at_least}{}:\n",
                paint(BAD, &words::count(count, "object"))
            ),
        };
        text += &in_columns(&victims.into_iter().map(victim).collect::<Vec<_>>());
        let spared = report.spared.iter().map(|member| (item(&member.object), String::new()));
        text += &section("These members are exempt, and stay:", spared.collect());
        text += &section(
            "These may go too, depending on their other owners:",
            report.possible.iter().map(victim).collect(),
        );
        let held = report
            .held
            .iter()
            .map(|held| (item(&held.object), plain(&held.finalizers.join(", ")).into_owned()));
        text += &section("Finalizers hold these up, and all that lies below them:", held.collect());
        let warnings = report
            .warnings
            .iter()
            .map(|warning| (item(&warning.object), plain(&warning.message).into_owned()));
        text + &section("What controllers do next:", warnings.collect()) + &known_references(report)
    })
}

fn breaks(report: &ImpactReport, when: When, title: &str) -> String {
    let subject = &report.heading.subject.object;
    let rows = Vec::from_iter(report.breakage.breaks.iter().filter(|it| it.when == when).map(|it| {
        let needs = if it.needs == *subject {
            String::new()
        } else {
            format!("needs {}, at ", beside(&it.needs, &it.object))
        };
        (
            format!("  {}", plain(&beside(&it.object, subject))),
            paint(
                QUIET,
                &format!(
                    "{needs}{}{}",
                    it.path,
                    if it.perhaps { ", unless it means another of that name" } else { "" }
                ),
            ),
        )
    }));
    match rows.is_empty() {
        true => String::new(),
        false => format!("Deleting {} {}:\n{}\n", super::name(subject), paint(BAD, title), in_columns(&rows)),
    }
}

/// Says how far silence can be trusted.
fn known_references(report: &ImpactReport) -> String {
    let kinds = std::collections::BTreeSet::from_iter(
        report.breakage.known_referrers.iter().map(|it| it.kind.as_str()),
    );
    let line = match kinds.is_empty() {
        true => "No kind of reference to it is known, so something may use it unnoticed.".to_owned(),
        false => format!(
            "Checked the known reference fields of {}. Any other use is not seen.",
            Vec::from_iter(kinds).join(", ")
        ),
    };
    format!("\n{}\n{}", paint(QUIET, &line), super::unsearched(&report.breakage.unsearched))
}

fn cause(victim: &Victim) -> String {
    let parent = beside(&victim.parent, &victim.object);
    paint(
        QUIET,
        &match victim.via {
            Cause::Owner => format!("owned by {parent}"),
            Cause::Namespace => format!("in {parent}"),
            Cause::Definition => format!("defined by {parent}"),
            Cause::Controller => format!("deployed by {parent}"),
        },
    )
}

fn waiting(awaited: &Awaited, subject: &ObjectRef) -> String {
    let finalizer = awaited.finalizer.as_ref().map(|finalizer| format!("{}: ", paint(CAUTION, finalizer)));
    let objects: String =
        awaited.objects.iter().map(|object| format!("      {}\n", plain(&beside(object, subject)))).collect();
    format!("  {}{}\n{objects}", finalizer.unwrap_or_default(), awaited.message)
}
