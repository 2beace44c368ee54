//! The revisions of a release, read from the labels of its release records.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde_json::value::RawValue;

use crate::metadata::Metadata;
use crate::{GroupKind, ObjectRef};

#[derive(Clone, Debug, PartialEq)]
pub struct Revision {
    /// The Secret or ConfigMap that holds the revision's release record.
    pub record: ObjectRef,
    release: String,
    pub number: u64,
    pub status: String,
    pub created: Option<Timestamp>,
}

/// Whether a write changes the release record of a revision that is already deployed. Changing a pending
/// revision does not count, since that is how Helm finishes a first install.
pub fn rewrites_deployed(kind: &GroupKind, old: &RawValue, new: &RawValue) -> bool {
    let content = |json: &RawValue| {
        let record: serde_json::Value = serde_json::from_str(json.get()).unwrap_or_default();
        [record["data"].clone(), record["metadata"]["labels"].clone()]
    };
    Revision::from_metadata(kind, old).is_some_and(|old| old.is_deployed()) && content(old) != content(new)
}

impl Revision {
    /// `None` for an object that has Helm's label but is no release record.
    pub fn from_metadata(kind: &GroupKind, json: &RawValue) -> Option<Self> {
        let metadata = Metadata::of(json.get()).ok()?;
        let (record, release) = (metadata.id(kind)?, metadata.label("name")?.into_owned());
        let (number, status) =
            (metadata.label("version")?.parse().ok()?, metadata.label("status")?.into_owned());
        let is_named_as_one = record.name == format!("{}{release}.v{number}", super::RECORD_PREFIX);
        is_named_as_one.then(|| Self { record, release, number, status, created: metadata.created() })
    }

    pub fn release_ref(&self) -> ObjectRef {
        super::release_ref(&self.record.namespace, &self.release)
    }

    pub fn is_deployed(&self) -> bool {
        self.status == "deployed"
    }
}

/// The two revisions of a release that Tenure uses: the newest, and the newest that is deployed.
#[derive(Clone, Debug)]
pub struct History {
    pub release: ObjectRef,
    pub newest: Revision,
    /// The newest revision with the status `deployed`. A failed rollback can leave newer ones in any status.
    pub deployed: Option<Revision>,
}

impl History {
    /// The revision that the cluster is compared with. An unfinished upgrade is applied in part or not at
    /// all, so this is the last deployed revision if there is one.
    pub fn compared(&self) -> &Revision {
        self.deployed.as_ref().unwrap_or(&self.newest)
    }

    /// Whether the release was uninstalled. Its hooks and kept objects may still exist, but nothing declares
    /// them.
    pub fn is_uninstalled(&self) -> bool {
        matches!(self.newest.status.as_str(), "uninstalled" | "uninstalling")
    }
}

/// One history for each release, sorted by namespace and name.
pub fn histories(mut revisions: Vec<Revision>) -> Vec<History> {
    revisions.sort_by_key(|revision| revision.number);
    let mut by_storage: BTreeMap<(ObjectRef, String), History> = BTreeMap::new();
    for revision in revisions {
        let release = revision.release_ref();
        let key = (release.clone(), revision.record.kind.clone());
        let earlier = by_storage.remove(&key).and_then(|history| history.deployed);
        let deployed = revision.is_deployed().then(|| revision.clone()).or(earlier);
        by_storage.insert(key, History { release, newest: revision, deployed });
    }
    // After a change of storage driver, the records that were written last are those in use.
    let mut histories: Vec<History> = by_storage.into_values().collect();
    histories.sort_by(|a, b| a.release.cmp(&b.release).then(b.newest.created.cmp(&a.newest.created)));
    histories.dedup_by(|a, b| a.release == b.release);
    histories
}
