//! The report of `impact`: what a deletion would also delete.

use tenure_core::ObjectRef;
use tenure_core::questions::{Awaited, Cause, ImpactReport, Victim};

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
        let at_least = if report.heading.coverage.complete { "" } else { "at least " };
        let victims =
            Vec::from_iter(report.pruned.iter().chain(&report.after_pruning).chain(&report.deleted));
        text += &match victims.len() {
            0 if report.heading.coverage.complete => format!(
                "Deleting {name} deletes nothing else.
"
            ),
            0 => format!(
                "Deleting {name} deletes nothing else that could be seen.
"
            ),
            count => format!(
                "Deleting {name} also deletes {at_least}{}:
",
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
        text + &section("What controllers do next:", warnings.collect())
    })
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
