//! Parses a live object for comparison. Its status and managed fields are most of its bytes: both are skipped, and the
//! second is looked for again when a difference needs it.

use std::fmt;

use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

pub(super) fn parse(object: &RawValue) -> serde_json::Result<Value> {
    Level::Root.deserialize(&mut serde_json::Deserializer::from_str(object.get()))
}

/// The parts of an object's metadata that tell who wrote it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Authorship<'j> {
    #[serde(default)]
    pub annotations: Value,
    #[serde(borrow)]
    pub managed_fields: Option<&'j RawValue>,
}

impl<'j> Authorship<'j> {
    pub(super) fn of(object: &'j RawValue) -> serde_json::Result<Self> {
        #[derive(Deserialize)]
        struct Head<'j> {
            #[serde(borrow)]
            metadata: Authorship<'j>,
        }
        serde_json::from_str(object.get()).map(|Head { metadata }| metadata)
    }
}

#[derive(Clone, Copy)]
enum Level {
    Root,
    Metadata,
}

impl<'j> DeserializeSeed<'j> for Level {
    type Value = Value;

    fn deserialize<D: Deserializer<'j>>(self, deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_map(self)
    }
}

impl<'j> Visitor<'j> for Level {
    type Value = Value;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<A: MapAccess<'j>>(self, mut entries: A) -> Result<Value, A::Error> {
        let mut kept = Map::new();
        while let Some(key) = entries.next_key::<String>()? {
            match (self, key.as_str()) {
                (Self::Root, "status") | (Self::Metadata, "managedFields") => {
                    _ = entries.next_value::<IgnoredAny>()?
                }
                (Self::Root, "metadata") => _ = kept.insert(key, entries.next_value_seed(Self::Metadata)?),
                _ => _ = kept.insert(key, entries.next_value()?),
            }
        }
        Ok(Value::Object(kept))
    }
}
