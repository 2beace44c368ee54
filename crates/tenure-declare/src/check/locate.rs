//! Finds the line and column of each flag, reading each input and parsing each document at most once more.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use serde_json::Value;
use tenure_yaml::{Document, Position, Step};

use super::Finding;
use super::field::follow;
use super::object::Flag;

pub(super) fn findings(flags: Vec<Flag<'_>>, text_of: &dyn Fn(&str) -> Option<String>) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (file, flags) in grouped(flags, |flag| Arc::clone(&flag.manifest.at.file)) {
        let text = text_of(&file).unwrap_or_default();
        let documents = tenure_yaml::split(&text);
        let holder = |flag: &Flag<'_>| {
            documents
                .partition_point(|document| document.first_line() <= flag.manifest.at.line)
                .checked_sub(1)
        };
        for (index, flags) in grouped(flags, holder) {
            let mut found = index.map(|index| positions(&documents[index], &flags)).unwrap_or_default();
            findings.extend(
                flags.into_iter().enumerate().map(|(index, flag)| finding(flag, found.remove(&index))),
            );
        }
    }
    findings
}

fn grouped<T, K: Ord>(items: Vec<T>, key: impl Fn(&T) -> K) -> BTreeMap<K, Vec<T>> {
    let mut groups: BTreeMap<K, Vec<T>> = BTreeMap::new();
    for item in items {
        groups.entry(key(&item)).or_default().push(item);
    }
    groups
}

/// By index, for the flags whose object and value are written in the document and not generated from it.
fn positions(document: &Document<'_>, flags: &[Flag<'_>]) -> HashMap<usize, Position> {
    let root = document.parse().map(|parsed| parsed.value).unwrap_or_default();
    let objects = object_paths(&root, Vec::new());
    let lines = document.positions(&objects).into_iter().map(|position| position.line);
    let by_line: HashMap<_, _> =
        lines.zip(&objects).map(|(line, path)| ((line, name(follow(&root, path))), path)).collect();
    let written = |(index, flag): (usize, &Flag<'_>)| {
        let manifest = flag.manifest;
        // A lone object is found wherever in its document `at` points.
        let path = match objects.as_slice() {
            [only] => only,
            _ => by_line.get(&(manifest.at.line, manifest.name.as_str()))?,
        };
        let object = follow(&root, path);
        // The items of a typed list have no type of their own.
        let agrees = |key, text: &str| object[key] == text || (object[key].is_null() && !path.is_empty());
        let is_same = name(object) == manifest.name
            && agrees("kind", &manifest.kind)
            && agrees("apiVersion", &manifest.api.to_string());
        is_same.then(|| (index, path.clone()))
    };
    let (indexes, paths): (Vec<usize>, Vec<Vec<Step<'_>>>) = flags
        .iter()
        .enumerate()
        .filter_map(written)
        .map(|(index, path)| (index, path.into_iter().chain(flags[index].steps()).collect::<Vec<_>>()))
        .filter(|(index, path)| *follow(&root, path) == flags[*index].value)
        .unzip();
    indexes.into_iter().zip(document.positions(&paths)).collect()
}

fn object_paths(value: &Value, path: Vec<Step<'static>>) -> Vec<Vec<Step<'static>>> {
    let Some(items) = value["items"].as_array() else { return vec![path] };
    let below = |index| [path.as_slice(), &[Step::Key("items"), Step::Index(index)]].concat();
    items.iter().enumerate().flat_map(|(index, item)| object_paths(item, below(index))).collect()
}

fn name(object: &Value) -> &str {
    let metadata = &object["metadata"];
    metadata["name"].as_str().or(metadata["generateName"].as_str()).unwrap_or_default()
}

fn finding(flag: Flag<'_>, position: Option<Position>) -> Finding {
    let Flag { rule, severity, manifest, object, path, message, hint, .. } = flag;
    let Position { line, column } = position.unwrap_or(Position { line: manifest.at.line, column: 1 });
    Finding { rule, severity, file: Arc::clone(&manifest.at.file), line, column, object, path, message, hint }
}
