//! Reads the drift guard's records.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use tenure_cluster::{Form, List, Source, list_all};
use tenure_core::GroupKind;
use tenure_core::drift::{self, EditRecord, ObjectReport, Verdict};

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

/// All objects of a kind that can be read as a `T`. None if the kind is not served or may not be listed.
pub fn read_each<T: DeserializeOwned>(source: &dyn Source, kind: &GroupKind, form: Form) -> Vec<T> {
    let Some(resource) = source.discovery().preferred(kind).present() else { return Vec::new() };
    let (list, mut all) = (List { resource, namespace: "", labels: "", form, limit: 1000 }, Vec::new());
    let listed = list_all(source, &list, &mut |items| {
        all.extend(items.iter().filter_map(|item| serde_json::from_str(item.json.get()).ok()))
    });
    if listed.is_ok() { all } else { Vec::new() }
}

/// Records only add a name to a finding, so being unable to read them is no gap.
pub(crate) fn attribute(source: &dyn Source, reports: &mut [ObjectReport]) {
    if reports.iter().any(|report| matches!(report.verdict, Verdict::Drifted | Verdict::Missing)) {
        let records: Vec<Stored<EditRecord>> = read_each(source, &EditRecord::kind(), Form::Whole);
        drift::attribute(reports, records.into_iter().map(|record| record.spec).collect());
    }
}
