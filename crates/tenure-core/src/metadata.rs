//! The `metadata` of a Kubernetes object, read without parsing the rest.
//!
//! Most questions need only a label or a uid, and a whole parsed object is many times larger than its text. So this
//! borrows from the JSON, and decodes a label, a list or the managed fields only when asked.

use std::borrow::Cow;
use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::{GroupKind, ObjectRef};

/// Every part may be absent or null, as it may in a manifest.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Metadata<'j> {
    #[serde(borrow)]
    name: Option<Text<'j>>,
    generate_name: Option<Text<'j>>,
    namespace: Option<Text<'j>>,
    uid: Option<Text<'j>>,
    resource_version: Option<Text<'j>>,
    creation_timestamp: Option<&'j RawValue>,
    deletion_timestamp: Option<&'j RawValue>,
    labels: Option<Entries<'j>>,
    annotations: Option<Entries<'j>>,
    finalizers: Option<&'j RawValue>,
    owner_references: Option<&'j RawValue>,
    managed_fields: Option<&'j RawValue>,
}

/// A string that is borrowed unless it has escapes.
#[derive(Deserialize, PartialEq, Eq, PartialOrd, Ord)]
struct Text<'j>(#[serde(borrow)] Cow<'j, str>);

impl std::borrow::Borrow<str> for Text<'_> {
    fn borrow(&self) -> &str {
        &self.0
    }
}

type Entries<'j> = BTreeMap<Text<'j>, &'j RawValue>;

impl<'j> Metadata<'j> {
    /// Reads the metadata of a whole object, or of a `PartialObjectMetadata`.
    pub fn of(object: &'j str) -> serde_json::Result<Self> {
        #[derive(Deserialize)]
        struct Object<'j> {
            #[serde(borrow)]
            metadata: Metadata<'j>,
        }
        serde_json::from_str(object).map(|Object { metadata }| metadata)
    }

    /// The object's identity, if it has a name.
    pub fn id(&self, kind: &GroupKind) -> Option<ObjectRef> {
        Some(ObjectRef::new(&kind.group, &kind.kind, self.namespace(), &*self.name.as_ref()?.0))
    }

    pub fn name(&self) -> &str {
        text(&self.name)
    }

    pub(crate) fn has_generated_name(&self) -> bool {
        !text(&self.generate_name).is_empty()
    }

    /// Empty for a cluster-scoped object.
    pub fn namespace(&self) -> &str {
        text(&self.namespace)
    }

    pub fn uid(&self) -> &str {
        text(&self.uid)
    }

    pub fn resource_version(&self) -> &str {
        text(&self.resource_version)
    }

    pub fn created(&self) -> Option<Timestamp> {
        serde_json::from_str(self.creation_timestamp?.get()).ok()
    }

    /// Whether the object has been deleted, and is waiting for its finalizers.
    pub fn is_terminating(&self) -> bool {
        self.deletion_timestamp.is_some()
    }

    pub fn label(&self, key: &str) -> Option<Cow<'j, str>> {
        decode(self.labels.as_ref()?.get(key)?)
    }

    pub fn labels(&self) -> BTreeMap<&str, Cow<'j, str>> {
        self.labels.iter().flatten().filter_map(|(key, value)| Some((&*key.0, decode(value)?))).collect()
    }

    pub fn annotation(&self, key: &str) -> Option<Cow<'j, str>> {
        decode(self.annotations.as_ref()?.get(key)?)
    }

    pub fn has_annotation(&self, key: &str) -> bool {
        self.annotations.as_ref().is_some_and(|annotations| annotations.contains_key(key))
    }

    pub fn finalizers(&self) -> serde_json::Result<Vec<String>> {
        list(self.finalizers)
    }

    /// The owner references. `T` needs only the fields that the caller uses.
    pub fn owner_references<T: Deserialize<'j>>(&self) -> serde_json::Result<Vec<T>> {
        list(self.owner_references)
    }

    /// Whether one of its owner references is a controller's.
    pub fn has_controller(&self) -> bool {
        #[derive(Deserialize)]
        struct Reference {
            controller: Option<bool>,
        }
        self.owner_references::<Reference>().is_ok_and(|all| all.iter().any(|it| it.controller == Some(true)))
    }

    /// The entries of `managedFields`, with their paths left as text. Empty if they are malformed.
    pub(crate) fn writes(&self) -> Vec<crate::managed_fields::Entry<Option<&'j RawValue>>> {
        self.managed_fields().unwrap_or_default()
    }

    /// With `F` as [`crate::managed_fields::FieldSet`], each entry can say which paths it owns. A `&RawValue` is far
    /// cheaper, for a caller that needs only names and times.
    pub fn managed_fields<F>(&self) -> serde_json::Result<Vec<crate::managed_fields::Entry<F>>>
    where
        F: Deserialize<'j> + Default,
    {
        list(self.managed_fields)
    }
}

fn text<'t>(text: &'t Option<Text<'_>>) -> &'t str {
    text.as_ref().map_or("", |text| &text.0)
}

/// The server reads a null label or annotation as empty text.
fn decode(value: &RawValue) -> Option<Cow<'_, str>> {
    let text: Option<Text<'_>> = serde_json::from_str(value.get()).ok()?;
    Some(text.map(|text| text.0).unwrap_or_default())
}

fn list<'j, T: Deserialize<'j>>(list: Option<&'j RawValue>) -> serde_json::Result<Vec<T>> {
    list.map_or(Ok(Vec::new()), |list| serde_json::from_str(list.get()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nulls_and_escapes_read_as_the_server_reads_them() {
        let json = r#"{"metadata": {"name": "a", "uid": null, "annotations": null, "labels": {"x\u002fy": "\"", "none": null}}}"#;
        let metadata = Metadata::of(json).unwrap();
        assert_eq!((metadata.name(), metadata.uid(), metadata.annotation("x")), ("a", "", None));
        assert_eq!(metadata.labels(), BTreeMap::from([("none", "".into()), ("x/y", "\"".into())]));
    }
}
