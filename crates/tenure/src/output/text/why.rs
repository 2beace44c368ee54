//! A chain of controllers, from the subject up to its deployer.

use jiff::Timestamp;
use tenure_core::drift::Writer;
use tenure_core::ownership::End;
use tenure_core::questions::{Check, Manager, WhyReport};

use super::style::{CAUTION, GOOD, QUIET, STRONG, paint, plain};
use super::subject::{self, beside};

pub fn render(report: &WhyReport) -> String {
    subject::framed(&report.heading, || {
        let subject = &report.heading.subject.object;
        let mut text = format!("{}\n", super::name(subject));
        let mut line = |label: &str, what: String| {
            text += &format!("  {} {what}\n", paint(QUIET, &format!("{label:>13}")))
        };
        for object in &report.chain {
            if object != subject {
                line("controlled by", paint(STRONG, &beside(object, subject)));
            }
            for link in report.other_owners.iter().filter(|link| link.of == *object) {
                line("owned by", subject::owner(link));
            }
        }
        match (report.end, &report.stopped_at) {
            (End::Root, Some(node)) => line("mirrored from", subject::owner(node)),
            (End::Cycle, Some(link)) => line(
                "controlled by",
                format!("{}, {}", subject::owner(link), paint(CAUTION, "which closes a cycle")),
            ),
            (End::Truncated, Some(link)) => line(
                "controlled by",
                format!("{}, {}", subject::owner(link), paint(CAUTION, "where the search gives up")),
            ),
            (_, Some(link)) => line("controlled by", subject::owner(link)),
            (End::Several, None) => line("", paint(QUIET, "none of these owners is its controller")),
            (_, None) => {}
        }
        line("deployed by", report.manager.as_ref().map_or_else(|| without_manager(report), manager));

        let warning = paint(CAUTION, "warning:");
        text.extend(
            report
                .conflicts
                .iter()
                .map(|other| format!("{warning} it has a second manager, {}\n", manager(other))),
        );
        if !report.unreadable_lists.is_empty() {
            let names: Vec<String> = report.unreadable_lists.iter().map(ToString::to_string).collect();
            text += &format!(
                "{warning} these may have deployed it, but have no current list of their objects: {}\n",
                plain(&super::words::some_of(&names))
            );
        }
        text
    })
}

fn without_manager(report: &WhyReport) -> String {
    let is_sure = report.heading.coverage.complete && report.unreadable_lists.is_empty();
    let listing = if is_sure {
        "not listed by Flux, Argo CD or Helm"
    } else {
        "whether Flux, Argo CD or Helm lists it is not known"
    };
    let Some(maker) = &report.made_by else {
        return format!("an unknown program  {}", paint(QUIET, listing));
    };
    let program = match maker.manager.as_str() {
        "kubectl-client-side-apply" => "kubectl apply".to_owned(),
        name => name.replacen("kubectl-", "kubectl ", 1),
    };
    let now = report.heading.cluster.snapshot_time.unwrap_or_else(Timestamp::now);
    let who = super::field::writers(&[Writer { manager: program, ..maker.clone() }], now);
    format!("{}  {}", paint(STRONG, &who), paint(QUIET, listing))
}

fn manager(manager: &Manager) -> String {
    let of = format!("{} {}", manager.of.kind, manager.of.name);
    let doubt = manager.check.map(|check| match check {
        Check::Omitted => "but its list omits that",
        Check::Unreadable => "but it has no current list of its objects",
        Check::Remote => "but it deploys to another cluster",
        Check::NoSuchManager => "but it does not exist here",
        Check::Withheld => "and you may not read its list",
        Check::Unchecked => "and its list could not be read",
    });
    let evidence = match doubt {
        None => paint(GOOD, &format!("recorded: it lists {of}")),
        Some(doubt) => paint(CAUTION, &format!("claimed by {of}, {doubt}")),
    };
    format!("{}  {evidence}", super::name(&manager.manager))
}
