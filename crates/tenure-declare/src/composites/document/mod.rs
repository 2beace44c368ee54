//! Composites as YAML documents: each is replaced with its objects while the input is read.

mod kinds;
pub(super) mod schema;
mod validate;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use tenure_core::manifest::{Location, Manifest, Obstacle, parse_stream};
use tenure_yaml::{Document, Step};

use self::kinds::KINDS;
use super::Error;
use super::error::suggestion;
use crate::LoadError;

const GROUP: &str = "tenure.dev";
const API_VERSION: &str = "tenure.dev/v1";

/// Replaces each composite with its objects. `document` is the one that the manifests were read from, and gives the
/// line of a mistake. Without it, the line is looked for in the file that the composite's location names.
pub(crate) fn expand(
    manifests: Vec<Manifest>,
    document: Option<&Document<'_>>,
) -> Result<Vec<Manifest>, LoadError> {
    let mut expanded = Vec::with_capacity(manifests.len());
    for mut manifest in manifests {
        // Encrypted inputs give no objects, so the composite stays, to be reported as encrypted.
        if manifest.api.group != GROUP || manifest.obstacle == Some(Obstacle::Encrypted) {
            expanded.push(manifest);
            continue;
        }
        // The composite's repeated keys are attached to its first object only, so that each is reported once.
        let mut repeated_keys = std::mem::take(&mut manifest.repeated_keys);
        let refuse = |cause: Error| {
            let line = match document {
                Some(document) => line_in_document(document, manifest.at.line, &cause),
                None => line_in_file(&manifest.at, &cause),
            };
            let at = Location { line: line.unwrap_or(manifest.at.line), ..manifest.at.clone() };
            LoadError::Composite { at, cause }
        };
        for object in objects(&manifest).map_err(refuse)? {
            // `defaults` can write anything, so each object is read as any other manifest is.
            for member in parse_stream(&manifest.at.file, &object.to_string()) {
                let broken =
                    |_| refuse(Error::at(&["spec", "defaults"], "breaks an object's type or metadata"));
                let repeated_keys = std::mem::take(&mut repeated_keys);
                expanded.push(Manifest { at: manifest.at.clone(), repeated_keys, ..member.map_err(broken)? });
            }
        }
    }
    Ok(expanded)
}

/// A composite's inputs, with a null for each that is not given. `None` for any other document.
pub(crate) fn inputs_of(document: &Value) -> Option<Value> {
    let kind =
        KINDS.iter().find(|kind| document["kind"] == kind.name && document["apiVersion"] == API_VERSION)?;
    let names = kind.schema["properties"]["spec"]["properties"].as_object()?.keys();
    Some(names.map(|name| (name.clone(), document["spec"][name].clone())).collect())
}

fn objects(composite: &Manifest) -> Result<Vec<Value>, Error> {
    let document: Value = serde_json::from_str(composite.json.get()).unwrap_or_default();
    if document["apiVersion"] != API_VERSION {
        return Err(Error::at(&["apiVersion"], format!("must be {API_VERSION}")));
    }
    let Some(kind) = KINDS.iter().find(|kind| kind.name == composite.kind) else {
        let known: Vec<_> = KINDS.iter().map(|kind| kind.name).collect();
        return Err(Error::at(
            &["kind"],
            format!("is not a composite; {}", suggestion(&composite.kind, &known)),
        ));
    };
    validate::check(&document, &kind.schema, &[])?;
    (kind.objects)(&document)
}

/// Validates inputs that a Rust program has built, by the same schema as the inputs in a document.
pub(super) fn check_inputs<T: JsonSchema + Serialize>(inputs: &T) -> Result<(), Error> {
    let kind = KINDS.iter().find(|kind| kind.name == T::schema_name());
    let schema = kind.map_or(&Value::Null, |kind| &kind.schema["properties"]["spec"]);
    validate::check(&serde_json::json!(inputs), schema, &[Step::Key("spec")])
}

/// The line of the faulty input, for the composite that starts at line `start`.
fn line_in_document(document: &Document<'_>, start: usize, error: &Error) -> Option<usize> {
    let mut path = Vec::new();
    if let Some(items) = document.parse().ok()?.value["items"].as_array() {
        let items: Vec<_> = (0..items.len()).map(|index| [Step::Key("items"), Step::Index(index)]).collect();
        let (item, _) = items.iter().zip(document.positions(&items)).find(|(_, at)| at.line == start)?;
        path.extend(item);
    }
    path.extend(error.path());
    Some(document.positions(&[path]).first()?.line)
}

fn line_in_file(at: &Location, error: &Error) -> Option<usize> {
    let text = crate::text_of_file(&at.file)?;
    let document =
        tenure_yaml::split(&text).into_iter().rfind(|document| document.first_line() <= at.line)?;
    line_in_document(&document, at.line, error)
}
