//! Parses a live object for comparison. Its status and managed fields are most of its bytes: the first is
//! skipped, and the second stays text until a difference needs it.

use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

pub(super) struct LiveObject<'j> {
    pub value: Value,
    pub managed_fields: Option<&'j RawValue>,
}

impl<'j> LiveObject<'j> {
    pub(super) fn parse(json: &'j RawValue) -> Result<Self, serde_json::Error> {
        let mut managed_fields = None;
        let root = Level { is_root: true, managed_fields: &mut managed_fields };
        let value = root.deserialize(&mut serde_json::Deserializer::from_str(json.get()))?;
        Ok(Self { value, managed_fields })
    }
}

/// The object's root, or its metadata.
struct Level<'m, 'j> {
    is_root: bool,
    managed_fields: &'m mut Option<&'j RawValue>,
}

impl<'j> DeserializeSeed<'j> for Level<'_, 'j> {
    type Value = Value;

    fn deserialize<D: Deserializer<'j>>(self, deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_map(self)
    }
}

impl<'j> Visitor<'j> for Level<'_, 'j> {
    type Value = Value;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<A: MapAccess<'j>>(self, mut entries: A) -> Result<Value, A::Error> {
        let mut kept = Map::new();
        while let Some(key) = entries.next_key::<String>()? {
            match (self.is_root, key.as_str()) {
                (true, "status") => _ = entries.next_value::<IgnoredAny>()?,
                (true, "metadata") => {
                    let metadata = Level { is_root: false, managed_fields: &mut *self.managed_fields };
                    kept.insert(key, entries.next_value_seed(metadata)?);
                }
                (false, "managedFields") => *self.managed_fields = Some(entries.next_value()?),
                _ => _ = kept.insert(key, entries.next_value()?),
            }
        }
        Ok(Value::Object(kept))
    }
}
