//! Reads manifests: the objects that YAML or JSON text declares, each with its file and line.

mod error;
mod list;
mod object;
#[cfg(test)]
mod tests;

use std::fmt;
use std::sync::Arc;

use serde::Serialize;
use serde_json::Value;
use serde_json::value::RawValue;
use tenure_yaml::{Document, Parsed, RepeatedKey};

pub use self::error::{Hint, ManifestError, Problem};
pub use self::object::describe;
use crate::ApiVersion;
use crate::metadata::Metadata;
use crate::selector::Selector;

/// Stands for a kind, version, namespace or name that SOPS has encrypted.
pub const ENCRYPTED: &str = "<encrypted>";

/// Reads every object of a YAML or JSON stream, in order, and goes on after a bad one.
pub fn parse_stream(file: &Arc<str>, text: &str) -> impl Iterator<Item = Result<Manifest, ManifestError>> {
    tenure_yaml::split(text).into_iter().flat_map(|document| parse_document(file, &document))
}

/// Reads the objects of one document: none if it is empty, and the items if it is a list.
pub fn parse_document(file: &Arc<str>, document: &Document<'_>) -> Vec<Result<Manifest, ManifestError>> {
    let at = |line| Location { file: Arc::clone(file), line };
    let refuse = |line, problem| ManifestError::new(at(line), problem, document.text());
    let (Parsed { value, line, may_repeat_keys }, items) = match document.parse_list() {
        Ok(parsed) => parsed,
        Err(error) => return vec![Err(refuse(error.line, Problem::Syntax(error.cause)))],
    };
    if let Err(problem) = list::check(&value) {
        return vec![Err(refuse(line, problem))];
    }
    let (encrypted, mut read, mut nested) = (value["sops"].is_object(), Vec::new(), Vec::new());
    let mut add = |line, path: &[_], value| {
        for (within, object) in list::flatten(value) {
            nested.extend((!within.is_empty()).then(|| (read.len(), [path, &within].concat())));
            read.push(object::read(&object, at(line), encrypted).map_err(|why| refuse(line, why)));
        }
    };
    for (index, item) in items.into_iter().enumerate() {
        add(item.line, &list::path_of_item(&[], index), list::typed_by(&value, item.into_value()));
    }
    if !value.is_null() && value.get("items") != Some(&Value::Null) {
        add(line, &[], value);
    }

    // The first pass gives no lines for the items of a nested list, so a second pass finds them.
    let (indices, paths): (Vec<_>, Vec<list::Path>) = nested.into_iter().unzip();
    let positions = if paths.is_empty() { Vec::new() } else { document.positions(&paths) };
    for (index, position) in indices.into_iter().zip(positions) {
        let (Ok(Manifest { at, .. }) | Err(ManifestError { at, .. })) = &mut read[index];
        at.line = position.line;
    }
    let mut comments =
        document.text().lines().take(3).take_while(|line| line.is_empty() || line.starts_with(['#', '-']));
    if let Some(template) = comments.find_map(|line| line.strip_prefix("# Source: ")) {
        read.iter_mut().flatten().for_each(|manifest| manifest.template = Some(template.trim_end().into()));
    }
    if may_repeat_keys {
        let mut manifests: Vec<&mut Manifest> = read.iter_mut().flatten().collect();
        for repeat in document.repeated_keys() {
            let holder = manifests.partition_point(|it| it.at.line <= repeat.at.line).saturating_sub(1);
            manifests.get_mut(holder).into_iter().for_each(|it| it.repeated_keys.push(repeat.clone()));
        }
    }
    read
}

/// A line of an input.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Location {
    /// The path as the user gave it, or a description such as `<stdin>`.
    pub file: Arc<str>,
    /// Counted from 1.
    pub line: usize,
}

impl fmt::Display for Location {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}", self.file, self.line)
    }
}

/// One declared object.
#[derive(Clone, Debug)]
pub struct Manifest {
    pub api: ApiVersion,
    pub kind: String,
    /// The namespace as written, which is empty if the manifest names none.
    pub namespace: String,
    /// The name, or the `generateName` prefix if there is no name.
    pub name: String,
    pub at: Location,
    /// The template that `helm template` named above the object, such as `shop/templates/web.yaml`.
    pub template: Option<Arc<str>>,
    /// Whether the object is a Helm or Argo CD hook, which a healthy install may lack.
    pub hook: bool,
    /// Why no live object can be compared with this one.
    pub obstacle: Option<Obstacle>,
    /// The keys that appear twice in the manifest's text. Only the later value of each is in `json`.
    pub repeated_keys: Vec<RepeatedKey>,
    /// The whole object. It is kept as text because a parsed tree is many times larger.
    pub json: Box<RawValue>,
}

/// Whether the repeated key shows that two objects were read as one, as when the `---` between them is lost.
pub fn hides_an_object(repeat: &RepeatedKey) -> bool {
    repeat.is_top_level && ["items", "kind", "metadata"].contains(&repeat.key.as_str())
}

impl Manifest {
    /// The namespace that the manifest names, if it names one.
    pub fn written_namespace(&self) -> Option<&str> {
        Some(self.namespace.as_str()).filter(|namespace| !namespace.is_empty())
    }

    /// Whether the object's labels match. An object with encrypted labels might match, so it is selected.
    pub fn is_selected_by(&self, selector: &Selector) -> bool {
        if selector.is_empty() {
            return true;
        }
        let metadata = Metadata::of(self.json.get()).unwrap_or_default();
        let labels = metadata.labels();
        selector.matches(|key| labels.get(key).map(AsRef::as_ref))
            || (self.obstacle == Some(Obstacle::Encrypted)
                && labels.values().any(|value| object::is_ciphertext(value)))
    }

    pub fn value(&self) -> Value {
        serde_json::from_str(self.json.get()).unwrap_or_default()
    }

    /// Places an object of a chart at its template. `chart` is the chart's folder, if it is one.
    pub fn place_at_template(&mut self, chart: Option<&str>) {
        let Some((name, within)) = self.template.as_deref().and_then(|it| it.split_once('/')) else { return };
        let folder = chart.unwrap_or(name).trim_start_matches("./").trim_end_matches('/');
        let file = if matches!(folder, "" | ".") { within.to_owned() } else { format!("{folder}/{within}") };
        self.at = Location { file: file.into(), line: 1 };
    }

    /// The value of one annotation.
    pub fn annotation(&self, key: &str) -> Option<String> {
        Some(Metadata::of(self.json.get()).ok()?.annotation(key)?.into_owned())
    }
}

/// Why a manifest cannot be compared with a live object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// SOPS has not decrypted the document.
    Encrypted,
    /// The server chooses the name.
    GeneratedName,
}
