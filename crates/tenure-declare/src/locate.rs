//! Finds where a declared value is written in its file.
//!
//! A [`Manifest`] records only the file and line at which its object starts, so loading pays nothing for this module.
//! A [`Locator`] parses the object's document again when it is asked. `check` uses it to point at a finding. It also
//! gives exact spans, with which one value can be rewritten while the comments around it stay.

#[cfg(test)]
mod tests;

use std::collections::HashMap;

use serde_json::Value;
use tenure_core::manifest::Manifest;
use tenure_core::path::{self, FieldPath};
use tenure_yaml::{Document, NoSpan, Outline, Position, Spans, Step, follow};

/// Why a declared value has no span in its file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LocateError {
    /// The object was generated, as by a composite, or kustomize renamed it, or the file has changed since.
    #[error("the object is not written in the file")]
    NoObject,
    /// The file has another value than the manifest has, as after a kustomize patch.
    #[error("the file holds another value than the one that was declared")]
    Differs,
    /// For example, a container has two `env` entries of the same name.
    #[error("more than one list item or object fits")]
    Ambiguous,
    #[error(transparent)]
    NoSpan(#[from] NoSpan),
}

/// Answers questions about the manifests that were loaded from one file.
///
/// It keeps only the document that it parsed last, so ask about manifests in the order of their lines.
pub struct Locator<'t> {
    documents: Vec<Document<'t>>,
    /// The length of the byte order mark that precedes the documents, if there is one.
    skipped: usize,
    parsed: Option<Objects<'t>>,
}

impl<'t> Locator<'t> {
    /// `text` is the content of the file that the manifests' locations name.
    pub fn new(text: &'t str) -> Self {
        let content = text.strip_prefix('\u{FEFF}').unwrap_or(text);
        Self { documents: tenure_yaml::split(content), skipped: text.len() - content.len(), parsed: None }
    }

    /// Where the manifest's value at `path` and its key are written. Byte offsets index the text given to
    /// [`Self::new`]. It is an error unless the span holds exactly the value that the manifest declares.
    pub fn spans(&mut self, manifest: &Manifest, path: &FieldPath) -> Result<Spans, LocateError> {
        let (skipped, path) = (self.skipped, path.steps());
        let declared: Value = serde_json::from_str(manifest.json.get()).unwrap_or_default();
        let (outline, object) = self.object(manifest)?;
        let written = follow(outline.value(), object);
        // Items are looked up in each value separately, since a patch may have reordered a list.
        let in_file = by_index(written, &path)?;
        let mut spans = outline.spans(&[object, &in_file].concat())?;
        let in_manifest = by_index(&declared, &path).map_err(|_| LocateError::Differs)?;
        // The items of a typed list, such as a PodList, gain `kind` and `apiVersion` when they are loaded.
        if !path.is_empty() && follow(written, &in_file) != follow(&declared, &in_manifest) {
            return Err(LocateError::Differs);
        }
        for span in spans.key.iter_mut().chain([&mut spans.value]) {
            span.bytes = span.bytes.start + skipped..span.bytes.end + skipped;
        }
        Ok(spans)
    }

    /// Where a message about `path` should point, as [`Outline::position`] defines it. `None` if the file does not
    /// hold the manifest's object, or holds another value than `expected` at that path.
    pub(crate) fn position(
        &mut self,
        manifest: &Manifest,
        path: &[Step<'_>],
        expected: &Value,
    ) -> Option<Position> {
        let (outline, object) = self.object(manifest).ok()?;
        let path = [object, path].concat();
        (follow(outline.value(), &path) == expected).then(|| outline.position(&path))
    }

    /// The line of the value at `path` in the object that starts at `line`, or else of the nearest value that holds it.
    pub fn nearest_line(&self, line: usize, path: &FieldPath) -> Option<usize> {
        let outline = self.documents.iter().rfind(|it| it.first_line() <= line)?.outline().ok()?;
        let object = object_paths(outline.value(), Vec::new())
            .into_iter()
            .rfind(|it| outline.position(it).line <= line)?;
        let (written, path) = (follow(outline.value(), &object), path.steps());
        let within = (1..=path.len()).rev().find_map(|length| by_index(written, &path[..length]).ok())?;
        Some(outline.position(&[object, within].concat()).line)
    }

    /// The document that holds the manifest's object, and the object's path in that document.
    fn object(&mut self, manifest: &Manifest) -> Result<(&Outline<'t>, &[Step<'static>]), LocateError> {
        let above =
            &self.documents[..self.documents.partition_point(|it| it.first_line() <= manifest.at.line)];
        let first_line = above.last().ok_or(LocateError::NoObject)?.first_line();
        // Several JSON documents can start on one line.
        let candidates = &above[above.partition_point(|it| it.first_line() < first_line)..];
        self.parsed.take_if(|parsed| parsed.first_line != first_line);
        self.parsed.get_or_insert_with(|| Objects::new(first_line, candidates)).find(manifest)
    }
}

/// The objects of the documents that start on one line. A `kind: List` has many.
struct Objects<'t> {
    first_line: usize,
    outlines: Vec<Outline<'t>>,
    /// For each object, the index of its outline and its path there.
    all: Vec<(usize, Vec<Step<'static>>)>,
    /// Indices into `all`, by line and name, and then by namespace.
    by_line: HashMap<(usize, String), HashMap<String, Vec<usize>>>,
}

impl<'t> Objects<'t> {
    fn new(first_line: usize, documents: &[Document<'t>]) -> Self {
        let outlines = Vec::from_iter(documents.iter().filter_map(|document| document.outline().ok()));
        let (mut all, mut by_line) = (Vec::new(), HashMap::<_, HashMap<_, Vec<_>>>::new());
        for (index, outline) in outlines.iter().enumerate() {
            for path in object_paths(outline.value(), Vec::new()) {
                let object = follow(outline.value(), &path);
                let namespace = object["metadata"]["namespace"].as_str().unwrap_or_default();
                let named =
                    by_line.entry((outline.position(&path).line, name(object).to_owned())).or_default();
                named.entry(namespace.to_owned()).or_default().push(all.len());
                all.push((index, path));
            }
        }
        Self { first_line, outlines, all, by_line }
    }

    fn find(&self, manifest: &Manifest) -> Result<(&Outline<'t>, &[Step<'static>]), LocateError> {
        let candidates = match self.by_line.get(&(manifest.at.line, manifest.name.clone())) {
            // kustomize may have changed the namespace, so it only chooses among objects that share a line and name.
            Some(named) => match named.get(&manifest.namespace) {
                Some(exact) => exact.clone(),
                None => named.values().flatten().copied().collect(),
            },
            // A document's only object is found wherever in that document the location points.
            None => Vec::from_iter((self.all.len() == 1).then_some(0)),
        };
        let mut fitting = candidates
            .into_iter()
            .map(|index| (&self.outlines[self.all[index].0], self.all[index].1.as_slice()))
            .filter(|(outline, path)| is_same(follow(outline.value(), path), !path.is_empty(), manifest));
        match (fitting.next(), fitting.next()) {
            (Some(only), None) => Ok(only),
            (Some(_), Some(_)) => Err(LocateError::Ambiguous),
            (None, _) => Err(LocateError::NoObject),
        }
    }
}

pub(crate) fn object_paths(value: &Value, path: Vec<Step<'static>>) -> Vec<Vec<Step<'static>>> {
    let Some(items) = value["items"].as_array() else { return vec![path] };
    let below = |index| [path.as_slice(), &[Step::Key("items"), Step::Index(index)]].concat();
    items.iter().enumerate().flat_map(|(index, item)| object_paths(item, below(index))).collect()
}

fn is_same(object: &Value, is_list_item: bool, manifest: &Manifest) -> bool {
    // The items of a typed list, such as a PodList, have no `kind` or `apiVersion` of their own.
    let agrees = |key, text: &str| object[key] == text || (object[key].is_null() && is_list_item);
    name(object) == manifest.name
        && agrees("kind", &manifest.kind)
        && agrees("apiVersion", &manifest.api.to_string())
}

fn name(object: &Value) -> &str {
    let metadata = &object["metadata"];
    metadata["name"].as_str().or(metadata["generateName"].as_str()).unwrap_or_default()
}

/// Turns a path that names list items by their keys or value into one that names them by their index in `object`.
fn by_index<'p>(object: &Value, path: &[path::Step<'p>]) -> Result<Vec<Step<'p>>, LocateError> {
    let (mut value, mut steps) = (object, Vec::new());
    for step in path {
        let items = value.as_array().map_or(&[][..], Vec::as_slice);
        let step = match step {
            path::Step::Field(name) => Step::Key(name),
            path::Step::Item(keys) => {
                let found = path::find_item(items.iter(), keys).ok_or(NoSpan::Absent)?;
                only_index(items, |item| keys.iter().all(|key| item[key.name] == found[key.name]))?
            }
            path::Step::Member(member) => only_index(items, |item| item == *member)?,
        };
        value = step.get(value).ok_or(NoSpan::Absent)?;
        steps.push(step);
    }
    Ok(steps)
}

fn only_index(items: &[Value], fits: impl Fn(&Value) -> bool) -> Result<Step<'static>, LocateError> {
    let index = items.iter().position(&fits).ok_or(NoSpan::Absent)?;
    if items[index + 1..].iter().any(fits) { Err(LocateError::Ambiguous) } else { Ok(Step::Index(index)) }
}
