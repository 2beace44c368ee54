//! Masks the values that Flux takes from a Secret and puts into other objects, as variables or as a chart's values.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use crate::declaration::DeclaredObject;
use crate::drift::Field;
use crate::path::FieldPath;
use crate::{Gap, ObjectRef};

/// Shorter values occur inside other text by chance. They are masked only where they were really put.
const SHORTEST_SEARCHED: usize = 4;
const MASK: &str = "***";

/// What one object must not show.
#[derive(Debug, PartialEq)]
pub struct Substituted {
    /// The Secrets' own values. Whatever contains one is masked, on the live side too.
    secrets: Arc<[String]>,
    /// The object's values and keys that depend on a Secret, however it was cut or encoded.
    dependent: BTreeSet<String>,
    /// The object's name and namespace, if they depend on one, each with its masked form.
    names: Vec<(String, String)>,
    /// A Secret could not be read, so any value may come from it.
    hides_all: bool,
}

impl Substituted {
    pub(crate) fn new(secrets: &Arc<[String]>, hides_all: bool) -> Self {
        Self { secrets: secrets.clone(), dependent: BTreeSet::new(), names: Vec::new(), hides_all }
    }

    /// `decoy` is the object as rendered with other values in the Secrets. If it is null, every value is masked.
    pub(crate) fn with_decoy(mut self, real: &Value, decoy: &Value) -> Self {
        self.add_dependent(real, decoy);
        for key in ["name", "namespace"] {
            let Some(name) = real["metadata"][key].as_str() else { continue };
            let masked = match decoy["metadata"][key].as_str() {
                Some(other) => without_difference(name, other),
                None => Self::hide(&self.secrets, name),
            };
            self.names.extend((masked != name).then(|| (name.to_owned(), masked)));
        }
        self
    }

    fn add_dependent(&mut self, real: &Value, decoy: &Value) {
        match real {
            _ if real == decoy => {}
            Value::Array(items) => {
                items.iter().enumerate().for_each(|(index, item)| self.add_dependent(item, &decoy[index]))
            }
            Value::Object(entries) => {
                let others = decoy.as_object().into_iter().flatten();
                let mut renamed =
                    others.filter(|(key, _)| !entries.contains_key(*key)).map(|(_, value)| value);
                for (key, value) in entries {
                    let counterpart = decoy.get(key).or_else(|| {
                        self.dependent.extend(decoy.is_object().then(|| key.clone()));
                        renamed.next()
                    });
                    self.add_dependent(value, counterpart.unwrap_or(&Value::Null));
                }
            }
            Value::String(text) => _ = self.dependent.insert(text.clone()),
            scalar => _ = self.dependent.insert(scalar.to_string()),
        }
    }

    /// The text with a mask in place of each of the Secrets' values.
    pub fn hide(secrets: &[String], text: &str) -> String {
        searched(secrets).fold(text.to_owned(), |text, secret| text.replace(&secret, MASK))
    }

    fn is_in_text(&self, text: &str) -> bool {
        self.dependent.contains(text) || searched(&self.secrets).any(|secret| text.contains(&secret))
    }

    fn is_in(&self, value: &Value) -> bool {
        match value {
            Value::Array(items) => items.iter().any(|item| self.is_in(item)),
            Value::Object(entries) => {
                entries.iter().any(|(key, value)| self.is_in_text(key) || self.is_in(value))
            }
            Value::String(text) => self.is_in_text(text),
            scalar => self.is_in_text(&scalar.to_string()),
        }
    }

    pub(crate) fn hides(&self, value: &Value) -> bool {
        self.hides_all || self.is_in(value)
    }

    /// Masks what a message may quote of the object.
    pub(crate) fn scrub(&self, text: &mut String) {
        *text = match self.hides_all {
            true if !text.is_empty() => MASK.to_owned(),
            _ => self
                .dependent
                .iter()
                .rev()
                .filter(|it| !it.is_empty())
                .fold(Self::hide(&self.secrets, text), |text, it| text.replace(it, MASK)),
        };
    }

    fn masked_path(&self, path: &FieldPath) -> FieldPath {
        path.masked(MASK, |name| self.is_in_text(name))
    }

    pub(crate) fn is_masked(path: &FieldPath) -> bool {
        path.masked("", |name| name == MASK) != *path
    }

    pub(crate) fn is_in_path(&self, path: &FieldPath) -> bool {
        self.masked_path(path) != *path
    }

    /// Both sides are masked together, since the live one may be what the Secret held before.
    pub(crate) fn mask(&self, field: &mut Field) {
        if self.hides_all || field.declared.iter().chain(&field.live).any(|value| self.is_in(value)) {
            (field.declared, field.live, field.masked) = (None, None, true);
        }
        field.path = self.masked_path(&field.path);
    }
}

fn searched(secrets: &[String]) -> impl Iterator<Item = String> {
    let long = secrets.iter().filter(|secret| secret.len() >= SHORTEST_SEARCHED);
    long.flat_map(|secret| [secret.clone(), BASE64_STANDARD.encode(secret)])
}

/// Keeps the start and the end that two texts share.
fn without_difference(text: &str, other: &str) -> String {
    let start: String = text.chars().zip(other.chars()).take_while(|(a, b)| a == b).map(|it| it.0).collect();
    let rest = text.strip_prefix(&start).unwrap_or_default();
    let end: Vec<char> =
        rest.chars().rev().zip(other.chars().rev()).take_while(|(a, b)| a == b).map(|it| it.0).collect();
    if text == other { start } else { format!("{start}{MASK}{}", String::from_iter(end.into_iter().rev())) }
}

/// The names of objects that come from a Secret. They are needed to read the objects, and are masked only in a report.
#[derive(Clone, Default)]
pub struct SecretNames {
    masked: BTreeMap<String, String>,
    secrets: BTreeSet<String>,
}

impl SecretNames {
    pub fn of(objects: &[DeclaredObject<'_>], secrets: BTreeSet<String>) -> Self {
        let all = objects.iter().filter_map(|it| it.declaration.substituted.as_deref());
        Self { masked: all.flat_map(|it| it.names.iter().cloned()).collect(), secrets }
    }

    /// For an object that is no longer declared, so that only a search can tell what is in its name.
    pub fn add_undeclared(&mut self, object: &ObjectRef) {
        let masked = Substituted::hide(&Vec::from_iter(self.secrets.iter().cloned()), &object.name);
        self.masked.extend((masked != object.name).then(|| (object.name.clone(), masked)));
    }

    pub fn is_empty(&self) -> bool {
        self.masked.is_empty() && self.secrets.is_empty()
    }

    /// Also masks a name within a longer one, such as a Pod's.
    pub fn mask_name(&self, text: &mut String) {
        for (name, masked) in self
            .masked
            .iter()
            .rev()
            .filter(|(name, _)| name.len() >= SHORTEST_SEARCHED || **name == **text)
            .collect::<Vec<_>>()
        {
            *text = text.replace(name, masked);
        }
    }

    pub fn mask_object(&self, object: &mut ObjectRef) {
        [&mut object.namespace, &mut object.name].into_iter().for_each(|name| self.mask_name(name));
    }

    pub fn mask_gap(&self, gap: &mut Gap) {
        [&mut gap.namespace, &mut gap.detail].into_iter().for_each(|text| self.mask_name(text));
    }

    /// For a message that may quote a name, or any other value.
    pub fn mask_message(&self, text: &mut String) {
        self.mask_name(text);
        *text = Substituted::hide(&Vec::from_iter(self.secrets.iter().cloned()), text);
    }
}
