//! Finds the declaration that a write is judged against.

use std::collections::{HashMap, HashSet};

use serde_json::value::RawValue;

use crate::declaration::{Basis, Declaration, Declarer};
use crate::deployers::{self, helm};
use crate::drift::{Classes, DeployedObject, ObjectDiff, Verdict};
use crate::metadata::Metadata;
use crate::{ApiVersion, Gap, ObjectRef};

/// What the latest `scan` or `diff` found declared.
#[derive(Default)]
pub struct DeclarationIndex {
    /// Whether an object's own last-applied annotation and managed fields declare it. They do for `scan`, and they do
    /// not when the guard compares with sources.
    pub trusts_live_objects: bool,
    pub by_object: HashMap<ObjectRef, Declaration>,
    pub unobserved: Unobserved,
}

impl DeclarationIndex {
    /// `old` is the stored object from the request. Whatever the object says of itself is read from there and not from
    /// the index, which may lag behind. `None` if the object is not declared, or if its declaration cannot be read.
    pub fn find(
        &self,
        object: &ObjectRef,
        api: &ApiVersion,
        old: Option<&RawValue>,
        classes: &Classes,
    ) -> Option<Declaration> {
        let indexed = self.by_object.get(object);
        if indexed.is_some_and(Declaration::has_values) || !self.trusts_live_objects {
            return indexed.cloned();
        }
        let is_unread = indexed.is_some_and(|declaration| declaration.gap.is_some());
        let old = old.filter(|old| !is_unread && !self.unobserved.hides(object, old))?;
        let deployer =
            indexed.map(|declaration| &declaration.by).filter(|by| matches!(by, Declarer::Object(_)));
        let mut declaration = Declaration::on_record(object, api, old, deployer, classes)?;
        declaration.ignore_rules = indexed.map(|it| it.ignore_rules.clone()).unwrap_or_default();
        Some(declaration)
    }
}

/// The declarations that could not be read.
///
/// An object that Helm has adopted keeps its last-applied annotation, with values that are no longer declared. While
/// Helm's release record is unreadable, falling back to that annotation would deny a write that restores Helm's values.
#[derive(Default)]
pub struct Unobserved {
    /// Objects and Helm releases.
    objects: HashSet<ObjectRef>,
    /// Where Helm's release records could not be listed.
    storage_gaps: Vec<Gap>,
}

impl Unobserved {
    pub fn new(diffs: &[ObjectDiff], gaps: &[Gap]) -> Self {
        let unobserved = diffs.iter().filter(|diff| diff.verdict == Verdict::Unobserved);
        let is_storage = |gap: &&Gap| helm::storage_kinds().iter().any(|kind| kind.is(&gap.group, &gap.kind));
        Self {
            objects: unobserved.map(|diff| diff.object.clone()).collect(),
            storage_gaps: gaps.iter().filter(is_storage).cloned().collect(),
        }
    }

    /// The stored object's own Helm annotations count too, since the scan may not have seen the object. That is so for
    /// every Secret while Secrets cannot be listed.
    fn hides(&self, object: &ObjectRef, stored: &RawValue) -> bool {
        let is_unreadable = |release: &ObjectRef| {
            self.objects.contains(release)
                || self.storage_gaps.iter().any(|gap| gap.namespaces().holds(release))
        };
        let claims_unreadable_release = |metadata: Metadata<'_>| {
            let claims = deployers::claims(object, &metadata);
            claims.iter().any(|claim| claim.is_plain_helm() && is_unreadable(&claim.manager))
        };
        self.objects.contains(object) || Metadata::of(stored.get()).is_ok_and(claims_unreadable_release)
    }
}

impl Declaration {
    /// The declaration that a stored object's own last-applied annotation or managed fields amount to. `listed_by` is
    /// the Flux or Argo CD object that lists it, if there is one.
    pub fn on_record(
        object: &ObjectRef,
        api: &ApiVersion,
        stored: &RawValue,
        listed_by: Option<&Declarer>,
        classes: &Classes,
    ) -> Option<Self> {
        let applied =
            DeployedObject::of(object, stored, classes).ok().flatten().and_then(|deployed| deployed.applied);
        let by = listed_by
            .cloned()
            .or_else(|| Some(Declarer::FieldManager(applied.as_ref()?.manager.as_str().into())))?;
        Some(match applied.and_then(|applied| applied.api) {
            Some(sent) => Self::without_manifest(sent, by, Basis::LastApplied, false),
            None => Self::without_manifest(api.clone(), by, Basis::Writers, false),
        })
    }

    /// Whether it has a manifest. Otherwise all that is known of the declared values is on the live object.
    pub fn has_values(&self) -> bool {
        self.manifest().is_some()
    }
}
