//! Parses a live object for comparison, without its status and managed fields, which are most of its bytes.
//! The managed fields are parsed separately, and only if something differs.

use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

pub(crate) fn parse(object: &RawValue) -> serde_json::Result<Value> {
    Level::Root.deserialize(&mut serde_json::Deserializer::from_str(object.get()))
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
