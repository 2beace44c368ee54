//! The health of each declared object, asked again only when it or something below it has changed.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use tenure_cluster::{Form, Source};
use tenure_core::drift::{Declarer, ObjectReport, Verdict};
use tenure_core::health::{Health, can_be_unhealthy};
use tenure_core::ownership::Object;
use tenure_core::{ApiVersion, Gap, ObjectRef};

use crate::listing::read_as;
use crate::status::status_of;

/// Bounds the copies that one question holds.
const MOST_AT_ONCE: usize = 2000;

#[derive(Default)]
pub struct Healths {
    /// Kinds that are healthy by existing are left out.
    pub by_object: HashMap<ObjectRef, Arc<Health>>,
    pub gaps: BTreeSet<Gap>,
    /// The declared object above each descendant. One that has been deleted can no longer tell.
    roots: HashMap<ObjectRef, ObjectRef>,
}

impl Healths {
    pub fn new(source: &dyn Source, judged: &[ObjectReport]) -> Self {
        let mut healths = Self::default();
        healths.assess(source, judged.iter());
        healths
    }

    /// Whether any was asked again.
    pub fn update<'o>(
        &mut self,
        source: &dyn Source,
        judged: &[ObjectReport],
        changed: impl Iterator<Item = &'o ObjectRef>,
    ) -> bool {
        let mut affected = self.with_ancestors(source, changed);
        if affected.is_empty() {
            return false;
        }
        // A member has no reference to its manager, which may be a member in turn.
        loop {
            let managers =
                judged.iter().filter(|report| affected.contains(&report.object)).filter_map(|report| {
                    match &report.declared_by {
                        Declarer::Object(manager) if !affected.contains(&**manager) => {
                            Some(ObjectRef::clone(manager))
                        }
                        _ => None,
                    }
                });
            match Vec::from_iter(managers) {
                managers if managers.is_empty() => break,
                managers => affected.extend(managers),
            }
        }
        let before = self.by_object.len();
        self.by_object.retain(|object, _| !affected.contains(object));
        self.roots.retain(|_, root| !affected.contains(root));
        let is_any_dropped = self.by_object.len() < before;
        self.assess(source, judged.iter().filter(|report| affected.contains(&report.object)))
            || is_any_dropped
    }

    fn with_ancestors<'o>(
        &self,
        source: &dyn Source,
        changed: impl Iterator<Item = &'o ObjectRef>,
    ) -> HashSet<ObjectRef> {
        let mut climbing: Vec<ObjectRef> =
            changed.filter(|object| has_health(source, object)).cloned().collect();
        let mut affected = HashSet::new();
        while let Some(object) = climbing.pop() {
            if affected.insert(object.clone()) {
                climbing.extend(self.roots.get(&object).cloned());
                climbing.extend(owners(source, &object));
            }
        }
        affected
    }

    fn assess<'r>(&mut self, source: &dyn Source, reports: impl Iterator<Item = &'r ObjectReport>) -> bool {
        let mut by_namespace = BTreeMap::<&str, Vec<ObjectRef>>::new();
        for report in
            reports.filter(|report| report.verdict != Verdict::Missing && has_health(source, &report.object))
        {
            by_namespace.entry(&report.object.namespace).or_default().push(report.object.clone());
        }
        for subjects in by_namespace.values().flat_map(|subjects| subjects.chunks(MOST_AT_ONCE)) {
            let report = status_of(source, subjects.to_vec());
            self.gaps.extend(report.coverage.gaps);
            for entry in report.objects {
                match entry.child {
                    Some(child) => self.roots.extend(child.of.map(|root| (entry.subject.object, root))),
                    None => drop(self.by_object.insert(entry.subject.object, Arc::new(entry.health))),
                }
            }
        }
        !by_namespace.is_empty()
    }
}

fn has_health(source: &dyn Source, object: &ObjectRef) -> bool {
    source.discovery().preferred(&object.group_kind()).present().is_some_and(can_be_unhealthy)
}

fn owners(source: &dyn Source, object: &ObjectRef) -> Vec<ObjectRef> {
    let read = read_as(source, object, Form::Metadata).present();
    let Some(read) = read.and_then(|json| Object::from_json(&object.group_kind(), json.get()).ok()) else {
        return Vec::new();
    };
    let owners = read.references().iter().filter_map(|reference| {
        let owner = ObjectRef::new(
            ApiVersion::parse(&reference.api_version)?.group,
            &reference.kind,
            "",
            &reference.name,
        );
        let resource = source.discovery().preferred(&owner.group_kind()).present()?;
        Some(ObjectRef { namespace: resource.scope(&object.namespace).into(), ..owner })
    });
    owners.collect()
}
