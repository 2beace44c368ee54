//! Reads an object's name and namespace from the start of its JSON, without parsing the rest.

use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::Item;

pub(super) fn identify(json: Box<RawValue>) -> serde_json::Result<Item> {
    let mut found = Found::default();
    let root = Level { found: &mut found, is_metadata: false };
    // Stopping early makes serde report an error. That is safe to ignore, since a `RawValue` is well formed.
    root.deserialize(&mut serde_json::Deserializer::from_str(json.get())).ok();
    let name = found.name.ok_or_else(|| Error::missing_field("name"))?;
    Ok(Item { namespace: found.namespace.unwrap_or_default(), name, json })
}

#[derive(Default)]
struct Found {
    namespace: Option<String>,
    name: Option<String>,
}

/// The object's root, or its metadata.
struct Level<'f> {
    found: &'f mut Found,
    is_metadata: bool,
}

impl<'j> DeserializeSeed<'j> for Level<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'j>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_map(self)
    }
}

#[derive(serde::Deserialize)]
#[serde(field_identifier, rename_all = "lowercase")]
enum Key {
    Metadata,
    Namespace,
    Name,
    #[serde(other)]
    Other,
}

impl<'j> Visitor<'j> for Level<'_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<A: MapAccess<'j>>(self, mut entries: A) -> Result<(), A::Error> {
        while (self.found.name.is_none() || self.found.namespace.is_none())
            && let Some(key) = entries.next_key()?
        {
            match (self.is_metadata, key) {
                (false, Key::Metadata) => return entries.next_value_seed(Self { is_metadata: true, ..self }),
                (true, Key::Namespace) => self.found.namespace = entries.next_value()?,
                (true, Key::Name) => self.found.name = entries.next_value()?,
                _ => _ = entries.next_value::<IgnoredAny>()?,
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_top_metadata_names_an_object_in_whatever_order() {
        let named = |json: &str| {
            let item = identify(RawValue::from_string(json.into()).unwrap()).ok();
            item.map(|item| format!("{}/{}", item.namespace, item.name))
        };
        assert_eq!(
            named(r#"{"metadata": {"name": "a", "namespace": "b", "uid": "1"}, "x": 1}"#).unwrap(),
            "b/a"
        );
        assert_eq!(named(r#"{"name": "x", "metadata": {"namespace": "b", "name": "a"}}"#).unwrap(), "b/a");
        assert_eq!(named(r#"{"metadata": {"labels": {"namespace": "x"}, "name": "a"}}"#).unwrap(), "/a");
        assert_eq!(named(r#"{"spec": {"metadata": {"name": "x"}}}"#), None);
    }
}
