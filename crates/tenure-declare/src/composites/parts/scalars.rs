//! Inputs that may be written as a number or as text.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

/// An amount such as `500m`, `2` or `1Gi`. It is emitted as text, since a CRD refuses a fraction.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Quantity(String);

impl Quantity {
    /// The amount in whole units, if the text is a quantity and not negative.
    pub(crate) fn amount(&self) -> Option<f64> {
        tenure_core::drift::Quantity::parse(&self.0)
            .map(|amount| amount.in_units())
            .filter(|units| *units >= 0.0)
    }

    pub(crate) fn or<'a>(given: &'a Option<Self>, default: &'a str) -> &'a str {
        given.as_ref().map_or(default, |quantity| &quantity.0)
    }
}

impl From<&str> for Quantity {
    fn from(text: &str) -> Self {
        Self(text.to_owned())
    }
}

impl From<String> for Quantity {
    fn from(text: String) -> Self {
        Self(text)
    }
}

impl<'de> Deserialize<'de> for Quantity {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            Value::String(text) => Ok(Self(text)),
            Value::Number(number) => Ok(Self(number.to_string())),
            _ => Err(D::Error::custom("expected a quantity")),
        }
    }
}

impl JsonSchema for Quantity {
    fn schema_name() -> Cow<'static, str> {
        "Quantity".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": ["string", "number"], "format": "quantity", "minimum": 0})
    }
}

/// A count or a percentage such as `50%`; or a port's number or name.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum IntOrString {
    /// A count or a port number.
    Int(u32),
    /// A percentage or a port name.
    String(String),
}

impl From<u32> for IntOrString {
    fn from(number: u32) -> Self {
        Self::Int(number)
    }
}

impl From<&str> for IntOrString {
    fn from(text: &str) -> Self {
        Self::String(text.to_owned())
    }
}

impl JsonSchema for IntOrString {
    fn schema_name() -> Cow<'static, str> {
        "IntOrString".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": ["integer", "string"], "format": "uint32", "minimum": 0})
    }
}
