//! A tree as Mermaid or as Graphviz's DOT. Nodes are numbered, so a name is only ever a quoted label.

use std::collections::HashMap;
use std::fmt::Write;

use tenure_core::ObjectRef;
use tenure_core::health::{Health, State};
use tenure_core::questions::{TreeReport, Via};

use super::text::health::word;
use super::text::style::plain;

struct Vertex {
    lines: Vec<String>,
    colour: &'static str,
    /// The number of the parent's vertex, and how this object belongs to that parent.
    edge: Option<(usize, Via)>,
}

fn vertices(report: &TreeReport) -> Vec<Vertex> {
    let subject = &report.heading.subject.object;
    let numbers: HashMap<&ObjectRef, usize> = report.nodes.iter().map(|node| &node.object).zip(1..).collect();
    let vertex = |object: &ObjectRef, health: Option<&Health>, edge| {
        let verdict = health
            .map_or("not found or not observed".to_owned(), |it| format!("{} {}", word(it.state), it.reason));
        Vertex {
            lines: vec![object.to_string(), verdict.trim_end().to_owned()],
            colour: colour(health),
            edge,
        }
    };
    let mut top = vertex(subject, report.health.as_ref(), None);
    if report.health.is_some() && !report.heading.coverage.complete {
        top.lines.push("not all below it was observed".to_owned());
    }
    let below = report.nodes.iter().map(|node| {
        vertex(
            &node.object,
            Some(&node.health),
            Some((numbers.get(&node.parent).copied().unwrap_or(0), node.via)),
        )
    });
    [top].into_iter().chain(below).collect()
}

fn colour(health: Option<&Health>) -> &'static str {
    match health.map(|health| health.state) {
        Some(State::Healthy) => "#2da44e",
        Some(State::Failing) => "#cf222e",
        Some(State::Progressing | State::Terminating) => "#bf8700",
        Some(State::Suspended | State::Unknown) | None => "#8c959f",
    }
}

pub fn mermaid(report: &TreeReport) -> String {
    let escape = |c: char| {
        if c.is_alphanumeric() || " -./".contains(c) { c.to_string() } else { format!("#{};", u32::from(c)) }
    };
    let mut text = "flowchart LR\n".to_owned();
    for (number, Vertex { lines, colour, edge }) in vertices(report).into_iter().enumerate() {
        let lines: Vec<String> = lines.iter().map(|line| plain(line).chars().map(escape).collect()).collect();
        _ = writeln!(
            text,
            "  n{number}[\"{}\"]\n  style n{number} stroke:{colour},stroke-width:2px",
            lines.join("<br>")
        );
        if let Some((parent, via)) = edge {
            _ = writeln!(text, "  n{parent} {} n{number}", if via == Via::Member { "-.->" } else { "-->" });
        }
    }
    text
}

pub fn dot(report: &TreeReport) -> String {
    let escape = |line: &String| plain(line).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
    let mut text =
        "digraph tree {\n  rankdir=LR;\n  node [shape=box, style=rounded, penwidth=2];\n".to_owned();
    for (number, Vertex { lines, colour, edge }) in vertices(report).into_iter().enumerate() {
        let label = lines.iter().map(escape).collect::<Vec<_>>().join("\\n");
        _ = writeln!(text, "  n{number} [label=\"{label}\", color=\"{colour}\"];");
        if let Some((parent, via)) = edge {
            _ = writeln!(
                text,
                "  n{parent} -> n{number}{};",
                if via == Via::Member { " [style=dashed]" } else { "" }
            );
        }
    }
    text + "}\n"
}
