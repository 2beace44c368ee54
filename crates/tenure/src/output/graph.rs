//! A tree as Mermaid or as Graphviz's DOT. Nodes are numbered, so a name is only ever a quoted label.

use std::collections::HashMap;
use std::fmt::Write;

use tenure_core::ObjectRef;
use tenure_core::health::{Health, State};
use tenure_core::questions::{Presence, TreeReport, Via};

use super::text::health::word;
use super::text::style::plain;

struct Vertex {
    lines: Vec<String>,
    colour: &'static str,
    /// The number of the parent's vertex, and how the two are related.
    edge: Option<(usize, Edge)>,
}

#[derive(Clone, Copy)]
enum Edge {
    Below(Via),
    UsedByParent,
    UsesParent,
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
            Some((numbers.get(&node.parent).copied().unwrap_or(0), Edge::Below(node.via))),
        )
    });
    let mut vertices = Vec::from_iter([top].into_iter().chain(below));
    for (links, edge) in [(&report.uses, Edge::UsedByParent), (&report.used_by, Edge::UsesParent)] {
        let numbers: HashMap<&ObjectRef, usize> =
            links.iter().map(|link| &link.object).zip(vertices.len()..).collect();
        vertices.extend(links.iter().map(|link| {
            let remark = match link.read {
                Presence::Present => None,
                Presence::Absent => Some("does not exist".to_owned()),
                Presence::Unobserved => Some("not observed".to_owned()),
            };
            let edge = Some((numbers.get(&link.parent).copied().unwrap_or(0), edge));
            Vertex {
                lines: [link.object.to_string()].into_iter().chain(remark).collect(),
                colour: colour(None),
                edge,
            }
        }));
    }
    vertices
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
        _ = match edge {
            Some((parent, Edge::Below(Via::Owner))) => writeln!(text, "  n{parent} --> n{number}"),
            Some((parent, Edge::Below(Via::Member))) => writeln!(text, "  n{parent} -.-> n{number}"),
            Some((parent, Edge::UsedByParent)) => writeln!(text, "  n{parent} -. uses .-> n{number}"),
            Some((parent, Edge::UsesParent)) => writeln!(text, "  n{number} -. uses .-> n{parent}"),
            None => Ok(()),
        };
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
        _ = match edge {
            Some((parent, Edge::Below(Via::Owner))) => writeln!(text, "  n{parent} -> n{number};"),
            Some((parent, Edge::Below(Via::Member))) => {
                writeln!(text, "  n{parent} -> n{number} [style=dashed];")
            }
            Some((parent, Edge::UsedByParent)) => {
                writeln!(text, "  n{parent} -> n{number} [style=dotted, label=uses];")
            }
            Some((parent, Edge::UsesParent)) => {
                writeln!(text, "  n{number} -> n{parent} [style=dotted, label=uses];")
            }
            None => Ok(()),
        };
    }
    text + "}\n"
}
