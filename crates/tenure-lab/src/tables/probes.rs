//! Chooses what to send: each struct, in each place where a kind embeds it.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::decoder::Decoder;
use super::facts::{Facts, MARK_NUMBER, MARK_TEXT};
use crate::Kind;
use crate::schema::Schema;

pub(super) struct Prober {
    decoder: Decoder,
    /// Each type, with what the server made of it when empty. Places that agree on that share their
    /// defaulting code, so only the first of them is probed one field at a time.
    studied: HashSet<(String, Option<Value>)>,
    pub facts: Facts,
}

/// An object that holds an empty struct, and little else.
#[derive(Clone)]
struct Place<'a> {
    kind: &'a Kind,
    object: Value,
    /// The JSON pointer and type of each struct on the way, the whole object first and this one last.
    way: Vec<(String, Schema<'a>)>,
}

impl Prober {
    pub fn new(decoder: Decoder) -> Self {
        Self { decoder, studied: HashSet::new(), facts: Facts::default() }
    }

    pub fn probe_kind(&mut self, kind: &Kind, schema: Schema) {
        // The wrong namespace ends the request just after it is logged, which saves the server's time.
        let object =
            json!({"apiVersion": kind.api_version, "kind": kind.name, "metadata": {"namespace": "other"}});
        self.probe(Place { kind, object, way: vec![(String::new(), schema)] });
    }

    fn probe(&mut self, place: Place) {
        let (place, filled) = self.surviving(place);
        let (pointer, schema) = place.here();
        let zeros: Vec<_> = place.fields().filter_map(|(name, field)| Some((name, field.zero()?))).collect();
        if !zeros.is_empty() {
            self.send(&place.with(pointer, &zeros));
        }
        for switch in switches(schema) {
            self.send(&place.with(pointer, &[switch]));
        }
        if self.studied.insert((schema.name.into(), filled)) {
            self.study(&place, &zeros);
        }
        for inner in place.inner() {
            self.probe(inner);
        }
    }

    fn study(&mut self, place: &Place, zeros: &[(&str, Value)]) {
        let (pointer, schema) = place.here();
        let marks = place.fields().filter_map(|(name, field)| Some((name, mark(field)?)));
        for field in zeros.iter().cloned().chain(marks) {
            self.send(&place.with(pointer, &[field]));
        }
        // As in a StatefulSet, whose `rollingUpdate` is filled in only if `type` is `RollingUpdate`.
        for inner in place.inner() {
            for switch in switches(schema) {
                self.send(&inner.with(pointer, &[switch]));
            }
        }
    }

    /// Probes the empty struct. The server drops some unless a field further out asks for them, as
    /// `sessionAffinity` does for `sessionAffinityConfig`: then this finds that field and sets it.
    fn surviving<'a>(&mut self, place: Place<'a>) -> (Place<'a>, Option<Value>) {
        let way = place.way.iter();
        let switched =
            way.flat_map(|(pointer, schema)| switches(*schema).map(|switch| place.with(pointer, &[switch])));
        for candidate in std::iter::once(place.clone()).chain(switched) {
            let mut decoded = self.send(&candidate);
            if let Some(filled) = decoded.pointer_mut(place.here().0) {
                return (candidate, Some(filled.take()));
            }
        }
        (place, None)
    }

    fn send(&mut self, place: &Place) -> Value {
        let decoded = self.decoder.decode(place.kind, &place.object);
        self.facts.learn(place.way[0].1, &place.object, &decoded);
        decoded
    }
}

impl<'a> Place<'a> {
    fn here(&self) -> (&str, Schema<'a>) {
        let (pointer, schema) = self.way.last().unwrap();
        (pointer, *schema)
    }

    fn fields(&self) -> impl Iterator<Item = (&'a str, Schema<'a>)> {
        let is_top = self.way.len() == 1;
        self.here()
            .1
            .fields()
            .filter(move |(name, _)| !(is_top && ["apiVersion", "kind", "status"].contains(name)))
    }

    fn with(&self, pointer: &str, fields: &[(&str, Value)]) -> Self {
        let mut place = self.clone();
        for (name, value) in fields {
            place.object.pointer_mut(pointer).unwrap()[name] = value.clone();
        }
        place
    }

    /// The structs directly inside this one, bar those that would repeat a recursive type.
    fn inner(&self) -> impl Iterator<Item = Self> {
        let pointer = self.here().0;
        self.fields().filter_map(move |(name, field)| {
            let (empty, step, schema) = match (field.item(), field.entry()) {
                (Some(item), _) => (json!([{}]), "/0", item),
                (_, Some(entry)) => (json!({"key": {}}), "/key", entry),
                _ => (json!({}), "", field),
            };
            if !schema.is_struct() || self.way.iter().any(|(_, outer)| outer.name == schema.name) {
                return None;
            }
            let mut inner = self.with(pointer, &[(name, empty)]);
            inner.way.push((format!("{pointer}/{name}{step}"), schema));
            Some(inner)
        })
    }
}

/// Each enum value and each `true`: the settings that a conditional default may depend on.
fn switches(schema: Schema<'_>) -> impl Iterator<Item = (&str, Value)> {
    schema.fields().flat_map(|(name, field)| {
        let on = (field.keyword("type") == "boolean").then_some(json!(true));
        field.choices().cloned().chain(on).map(move |value| (name, value))
    })
}

/// A value that is recognised if the server copies it into another field.
fn mark(field: Schema) -> Option<Value> {
    match field.zero()? {
        _ if field.is_quantity() => Some(json!(MARK_NUMBER)),
        Value::Number(_) => Some(json!(MARK_NUMBER)),
        Value::String(_) if field.choices().next().is_none() => Some(json!(MARK_TEXT)),
        _ => None,
    }
}
