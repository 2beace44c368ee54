//! Keeps the health of each declared object, and assesses it again only when the object, a dependent or a member
//! changes.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use tenure_cluster::{ClusterReader, Form, at_once};
use tenure_core::drift::{ObjectDiff, Verdict};
use tenure_core::health::Health;
use tenure_core::ownership::Object;
use tenure_core::rules::Rules;
use tenure_core::{ApiVersion, Gap, ObjectRef};

use crate::reads::read_as;
use crate::status::status_of;

/// The size of a batch, and the number of batches at once. Together they limit how many objects are copied into memory.
const MOST_AT_ONCE: usize = 2000;
const MOST_BATCHES: usize = 4;

#[derive(Default)]
pub struct Healths {
    /// Leaves out the kinds that cannot be unhealthy, such as ConfigMaps.
    pub by_object: HashMap<ObjectRef, Arc<Health>>,
    /// For each object, the gaps of the batch in which its health was assessed.
    gaps_by_object: HashMap<ObjectRef, Arc<[Gap]>>,
    /// For each descendant, member or target of a reference, the declared objects whose health depends on it. This is stored because a deleted
    /// object's references can no longer be read.
    roots: HashMap<ObjectRef, Vec<ObjectRef>>,
    rules: Rules,
}

impl Healths {
    /// `declared` should include the objects whose declaration could not be read, since health needs none.
    pub fn new<'d>(
        reader: &dyn ClusterReader,
        rules: &Rules,
        declared: impl Iterator<Item = &'d ObjectDiff>,
    ) -> Self {
        let mut healths = Self { rules: rules.clone(), ..Self::default() };
        healths.assess(reader, declared);
        healths
    }

    pub fn gaps(&self) -> BTreeSet<Gap> {
        let distinct: BTreeSet<&Gap> = self.gaps_by_object.values().flat_map(|gaps| gaps.iter()).collect();
        distinct.into_iter().cloned().collect()
    }

    /// Assesses again the objects that these changes affect. Returns whether any health was assessed again or dropped.
    pub fn update<'d, 'o>(
        &mut self,
        reader: &dyn ClusterReader,
        declared: impl Iterator<Item = &'d ObjectDiff>,
        changed: impl Iterator<Item = &'o ObjectRef>,
    ) -> bool {
        let affected = self.with_ancestors(reader, changed);
        if affected.is_empty() {
            return false;
        }
        let before = self.by_object.len();
        self.by_object.retain(|object, _| !affected.contains(object));
        self.gaps_by_object.retain(|object, _| !affected.contains(object));
        self.roots.retain(|_, roots| {
            roots.retain(|root| !affected.contains(root));
            !roots.is_empty()
        });
        let is_any_dropped = self.by_object.len() < before;
        self.assess(reader, declared.filter(|diff| affected.contains(&diff.object))) || is_any_dropped
    }

    /// Records that the health of `root` depends on `below`. Nearly every object has just one root, and a `Vec`'s usual
    /// spare capacity would be most of this map's memory.
    fn link(&mut self, below: ObjectRef, root: ObjectRef) {
        let roots = self.roots.entry(below).or_insert_with(|| Vec::with_capacity(1));
        if !roots.contains(&root) {
            roots.push(root);
        }
    }

    fn with_ancestors<'o>(
        &self,
        reader: &dyn ClusterReader,
        changed: impl Iterator<Item = &'o ObjectRef>,
    ) -> HashSet<ObjectRef> {
        let with_its_kind =
            |object: &ObjectRef| [object.clone(), ObjectRef { name: String::new(), ..object.clone() }];
        let mut climbing: Vec<ObjectRef> = changed
            .flat_map(with_its_kind)
            .filter(|object| {
                self.roots.contains_key(object) || !object.name.is_empty() && self.has_health(reader, object)
            })
            .collect();
        let mut affected = HashSet::new();
        while let Some(object) = climbing.pop() {
            if affected.insert(object.clone()) {
                climbing.extend(self.roots.get(&object).into_iter().flatten().cloned());
                climbing
                    .extend((!object.name.is_empty()).then(|| owners(reader, &object)).into_iter().flatten());
            }
        }
        affected
    }

    fn assess<'r>(
        &mut self,
        reader: &dyn ClusterReader,
        diffs: impl Iterator<Item = &'r ObjectDiff>,
    ) -> bool {
        let mut by_namespace = BTreeMap::<&str, Vec<ObjectRef>>::new();
        for diff in
            diffs.filter(|diff| diff.verdict != Verdict::Missing && self.has_health(reader, &diff.object))
        {
            by_namespace.entry(&diff.object.namespace).or_default().push(diff.object.clone());
        }
        let batches: Vec<&[ObjectRef]> =
            by_namespace.values().flat_map(|objects| objects.chunks(MOST_AT_ONCE)).collect();
        let cores = std::thread::available_parallelism().map_or(1, usize::from).min(MOST_BATCHES);
        let rules = self.rules.clone();
        // Events are not watched, so a cause that came from one would never be brought up to date.
        for report in batches.chunks(cores).flat_map(|batches| {
            at_once(batches, |objects| status_of(reader, &rules, objects.to_vec(), false))
        }) {
            let asked: Vec<_> = report.asked().map(|entry| entry.subject.object.clone()).collect();
            self.gaps_by_object.extend(
                asked
                    .into_iter()
                    .filter(|_| !report.coverage.gaps.is_empty())
                    .zip(std::iter::repeat(Arc::from(report.coverage.gaps.clone()))),
            );
            let roots: HashMap<&ObjectRef, &ObjectRef> = report
                .objects
                .iter()
                .filter_map(|it| Some((&it.subject.object, it.child.as_ref()?.of.as_ref()?)))
                .collect();
            for (target, user) in &report.dependencies {
                self.link(target.clone(), roots.get(user).copied().unwrap_or(user).clone());
            }
            for entry in report.objects {
                match entry.child {
                    Some(child) => {
                        child.of.into_iter().for_each(|root| self.link(entry.subject.object.clone(), root))
                    }
                    None => drop(self.by_object.insert(entry.subject.object, Arc::new(entry.health))),
                }
            }
        }
        // Link each manager to the members that it lists, since a member has no reference to its manager and may not
        // exist yet.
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

    fn has_health(&self, reader: &dyn ClusterReader, object: &ObjectRef) -> bool {
        reader
            .discovery()
            .preferred(&object.group_kind())
            .present()
            .is_some_and(|it| self.rules.can_be_unhealthy(it))
    }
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
