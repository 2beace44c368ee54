//! From an OpenAPI v3 document to [`Schemas`].

use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;
use serde_json::Value;

use super::{ANY, Identity, Limits, Node, Property, Scalar, Schemas, Shape};

pub(super) const OBJECT_META: &str = "io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta";
const QUANTITY: &str = "io.k8s.apimachinery.pkg.api.resource.Quantity";
const SCHEMA_PROPS: &str = "io.k8s.apiextensions-apiserver.pkg.apis.apiextensions.v1.JSONSchemaProps";
/// The name prefixes of built-in types. `io.k8s.` alone would not do, since a CRD may be in a `k8s.io` group
/// too.
const BUILT_IN: [&str; 4] =
    ["io.k8s.api.", "io.k8s.apimachinery.", "io.k8s.apiextensions-apiserver.", "io.k8s.kube-aggregator."];

#[derive(Deserialize)]
struct Document {
    components: Components,
}

#[derive(Deserialize)]
struct Components {
    #[serde(default)]
    schemas: BTreeMap<String, OpenApi>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct OpenApi {
    #[serde(rename = "$ref")]
    reference: Option<String>,
    all_of: Vec<OpenApi>,
    r#type: String,
    format: String,
    pattern: String,
    default: Option<Value>,
    required: Vec<String>,
    r#enum: Vec<Value>,
    nullable: bool,
    #[serde(rename = "x-kubernetes-validations")]
    rules: Vec<Rule>,
    properties: BTreeMap<String, OpenApi>,
    additional_properties: Option<Additional>,
    items: Option<Box<OpenApi>>,
    #[serde(rename = "x-kubernetes-group-version-kind")]
    kinds: Vec<Kind>,
    #[serde(rename = "x-kubernetes-int-or-string")]
    int_or_string: bool,
    #[serde(rename = "x-kubernetes-preserve-unknown-fields")]
    preserves_unknown: bool,
    #[serde(rename = "x-kubernetes-embedded-resource")]
    embedded: bool,
    #[serde(rename = "x-kubernetes-map-type")]
    map_type: Option<String>,
    #[serde(rename = "x-kubernetes-list-type")]
    list_type: Option<String>,
    #[serde(rename = "x-kubernetes-list-map-keys")]
    list_keys: Vec<String>,
    #[serde(rename = "x-kubernetes-patch-merge-key")]
    merge_key: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Additional {
    Allowed(bool),
    Typed(Box<OpenApi>),
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Rule {
    rule: String,
}

impl Rule {
    /// The path in a rule such as `self == oldSelf` or `self.class == oldSelf.class`. No other CEL is read.
    fn unchanging(&self) -> Option<Vec<String>> {
        let (left, right) = self.rule.split_once("==")?;
        let [old, new] =
            if left.trim().starts_with("old") { [left, right] } else { [right, left] }.map(str::trim);
        let path = new.strip_prefix("self").filter(|path| old.strip_prefix("oldSelf") == Some(path))?;
        let is_plain = path.chars().all(|c| c.is_ascii_alphanumeric() || c == '.');
        is_plain.then(|| path.split('.').skip(1).map(str::to_owned).collect())
    }
}

#[derive(Deserialize)]
struct Kind {
    kind: String,
}

impl OpenApi {
    fn target(&self) -> Option<&str> {
        let reference = self.reference.as_ref().or_else(|| self.all_of.first()?.reference.as_ref())?;
        let name = reference.rsplit('/').next()?;
        // Fields such as a CRD's `items` are published without a type, though the server decodes them as
        // schemas.
        Some(if name.starts_with(SCHEMA_PROPS) { SCHEMA_PROPS } else { name })
    }

    fn atomic(&self) -> Option<bool> {
        self.map_type.as_ref().map(|map_type| map_type == "atomic")
    }

    /// Whether this is the schema of a custom resource, which refers to no other schema except for its
    /// metadata. Every other schema is generated from a Go type.
    fn is_custom_resource(&self, name: &str) -> bool {
        let refers = |(key, field): (&String, &OpenApi)| key != "metadata" && field.target().is_some();
        !self.kinds.is_empty()
            && !BUILT_IN.iter().any(|prefix| name.starts_with(prefix))
            && !self.properties.iter().any(refers)
    }

    fn scalar(&self) -> Option<Scalar> {
        Some(match (self.r#type.as_str(), self.format.as_str()) {
            _ if self.int_or_string && self.pattern.contains("[KMGTPE]i") => Scalar::Quantity,
            _ if self.int_or_string => Scalar::IntOrString,
            (_, "int-or-string") => Scalar::IntOrString,
            ("string", "byte") => Scalar::Bytes,
            ("string", "date-time" | "datetime") => Scalar::Time,
            ("string", "duration") => Scalar::Duration,
            ("string", _) => Scalar::Text,
            ("integer", _) => Scalar::Integer,
            ("number", _) => Scalar::Number,
            ("boolean", _) => Scalar::Boolean,
            _ => return None,
        })
    }

    fn identity(&self) -> Identity {
        let mut keys = match (self.list_type.as_deref(), &self.merge_key) {
            (Some("set"), _) => return Identity::Value,
            (Some("map"), _) if !self.list_keys.is_empty() => self.list_keys.clone(),
            (None, Some(key)) => vec![key.clone()],
            _ => return Identity::Position,
        };
        keys.sort();
        Identity::Keys(keys)
    }
}

pub(super) fn compile(document: &[u8]) -> Result<Schemas, serde_json::Error> {
    let named = serde_json::from_slice::<Document>(document)?.components.schemas;
    let mut compiler = Compiler {
        named: named.keys().enumerate().map(|(node, name)| (name.as_str(), node)).collect(),
        nodes: vec![ANY.clone(); named.len()],
        inline: HashMap::new(),
    };
    let mut kinds = BTreeMap::new();
    for (index, (name, schema)) in named.iter().enumerate() {
        let go = !schema.is_custom_resource(name);
        let mut node = compiler.node(schema, go, !schema.kinds.is_empty());
        if name == QUANTITY {
            node.shape = Shape::Scalar(Scalar::Quantity);
        }
        if go {
            node.name.clone_from(name);
        }
        compiler.nodes[index] = node;
        // Types shared by all groups, such as DeleteOptions, list many kinds and are none of this group's.
        if let [only] = schema.kinds.as_slice()
            && !name.starts_with("io.k8s.apimachinery.")
        {
            kinds.insert(only.kind.clone(), index);
        }
    }
    Ok(Schemas { kinds, nodes: compiler.nodes })
}

struct Compiler<'d> {
    named: HashMap<&'d str, usize>,
    nodes: Vec<Node>,
    /// CRDs repeat whole Pod specs, so equal inline nodes are stored once.
    inline: HashMap<Node, usize>,
}

impl Compiler<'_> {
    fn node(&mut self, schema: &OpenApi, go: bool, is_resource: bool) -> Node {
        let shape = match (schema.scalar(), &schema.items, &schema.additional_properties) {
            (Some(scalar), ..) => Shape::Scalar(scalar),
            (_, Some(items), _) => Shape::List { items: self.index(items, go), identity: schema.identity() },
            (.., Some(Additional::Typed(values))) => Shape::Map { values: self.index(values, go) },
            _ if schema.r#type == "object" => self.fields(schema, go, is_resource),
            _ => Shape::Any,
        };
        // A Go type without a structure, such as RawExtension, holds its JSON as it was sent.
        let verbatim = match &shape {
            Shape::Struct { open, .. } => *open,
            shape => *shape == Shape::Any,
        };
        let limits = Limits {
            required: if go { Vec::new() } else { schema.required.clone() },
            unchanging: schema.rules.iter().filter_map(Rule::unchanging).collect(),
            choices: schema.r#enum.clone(),
            refuses_null: !go && !schema.nullable && shape != Shape::Any,
        };
        let limits = (limits != Limits::default()).then(|| Box::new(limits));
        Node {
            shape,
            go: go && !verbatim,
            name: String::new(),
            atomic: schema.atomic().unwrap_or(false),
            limits,
        }
    }

    fn fields(&mut self, schema: &OpenApi, go: bool, is_resource: bool) -> Shape {
        let mut fields = BTreeMap::new();
        for (key, field) in &schema.properties {
            let atomic = field.target().and(field.atomic());
            let property = Property { node: self.index(field, go), default: field.default.clone(), atomic };
            fields.insert(key.clone(), property);
        }
        if let Some(&node) = self.named.get(OBJECT_META).filter(|_| !go && (is_resource || schema.embedded)) {
            let default = Some(Value::Object(serde_json::Map::new()));
            fields.insert("metadata".to_owned(), Property { node, default, atomic: None });
        }
        let open = schema.preserves_unknown
            || matches!(schema.additional_properties, Some(Additional::Allowed(true)))
            || (schema.properties.is_empty() && (go || is_resource));
        Shape::Struct { fields, open }
    }

    fn index(&mut self, schema: &OpenApi, go: bool) -> usize {
        if let Some(&node) = schema.target().and_then(|name| self.named.get(name)) {
            return node;
        }
        let node = self.node(schema, go, false);
        *self.inline.entry(node).or_insert_with_key(|node| {
            self.nodes.push(node.clone());
            self.nodes.len() - 1
        })
    }
}
