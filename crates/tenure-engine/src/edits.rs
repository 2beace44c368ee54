//! Reads the drift guard's custom resources, and adds the users in its `EditRecord`s to a comparison.

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tenure_cluster::{ClusterReader, Form, List, list_all};
use tenure_core::drift::{self, EditRecord, ObjectDiff, Verdict};
use tenure_core::metadata::Metadata;
use tenure_core::{Gap, GroupKind, Lookup, Namespaces, ObjectRef};

/// An `EditRecord` or a `BreakGlass` as the cluster stores it.
pub struct Stored<Spec> {
    pub id: ObjectRef,
    pub uid: String,
    pub created: Timestamp,
    pub spec: Spec,
}

impl<Spec: DeserializeOwned> Stored<Spec> {
    fn parse(kind: &GroupKind, json: &str) -> Option<Self> {
        #[derive(Deserialize)]
        struct Object<'j, Spec> {
            #[serde(borrow)]
            metadata: Metadata<'j>,
            spec: Spec,
        }
        let Object { metadata, spec } = serde_json::from_str(json).ok()?;
        Some(Self {
            id: metadata.id(kind)?,
            uid: metadata.uid().to_owned(),
            created: metadata.created()?,
            spec,
        })
    }

    /// Every object of the kind whose `spec` can be read.
    pub fn list(reader: &dyn ClusterReader, kind: &GroupKind) -> Result<Vec<Self>, Gap> {
        let mut all = Vec::new();
        for_each_object(reader, kind, Form::Whole, |json| all.extend(Self::parse(kind, json)))?;
        Ok(all)
    }
}

/// Calls `visit` with the JSON of each object of a kind, in all namespaces. A kind that is not served has no objects.
pub fn for_each_object(
    reader: &dyn ClusterReader,
    kind: &GroupKind,
    form: Form,
    mut visit: impl FnMut(&str),
) -> Result<(), Gap> {
    let resource = match reader.discovery().preferred(kind) {
        Lookup::Present(resource) => resource,
        Lookup::Absent => return Ok(()),
        Lookup::Unavailable(gap) => return Err(gap),
    };
    list_all(reader, &List::new(resource, Namespaces::All, form), &mut |items| {
        items.iter().for_each(|item| visit(item.json.get()))
    })
}

/// Names the users whom the guard saw making these edits.
pub(crate) fn add_users(reader: &dyn ClusterReader, diffs: &mut [ObjectDiff]) -> Result<(), Gap> {
    if diffs.iter().any(|diff| matches!(diff.verdict, Verdict::Drifted | Verdict::Missing)) {
        let records = Stored::list(reader, &EditRecord::kind())?;
        drift::add_users(diffs, records.into_iter().map(|record| record.spec).collect());
    }
    Ok(())
}
