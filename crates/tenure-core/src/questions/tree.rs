//! `tenure tree`: what does an object own or manage, and how healthy is each of those?

use std::collections::HashMap;

use serde::Serialize;

use super::descendants::{Descendant, Descendants, ListSummary, Via, find_descendants};
use super::{Heading, Inquiry, Link, links};
use crate::health::Health;
use crate::report::{Ranked, Severities};
use crate::{Gap, ObjectRef};

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TreeReport {
    #[serde(flatten)]
    pub heading: Heading,
    /// The subject's own health.
    pub health: Option<Health>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub list: Option<ListSummary>,
    /// The caller's rights are restricted, so there may be more.
    pub narrowed: bool,
    /// The descendants, depth first.
    pub nodes: Vec<Node>,
    /// What the subject refers to, and those in turn, depth first.
    pub uses: Vec<Link>,
    /// What refers to the subject, and to those in turn, depth first.
    pub used_by: Vec<Link>,
    /// Where users in other namespaces could not be looked for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unsearched: Vec<Gap>,
}

impl Ranked for TreeReport {
    fn severities(&self) -> Severities {
        Severities::new(&self.heading.coverage)
            .with("nodes", &self.nodes, |node| node.health.state.severity())
    }
}

#[derive(Debug, Serialize)]
pub struct Node {
    #[serde(flatten)]
    pub object: ObjectRef,
    pub via: Via,
    pub parent: ObjectRef,
    /// The subject's children are at 1.
    pub depth: usize,
    pub health: Health,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub list: Option<ListSummary>,
}

pub fn tree(inquiry: &mut Inquiry<'_>, subject: &ObjectRef) -> TreeReport {
    let roots = Vec::from_iter(inquiry.view.read(subject).object().cloned());
    let Descendants { objects: descendants, graph, lists, gaps, narrowed } =
        find_descendants(&mut inquiry.view, &roots);
    let mut gaps: Vec<Gap> = gaps.into_iter().collect();
    let all = || roots.iter().chain(descendants.iter().map(|it| &it.object));
    let assessment = inquiry.assess(all(), graph, std::slice::from_ref(subject));
    let mut health = assessment.healths;
    gaps.extend(assessment.gaps);

    // A manager's members have trees of their own.
    let is_manager = roots.iter().any(|root| root.inventory.is_some());
    let own = if is_manager { roots.clone() } else { all().cloned().collect() };
    let uses = links::uses(inquiry, subject, own, &mut gaps);
    let (used_by, unsearched) =
        roots.first().map(|root| links::used_by(inquiry, root, &mut gaps)).unwrap_or_default();

    let mut below: HashMap<ObjectRef, Vec<Descendant>> = HashMap::new();
    for descendant in descendants {
        below.entry(descendant.parent.clone()).or_default().push(descendant);
    }
    let mut take_below = |parent: &ObjectRef, depth| {
        below.remove(parent).into_iter().flatten().rev().map(move |child| (child, depth))
    };
    let (mut nodes, mut stack) = (Vec::new(), Vec::from_iter(take_below(subject, 1)));
    while let Some((Descendant { object, via, parent, .. }, depth)) = stack.pop() {
        let object = object.id().clone();
        stack.extend(take_below(&object, depth + 1));
        let (health, list) =
            (health.remove(&object).unwrap_or_else(Health::absent), lists.get(&object).copied());
        nodes.push(Node { object, via, parent, depth, health, list });
    }
    let heading = inquiry.heading(subject, gaps, !narrowed);
    TreeReport {
        heading,
        health: health.remove(subject),
        list: lists.get(subject).copied(),
        narrowed,
        nodes,
        uses,
        used_by,
        unsearched,
    }
}
