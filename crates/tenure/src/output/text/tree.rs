//! Descendants and members, drawn as a tree, and then the references around its top.

use std::collections::{HashMap, HashSet};

use tenure_core::ObjectRef;
use tenure_core::health::{Health, State};
use tenure_core::ownership::ListState;
use tenure_core::questions::{Link, ListSummary, Presence, TreeReport, Via};

use super::style::{BAD, CAUTION, QUIET, paint, plain};
use super::subject::{self, beside};
use super::{health, in_columns};

/// Deeper levels are not indented further, or a long chain would print a triangle of blanks.
const DEEPEST_INDENT: usize = 24;

pub fn render(report: &TreeReport) -> String {
    subject::framed(&report.heading, || {
        let last_child: HashMap<&ObjectRef, &ObjectRef> =
            report.nodes.iter().map(|node| (&node.parent, &node.object)).collect();
        let mut shown = HashSet::new();
        let top = super::name(&report.heading.subject.object);
        let mut rows = vec![(
            top,
            report.health.as_ref().map(|health| remarks(health, report.list, &mut shown)).unwrap_or_default(),
        )];
        let mut trunk: Vec<&str> = Vec::new();
        for node in &report.nodes {
            let is_last = last_child.get(&node.parent) == Some(&&node.object);
            trunk.truncate(node.depth.saturating_sub(1));
            let indent: String = trunk.iter().take(DEEPEST_INDENT).copied().collect();
            let branch = format!(
                "{indent}{}{} ",
                if is_last { '└' } else { '├' },
                if node.via == Via::Member { '┄' } else { '─' }
            );
            trunk.push(if is_last { "   " } else { "│  " });
            rows.push((
                paint(QUIET, &branch) + &plain(&beside(&node.object, &node.parent)),
                remarks(&node.health, node.list, &mut shown),
            ));
        }
        let subject = &report.heading.subject.object;
        let hint = report
            .health
            .iter()
            .filter_map(|health| health.hint.as_ref())
            .map(|it| format!("\n{}\n", plain(it)));
        in_columns(&rows)
            + &String::from_iter(hint)
            + &links("Uses:", &report.uses, subject)
            + &links("Used by:", &report.used_by, subject)
            + &super::unsearched(&report.unsearched)
    })
}

fn links(title: &str, links: &[Link], subject: &ObjectRef) -> String {
    let row = |link: &Link| {
        let remark = match link.read {
            Presence::Absent if link.optional => paint(QUIET, "absent  "),
            Presence::Absent => paint(BAD, "does not exist  "),
            Presence::Unobserved => paint(CAUTION, "not observed  "),
            Presence::Present => String::new(),
        };
        ("  ".repeat(link.depth) + &plain(&beside(&link.object, subject)), remark + &paint(QUIET, &link.path))
    };
    if links.is_empty() {
        String::new()
    } else {
        format!("\n{title}\n{}", in_columns(&Vec::from_iter(links.iter().map(row))))
    }
}

fn remarks<'r>(health: &'r Health, list: Option<ListSummary>, shown: &mut HashSet<&'r str>) -> String {
    let mut parts = vec![health::verdict(health)];
    // A message is shown once, on the first object that it comes from.
    if health.from.is_none()
        && health.state != State::Healthy
        && !health.message.is_empty()
        && shown.insert(&health.message)
    {
        parts.push(paint(QUIET, &super::words::shorten(&health.message, 120)));
    }
    if let Some(list) = list {
        let counts = [
            (list.missing, "missing"),
            (list.withheld, "that you may not read"),
            (list.unknown, "not observed"),
        ];
        let counts = counts.into_iter().filter(|(count, _)| *count > 0);
        parts.extend(counts.map(|(count, what)| {
            paint(CAUTION, &format!("{} {what}", super::words::count(count, "member")))
        }));
        parts.extend((list.state == ListState::Remote).then(|| paint(QUIET, "deploys to another cluster")));
    }
    parts.join("  ")
}
