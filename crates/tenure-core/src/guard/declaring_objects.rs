//! The objects that say what is declared: Helm's release records, Flux and Argo CD objects, and an ApplySet's parent.
//!
//! Whoever changes or deletes such an object changes what counts as declared, so the guard objects to that as well.

use std::collections::{HashMap, HashSet};

use serde_json::value::RawValue;

use crate::ObjectRef;
use crate::declaration::Declarer;
use crate::deployers::helm::{self, ReleaseReport, Revision};
use crate::drift::ObjectDiff;

#[derive(Default)]
pub struct DeclaringObjects {
    /// Each object, with the deployer whose declarations it holds.
    deployer_of: HashMap<ObjectRef, Declarer>,
    /// The Helm releases that have a deployed revision.
    deployed_releases: HashSet<ObjectRef>,
}

impl DeclaringObjects {
    /// `declarers` are those of all declared objects.
    pub fn new<'d>(
        releases: &[ReleaseReport],
        declarers: impl Iterator<Item = &'d Declarer>,
        set_parent: Option<&ObjectRef>,
    ) -> Self {
        let mut all = Self::default();
        for release in releases {
            all.deployer_of.insert(release.record.clone(), Declarer::from(&release.release));
            if release.healthy || release.compared_revision != release.revision {
                all.deployed_releases.insert(release.release.clone());
            }
        }
        for by in declarers {
            if let Declarer::Object(deployer) = by
                && !helm::is_release(deployer)
                && !all.deployer_of.contains_key(&**deployer)
            {
                all.deployer_of.insert(ObjectRef::clone(deployer), by.clone());
            }
        }
        all.deployer_of.extend(set_parent.map(|parent| (parent.clone(), Declarer::from(parent))));
        all
    }

    pub fn iter(&self) -> impl Iterator<Item = &ObjectRef> {
        self.deployer_of.keys()
    }

    /// The write as drift, if it deletes a declaring object, adds a revision to a deployed Helm release (as
    /// `helm upgrade` does), or rewrites the deployed revision. `old` is `None` for a create, and `new` for a delete.
    pub fn judge(
        &self,
        object: &ObjectRef,
        old: Option<&RawValue>,
        new: Option<&RawValue>,
    ) -> Option<ObjectDiff> {
        let by = match (old, new) {
            (Some(_), None) => self.deployer_of.get(object).cloned(),
            (None, Some(new)) if helm::is_record(object) => {
                let release = Revision::from_metadata(&object.group_kind(), new)?.release_ref();
                self.deployed_releases.get(&release).map(Declarer::from)
            }
            (Some(old), Some(new)) if helm::is_record(object) => {
                let is_rewritten = helm::rewrites_deployed(&object.group_kind(), old, new);
                self.deployer_of.get(object).filter(|_| is_rewritten).cloned()
            }
            _ => None,
        }?;
        Some(ObjectDiff::of_record(object.clone(), by, new.is_none()))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use serde_json::value::to_raw_value;

    use super::*;
    use crate::deployers::helm::Release;
    use crate::{Gap, GroupKind};

    fn id(revision: u8) -> ObjectRef {
        ObjectRef::new("", "Secret", "shop", format!("sh.helm.release.v1.web.v{revision}"))
    }

    fn record(revision: u8, status: &str) -> Box<RawValue> {
        let labels = json!({"name": "web", "version": revision.to_string(), "status": status});
        to_raw_value(&json!({"metadata": {"name": id(revision).name, "namespace": "shop", "labels": labels}}))
            .unwrap()
    }

    /// Whether the guard objects to a write that takes a revision from one status to another, while the only stored
    /// revision is the first.
    fn objects(first_status: &str, revision: u8, [old, new]: [Option<&str>; 2]) -> bool {
        let first = Revision::from_metadata(&GroupKind::new("", "Secret"), &record(1, first_status)).unwrap();
        let release = Release::new(&helm::histories(vec![first])[0], Err(Gap::malformed(&id(1))), None);
        let [old, new] = [old, new].map(|status| status.map(|status| record(revision, status)));
        let declaring = DeclaringObjects::new(&[release.report], std::iter::empty(), None);
        declaring.judge(&id(revision), old.as_deref(), new.as_deref()).is_some()
    }

    #[test]
    fn a_deployed_release_may_not_be_upgraded_rewritten_or_deleted() {
        assert!(objects("deployed", 2, [None, Some("pending-upgrade")]));
        assert!(objects("deployed", 1, [Some("deployed"), Some("superseded")]));
        assert!(objects("deployed", 1, [Some("deployed"), None]));
        assert!(!objects("deployed", 1, [Some("deployed"), Some("deployed")]));
    }

    #[test]
    fn a_first_install_may_finish_or_be_tried_again() {
        assert!(!objects("pending-install", 1, [Some("pending-install"), Some("deployed")]));
        assert!(!objects("failed", 2, [None, Some("pending-upgrade")]));
    }

    #[test]
    fn a_kustomization_or_a_sets_parent_may_change_but_not_be_deleted() {
        let kustomization = ObjectRef::new("kustomize.toolkit.fluxcd.io", "Kustomization", "shop", "web");
        let parent = ObjectRef::new("", "ConfigMap", "shop", "set");
        let declaring = DeclaringObjects::new(&[], [Declarer::from(&kustomization)].iter(), Some(&parent));
        let json = to_raw_value(&json!({})).unwrap();
        for object in [&kustomization, &parent] {
            assert!(declaring.judge(object, Some(&json), None).is_some());
            assert!(declaring.judge(object, Some(&json), Some(&json)).is_none());
        }
    }
}
