//! Finds runtime children: the live objects that exist because of declared ones, such as a Deployment's Pods.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use serde::Serialize;
use serde_json::Value;

use crate::health::Graph;
use crate::ownership::{Object, Outcome, View};
use crate::{Gap, Namespaces, ObjectRef};

/// How many owner references are followed from one object.
const MOST_REFERENCES: usize = 16;

/// Where an undeclared object's chain of owners leads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Class {
    /// The chain reaches an object that was asked about.
    Declared,
    /// The object has no owner reference to follow.
    Unowned,
    /// The chain ends at an existing object that was not asked about.
    Foreign,
    /// The chain is unreadable, dangling, cyclic or too long.
    Unknown,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RuntimeChild {
    pub class: Class,
    /// The object asked about that it belongs to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub of: Option<ObjectRef>,
    pub uid: String,
    #[serde(skip_serializing_if = "Value::is_null")]
    pub creation_timestamp: Value,
    #[serde(skip_serializing_if = "Value::is_null")]
    pub resource_version: Value,
    #[serde(skip_serializing_if = "Value::is_null")]
    pub labels: Value,
}

pub(super) struct Classified {
    pub object: Arc<Object>,
    pub class: Class,
    pub of: Option<ObjectRef>,
}

/// Classifies the objects in the namespaces of the `declared` ones. It returns every Pod, and objects of
/// other kinds only if they descend from a declared object. The edges from each descendant up to its declared
/// object are added to `graph`.
pub(super) fn classify(
    view: &mut View<'_>,
    declared: &[Arc<Object>],
    graph: &mut Graph,
    gaps: &mut Vec<Gap>,
) -> Vec<Classified> {
    let ids: HashSet<&ObjectRef> = declared.iter().map(|object| object.id()).collect();
    let in_namespaces: Vec<Arc<Object>> =
        declared.iter().filter(|object| object.id().in_namespace().is_some()).cloned().collect();
    view.prefetch_children(&in_namespaces);
    let mut candidates = Vec::new();
    for namespace in in_namespaces.iter().map(|object| &object.id().namespace).collect::<BTreeSet<_>>() {
        let found = view.search(None, Namespaces::Only(namespace));
        gaps.extend(found.gaps.into_iter().chain(found.refused));
        candidates.extend(found.objects.into_iter().filter(|object| !object.uid().is_empty()));
    }
    prefetch_ancestors(view, &candidates, &ids);

    let mut classified = BTreeMap::new();
    for candidate in &candidates {
        let (class, chain) = follow(view, candidate, &ids);
        if class == Class::Declared {
            let of = chain.last().map(|object| object.id().clone());
            for (child, parent) in chain.iter().zip(chain.iter().skip(1)) {
                graph.link(parent.id(), child.id());
                classified.insert(
                    child.id().clone(),
                    Classified { object: Arc::clone(child), class, of: of.clone() },
                );
            }
        } else if candidate.id().is("", "Pod") {
            classified.insert(
                candidate.id().clone(),
                Classified { object: Arc::clone(candidate), class, of: None },
            );
        }
    }
    classified.into_values().filter(|classified| !ids.contains(classified.object.id())).collect()
}

/// Fetches the owners a generation at a time, where following each chain would fetch them one by one.
fn prefetch_ancestors(view: &mut View<'_>, objects: &[Arc<Object>], declared: &HashSet<&ObjectRef>) {
    let mut generation = objects.to_vec();
    for _ in 0..MOST_REFERENCES {
        generation.retain(|object| !declared.contains(object.id()));
        view.prefetch_owners(generation.iter().map(|object| &**object));
        let owner = |object: &Arc<Object>| match view.resolve(object, object.main_reference()?).outcome {
            Outcome::Found(owner) => Some((owner.id().clone(), owner)),
            _ => None,
        };
        generation = generation.iter().filter_map(owner).collect::<BTreeMap<_, _>>().into_values().collect();
    }
}

/// Follows an object's owners. Returns its class, and the chain from the object itself to the last owner
/// found.
fn follow(
    view: &mut View<'_>,
    object: &Arc<Object>,
    declared: &HashSet<&ObjectRef>,
) -> (Class, Vec<Arc<Object>>) {
    let (mut chain, mut top) = (vec![Arc::clone(object)], Arc::clone(object));
    while chain.len() <= MOST_REFERENCES {
        let Some(reference) = top.main_reference() else {
            return (if chain.len() == 1 { Class::Unowned } else { Class::Foreign }, chain);
        };
        let Outcome::Found(owner) = view.resolve(&top, reference).outcome else { break };
        chain.push(Arc::clone(&owner));
        if declared.contains(owner.id()) {
            return (Class::Declared, chain);
        }
        top = owner;
    }
    (Class::Unknown, chain)
}
