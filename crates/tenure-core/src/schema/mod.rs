//! The structure of a group version's kinds, compiled from the cluster's OpenAPI v3 document.
//!
//! Only what gives values their meaning is kept: types, defaults, list keys, atomicity and a few limits. That is a small
//! part of the document, so it is what caches and snapshots store.

mod compile;
mod crd;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The schemas of one group version. Snapshots store this type.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Schemas {
    kinds: BTreeMap<String, usize>,
    nodes: Vec<Node>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Node {
    shape: Shape,
    /// Whether the server decodes the value into a Go type, which loses empty values. A custom resource is
    /// stored as it was sent.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    go: bool,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    name: String,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    atomic: bool,
    /// A snapshot of format 1 has none, so that nothing is checked against them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    limits: Option<Box<Limits>>,
}

/// What the server asks of a value, besides its type.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Limits {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    required: Vec<String>,
    /// The paths below this value that an update may not change. The empty path is the value itself.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    unchanging: Vec<Vec<String>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    choices: Vec<Value>,
    /// Whether it is a part of a custom resource that is not `nullable`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    refuses_null: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Shape {
    Any,
    Scalar(Scalar),
    Struct { fields: BTreeMap<String, Property>, open: bool },
    Map { values: usize },
    List { items: usize, identity: Identity },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Property {
    node: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    default: Option<Value>,
    /// Overrides the type's own atomicity.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    atomic: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Scalar {
    Text,
    Integer,
    Number,
    Boolean,
    IntOrString,
    Quantity,
    Bytes,
    Time,
    Duration,
}

/// What tells the items of a list apart.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Identity {
    Position,
    Value,
    /// The items are identified by these fields, which are in alphabetical order.
    Keys(Vec<String>),
}

static ANY: Node = Node { shape: Shape::Any, go: false, name: String::new(), atomic: false, limits: None };

impl Schemas {
    /// The version of the compiled form. Raise it whenever `compile` would give something else for the same
    /// document.
    pub const FORMAT: u32 = 2;

    pub fn compile(document: &[u8]) -> Result<Self, serde_json::Error> {
        compile::compile(document)
    }

    /// What a cluster would publish for one version of a CRD, given that version's `openAPIV3Schema`.
    pub fn of_custom_resource(kind: &str, schema: &Value) -> Result<Self, serde_json::Error> {
        Self::compile(&serde_json::to_vec(&crd::document(kind, schema))?)
    }

    pub fn kind(&self, kind: &str) -> Option<Type<'_>> {
        self.kinds.get(kind).map(|&node| self.at(node))
    }

    fn at(&self, node: usize) -> Type<'_> {
        let node = self.nodes.get(node).unwrap_or(&ANY);
        Type { schemas: self, node, atomic: node.atomic, default: None }
    }

    pub(crate) fn any(&self) -> Type<'_> {
        Type { schemas: self, node: &ANY, atomic: false, default: None }
    }
}

/// The schema of one value in an object, such as a field or a list item.
#[derive(Clone, Copy, Debug)]
pub struct Type<'s> {
    schemas: &'s Schemas,
    node: &'s Node,
    atomic: bool,
    default: Option<&'s Value>,
}

impl<'s> Type<'s> {
    /// The type under `key`, or `None` if the server would drop that key.
    pub fn field(self, key: &str) -> Option<Self> {
        match &self.node.shape {
            Shape::Struct { fields, open } => match fields.get(key) {
                Some(property) => {
                    let field = self.schemas.at(property.node);
                    let atomic = property.atomic.unwrap_or(field.atomic);
                    Some(Self { atomic, default: property.default.as_ref(), ..field })
                }
                None => open.then(|| self.untyped()),
            },
            Shape::Map { values } => Some(self.schemas.at(*values)),
            _ => Some(self.untyped()),
        }
    }

    /// The fields that a struct declares.
    pub fn field_names(self) -> impl Iterator<Item = &'s str> {
        let fields = match &self.node.shape {
            Shape::Struct { fields, .. } => Some(fields),
            _ => None,
        };
        fields.into_iter().flat_map(BTreeMap::keys).map(String::as_str)
    }

    pub fn item(self) -> Self {
        match self.node.shape {
            Shape::List { items, .. } => self.schemas.at(items),
            _ => self.untyped(),
        }
    }

    /// The type of a value that no schema describes.
    pub fn untyped(self) -> Self {
        self.schemas.any()
    }

    pub fn identity(self) -> &'s Identity {
        match &self.node.shape {
            Shape::List { identity, .. } => identity,
            _ => &Identity::Position,
        }
    }

    pub fn scalar(self) -> Option<Scalar> {
        match self.node.shape {
            Shape::Scalar(scalar) => Some(scalar),
            _ => None,
        }
    }

    pub fn is_struct(self) -> bool {
        matches!(self.node.shape, Shape::Struct { .. })
    }

    pub fn is_map(self) -> bool {
        matches!(self.node.shape, Shape::Map { .. })
    }

    pub fn is_list(self) -> bool {
        matches!(self.node.shape, Shape::List { .. })
    }

    /// Whether a struct or map is owned and replaced as a whole.
    pub fn is_atomic(self) -> bool {
        self.atomic
    }

    /// Whether the server holds the value in a Go type, and so drops empty collections and most zeros.
    pub fn is_go(self) -> bool {
        self.node.go
    }

    /// The Go type's name, such as `io.k8s.api.core.v1.PodSpec`. Empty for a type without one.
    pub fn name(self) -> &'s str {
        &self.node.name
    }

    /// The Go type's name without its package, such as `PodSpec`.
    pub fn short_name(self) -> &'s str {
        self.name().rsplit('.').next().unwrap_or_default()
    }

    /// The fields that a custom resource's struct must have, less those that have a default.
    pub(crate) fn required_fields(self) -> impl Iterator<Item = &'s str> {
        let required = self.node.limits.iter().flat_map(|limits| &limits.required).map(String::as_str);
        required.filter(move |name| self.field(name).is_none_or(|field| field.default.is_none()))
    }

    /// See [`Limits::unchanging`].
    pub(crate) fn unchanging(self) -> impl Iterator<Item = &'s Vec<String>> {
        self.node.limits.iter().flat_map(|limits| &limits.unchanging)
    }

    /// The values of an enum. Empty for any other type.
    pub fn choices(self) -> &'s [Value] {
        self.node.limits.as_ref().map_or(&[], |limits| &limits.choices)
    }

    /// Whether the server's validation refuses a null here.
    pub fn refuses_null(self) -> bool {
        self.default.is_none() && self.node.limits.as_ref().is_some_and(|limits| limits.refuses_null)
    }

    pub fn default(self) -> Option<&'s Value> {
        self.default
    }
}

/// Whether the value is the zero of a Go scalar: `false`, `0` or `""`.
pub(crate) fn is_zero(value: &Value) -> bool {
    match value {
        Value::Bool(set) => !set,
        Value::Number(number) => number.as_f64() == Some(0.0),
        Value::String(text) => text.is_empty(),
        _ => false,
    }
}
