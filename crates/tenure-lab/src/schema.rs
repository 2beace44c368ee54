//! A plain view of the server's OpenAPI. It shares no code with the product, which it is used to check.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use crate::kinds::{items, root};
use crate::{Api, Kind};

/// Every named type of some kinds.
pub struct Schemas {
    types: BTreeMap<String, Value>,
}

impl Schemas {
    pub fn fetch(api: &Api, kinds: &[Kind]) -> Self {
        let mut types = BTreeMap::new();
        for same_version in kinds.chunk_by(|a, b| a.api_version == b.api_version) {
            let path = format!("/openapi/v3{}", root(&same_version[0].api_version));
            let mut document = crate::eventually(&path, || api.get(&path).ok());
            types.append(&mut serde_json::from_value(document["components"]["schemas"].take()).unwrap());
        }
        Self { types }
    }

    pub fn of(&self, kind: &Kind) -> Schema<'_> {
        let (group, version) = kind.api_version.split_once('/').unwrap_or(("", &kind.api_version));
        let wanted = json!({"group": group, "version": version, "kind": kind.name});
        let describes =
            |schema: &Value| items(&schema["x-kubernetes-group-version-kind"]).any(|is| *is == wanted);
        let (name, schema) =
            self.types.iter().find(|(_, schema)| describes(schema)).expect("a schema for the kind");
        Schema { all: self, name, here: schema, named: schema }
    }
}

/// The schema of one value.
#[derive(Clone, Copy)]
pub struct Schema<'a> {
    all: &'a Schemas,
    /// The name of its type, such as `io.k8s.api.core.v1.PodSpec`. Empty for a plain scalar, list or map.
    pub name: &'a str,
    here: &'a Value,
    named: &'a Value,
}

impl<'a> Schema<'a> {
    /// A keyword as the field states it, or else as its type does.
    pub fn keyword(self, keyword: &str) -> &'a Value {
        self.here.get(keyword).unwrap_or(&self.named[keyword])
    }

    pub fn is_struct(self) -> bool {
        self.keyword("properties").is_object()
    }

    /// The fields of a struct.
    pub fn fields(self) -> impl Iterator<Item = (&'a str, Self)> {
        let fields = self.keyword("properties").as_object().into_iter().flat_map(Map::iter);
        fields.map(move |(name, schema)| (name.as_str(), self.resolve(schema)))
    }

    /// A field of a struct.
    pub fn field(self, name: &str) -> Option<Self> {
        self.keyword("properties").get(name).map(|schema| self.resolve(schema))
    }

    /// The items of a list.
    pub fn item(self) -> Option<Self> {
        Some(self.keyword("items")).filter(|schema| schema.is_object()).map(|schema| self.resolve(schema))
    }

    /// The values of a map.
    pub fn entry(self) -> Option<Self> {
        let schema = Some(self.keyword("additionalProperties"));
        schema.filter(|schema| schema.is_object()).map(|schema| self.resolve(schema))
    }

    /// The values of an enum.
    pub fn choices(self) -> impl Iterator<Item = &'a Value> {
        items(self.keyword("enum"))
    }

    pub fn is_quantity(self) -> bool {
        self.name.ends_with(".resource.Quantity")
    }

    /// The zero of a scalar, spelled as the server would store it. A time has none.
    pub fn zero(self) -> Option<Value> {
        match (self.keyword("type").as_str(), self.keyword("format").as_str()) {
            _ if self.is_quantity() => Some(json!("0")),
            (_, Some("date-time")) => None,
            (Some("integer" | "number"), _) | (_, Some("int-or-string")) => Some(json!(0)),
            (Some("boolean"), _) => Some(json!(false)),
            (Some("string"), _) => Some(json!("")),
            _ => None,
        }
    }

    fn resolve(self, here: &'a Value) -> Self {
        let reference = here.get("$ref").unwrap_or(&here["allOf"][0]["$ref"]).as_str();
        match reference.and_then(|reference| reference.strip_prefix("#/components/schemas/")) {
            Some(name) => Self { all: self.all, name, here, named: &self.all.types[name] },
            None => Self { all: self.all, name: "", here, named: here },
        }
    }
}
