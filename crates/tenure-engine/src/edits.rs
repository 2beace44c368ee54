//! Reads the drift guard's records.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use tenure_cluster::{Form, List, Source, list_all};
use tenure_core::drift::{self, EditRecord, ObjectReport, Verdict};
use tenure_core::{Gap, GroupKind, Lookup};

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
    source: &dyn Source,
    kind: &GroupKind,
    form: Form,
) -> Result<Vec<T>, Gap> {
    let resource = match source.discovery().preferred(kind) {
        Lookup::Present(resource) => resource,
        Lookup::Absent => return Ok(Vec::new()),
        Lookup::Unavailable(gap) => return Err(gap),
    };
    let mut all = Vec::new();
    list_all(source, &List::new(resource, "", form), &mut |items| {
        all.extend(items.iter().filter_map(|item| serde_json::from_str(item.json.get()).ok()))
    })?;
    Ok(all)
}

/// Records only add a name to a finding, so being unable to read them is no gap.
pub(crate) fn attribute(source: &dyn Source, reports: &mut [ObjectReport]) {
    if reports.iter().any(|report| matches!(report.verdict, Verdict::Drifted | Verdict::Missing))
        && let Ok(records) = read_each::<Stored<EditRecord>>(source, &EditRecord::kind(), Form::Whole)
    {
        drift::attribute(reports, records.into_iter().map(|record| record.spec).collect());
    }
}
