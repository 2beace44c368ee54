//! Reads the drift guard's records.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use tenure_cluster::{ClusterReader, Form, List, list_all};
use tenure_core::drift::{self, EditRecord, ObjectDiff, Verdict};
use tenure_core::{Gap, GroupKind, Lookup, Namespaces};

/// A custom resource of the guard's.
#[derive(Deserialize)]
pub struct Stored<Spec> {
    pub metadata: Metadata,
    pub spec: Spec,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Metadata {
    #[serde(default)]
    pub namespace: String,
    pub name: String,
    pub uid: String,
    pub creation_timestamp: jiff::Timestamp,
}

/// All objects of a kind that can be read as a `T`, which is none if the kind is not served.
pub fn read_each<T: DeserializeOwned>(
    reader: &dyn ClusterReader,
    kind: &GroupKind,
    form: Form,
) -> Result<Vec<T>, Gap> {
    let resource = match reader.discovery().preferred(kind) {
        Lookup::Present(resource) => resource,
        Lookup::Absent => return Ok(Vec::new()),
        Lookup::Unavailable(gap) => return Err(gap),
    };
    let mut all = Vec::new();
    list_all(reader, &List::new(resource, Namespaces::All, form), &mut |items| {
        all.extend(items.iter().filter_map(|item| serde_json::from_str(item.json.get()).ok()))
    })?;
    Ok(all)
}

/// Names the users whom the guard saw making these edits.
pub(crate) fn add_users(reader: &dyn ClusterReader, diffs: &mut [ObjectDiff]) -> Result<(), Gap> {
    if diffs.iter().any(|diff| matches!(diff.verdict, Verdict::Drifted | Verdict::Missing)) {
        let records = read_each::<Stored<EditRecord>>(reader, &EditRecord::kind(), Form::Whole)?;
        drift::add_users(diffs, records.into_iter().map(|record| record.spec).collect());
    }
    Ok(())
}
