//! Finds the objects that a selector matches, without trying it on each.

use std::collections::HashMap;

use serde_json::Value;

use super::Inquiry;
use super::profiles::Profiled;
use crate::GroupKind;
use crate::references::{self, Reference, Target};

pub(super) fn pod_kind() -> GroupKind {
    GroupKind::new("", "Pod")
}

impl Inquiry<'_> {
    /// The served kinds that have a template of Pods.
    pub(super) fn workload_kinds(&self) -> Vec<GroupKind> {
        let has_template = |kind: &GroupKind| {
            references::template_path(&kind.group, &kind.kind).is_some_and(|it| !it.is_empty())
        };
        self.discovery.collectable().map(|resource| resource.group_kind()).filter(has_template).collect()
    }
}

/// Controllers add these to a workload's Pods, so its template lacks them.
const ADDED_LABELS: [&str; 6] = [
    "apps.kubernetes.io/pod-index",
    "controller-revision-hash",
    "job-name",
    "pod-template-hash",
    "rollouts-pod-template-hash",
    "statefulset.kubernetes.io/pod-name",
];

type Label<'o> = (&'o str, &'o str);
type Labelled<'o> = (&'o Profiled, &'o Value);

/// Objects as a selector of one kind sees them.
pub(super) struct Selectable<'o> {
    kind: GroupKind,
    /// By namespace and label. Each is also under its namespace alone.
    index: HashMap<(&'o str, Option<Label<'o>>), Vec<Labelled<'o>>>,
}

impl<'o> Selectable<'o> {
    pub fn new(objects: &'o [Profiled], kind: &GroupKind) -> Self {
        let mut index = HashMap::<_, Vec<_>>::new();
        for object in objects {
            let Some(labels) = object.profile.offer.labels_as(object.id(), kind) else { continue };
            let pairs = labels
                .as_object()
                .into_iter()
                .flatten()
                .filter_map(|(key, value)| Some((key.as_str(), value.as_str()?)));
            for label in pairs.map(Some).chain([None]) {
                index.entry((object.id().namespace.as_str(), label)).or_default().push((object, labels));
            }
        }
        Self { kind: kind.clone(), index }
    }

    /// Nothing, unless the reference selects this kind.
    pub fn by(&self, reference: &'o Reference) -> Vec<&'o Profiled> {
        let Target::Selected { kind, namespace, selector } = &reference.target else { return Vec::new() };
        let (added, declared): (Vec<Label<'_>>, Vec<_>) =
            selector.equalities().partition(|(key, _)| ADDED_LABELS.contains(key));
        let by_added_alone = declared.is_empty() && !added.is_empty();
        let lists = declared
            .into_iter()
            .map(Some)
            .chain([None])
            .map(|label| self.index.get(&(namespace.as_str(), label)));
        let shortest =
            lists.min_by_key(|list| list.map_or(0, Vec::len)).flatten().filter(|_| *kind == self.kind);
        let is_match = |(object, labels): &&Labelled<'_>| {
            let is_template = !object.id().is(&kind.group, &kind.kind) && !by_added_alone;
            let to_be_added =
                |key: &str| added.iter().find(|label| is_template && label.0 == key).map(|label| label.1);
            selector.matches(|key| labels[key].as_str().or_else(|| to_be_added(key)))
        };
        shortest.into_iter().flatten().filter(is_match).map(|(object, _)| *object).collect()
    }
}
