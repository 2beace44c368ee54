//! The health of each declared object, asked again only when it or something below it has changed.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use tenure_cluster::{ClusterReader, Form, at_once};
use tenure_core::drift::{ObjectDiff, Verdict};
use tenure_core::health::{Health, can_be_unhealthy};
use tenure_core::ownership::Object;
use tenure_core::{ApiVersion, Gap, ObjectRef};

use crate::reads::read_as;
use crate::status::status_of;

/// These bound the copies that are held at one time.
const MOST_AT_ONCE: usize = 2000;
const MOST_BATCHES: usize = 4;

#[derive(Default)]
pub struct Healths {
    /// Kinds that are healthy by existing are left out.
    pub by_object: HashMap<ObjectRef, Arc<Health>>,
    /// The gaps of the question that gave each its health.
    gaps_by_object: HashMap<ObjectRef, Arc<[Gap]>>,
    /// The declared objects above each descendant and member. One that is absent cannot tell.
    above: HashMap<ObjectRef, Vec<ObjectRef>>,
}

impl Healths {
    pub fn new(reader: &dyn ClusterReader, judged: &[ObjectDiff]) -> Self {
        let mut healths = Self::default();
        healths.assess(reader, judged.iter());
        healths
    }

    pub fn gaps(&self) -> BTreeSet<Gap> {
        let distinct: BTreeSet<&Gap> = self.gaps_by_object.values().flat_map(|gaps| gaps.iter()).collect();
        distinct.into_iter().cloned().collect()
    }

    /// Whether any was asked again.
    pub fn update<'o>(
        &mut self,
        reader: &dyn ClusterReader,
        judged: &[ObjectDiff],
        changed: impl Iterator<Item = &'o ObjectRef>,
    ) -> bool {
        let affected = self.with_ancestors(reader, changed);
        if affected.is_empty() {
            return false;
        }
        let before = self.by_object.len();
        self.by_object.retain(|object, _| !affected.contains(object));
        self.gaps_by_object.retain(|object, _| !affected.contains(object));
        self.above.retain(|_, above| {
            above.retain(|root| !affected.contains(root));
            !above.is_empty()
        });
        let is_any_dropped = self.by_object.len() < before;
        self.assess(reader, judged.iter().filter(|report| affected.contains(&report.object)))
            || is_any_dropped
    }

    /// Nearly every object has one above it, and room for more would be most of this map.
    fn link(&mut self, below: ObjectRef, root: ObjectRef) {
        let above = self.above.entry(below).or_insert_with(|| Vec::with_capacity(1));
        if !above.contains(&root) {
            above.push(root);
        }
    }

    fn with_ancestors<'o>(
        &self,
        reader: &dyn ClusterReader,
        changed: impl Iterator<Item = &'o ObjectRef>,
    ) -> HashSet<ObjectRef> {
        let mut climbing: Vec<ObjectRef> = changed
            .filter(|object| self.above.contains_key(object) || has_health(reader, object))
            .cloned()
            .collect();
        let mut affected = HashSet::new();
        while let Some(object) = climbing.pop() {
            if affected.insert(object.clone()) {
                climbing.extend(self.above.get(&object).into_iter().flatten().cloned());
                climbing.extend(owners(reader, &object));
            }
        }
        affected
    }

    fn assess<'r>(
        &mut self,
        reader: &dyn ClusterReader,
        reports: impl Iterator<Item = &'r ObjectDiff>,
    ) -> bool {
        let mut by_namespace = BTreeMap::<&str, Vec<ObjectRef>>::new();
        for report in
            reports.filter(|report| report.verdict != Verdict::Missing && has_health(reader, &report.object))
        {
            by_namespace.entry(&report.object.namespace).or_default().push(report.object.clone());
        }
        let batches: Vec<&[ObjectRef]> =
            by_namespace.values().flat_map(|subjects| subjects.chunks(MOST_AT_ONCE)).collect();
        let cores = std::thread::available_parallelism().map_or(1, usize::from).min(MOST_BATCHES);
        for report in batches
            .chunks(cores)
            .flat_map(|batches| at_once(batches, |subjects| status_of(reader, subjects.to_vec())))
        {
            let asked: Vec<_> = report.asked().map(|entry| entry.subject.object.clone()).collect();
            self.gaps_by_object.extend(
                asked
                    .into_iter()
                    .filter(|_| !report.coverage.gaps.is_empty())
                    .zip(std::iter::repeat(Arc::from(report.coverage.gaps.clone()))),
            );
            for entry in report.objects {
                match entry.child {
                    Some(child) => {
                        child.of.into_iter().for_each(|root| self.link(entry.subject.object.clone(), root))
                    }
                    None => drop(self.by_object.insert(entry.subject.object, Arc::new(entry.health))),
                }
            }
        }
        // A member has no reference to its manager, and may not exist yet.
        let (managers, kinds) = (tenure_core::deployers::inventory_kinds(), reader.discovery().kinds());
        for manager in
            by_namespace.values().flatten().filter(|object| managers.contains(&object.group_kind()))
        {
            for member in
                read(reader, manager, Form::Whole).into_iter().flat_map(|manager| manager.listed(&kinds))
            {
                self.link(member, manager.clone());
            }
        }
        !by_namespace.is_empty()
    }
}

fn has_health(reader: &dyn ClusterReader, object: &ObjectRef) -> bool {
    reader.discovery().preferred(&object.group_kind()).present().is_some_and(can_be_unhealthy)
}

fn read(reader: &dyn ClusterReader, object: &ObjectRef, form: Form) -> Option<Object> {
    Object::from_json(&object.group_kind(), read_as(reader, object, form).present()?.get()).ok()
}

fn owners(reader: &dyn ClusterReader, object: &ObjectRef) -> Vec<ObjectRef> {
    let Some(read) = read(reader, object, Form::Metadata) else { return Vec::new() };
    let owners = read.references().iter().filter_map(|reference| {
        let owner = ObjectRef::new(
            ApiVersion::parse(&reference.api_version)?.group,
            &reference.kind,
            "",
            &reference.name,
        );
        let resource = reader.discovery().preferred(&owner.group_kind()).present()?;
        Some(ObjectRef { namespace: resource.scope(&object.namespace).into(), ..owner })
    });
    owners.collect()
}
