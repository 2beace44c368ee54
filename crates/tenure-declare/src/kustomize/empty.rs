//! Finds the parts of a kustomization that yield no object. kustomize skips them silently.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::kustomization_in;

/// The fields whose entries are files, or the folders of other kustomizations.
const INCLUDES: [&str; 3] = ["bases", "components", "resources"];
/// The other fields that can bring objects.
const GENERATORS: [&str; 5] =
    ["configMapGenerator", "generators", "helmChartInflationGenerator", "helmCharts", "secretGenerator"];

/// The local files with no object and the kustomizations with no entry, in this kustomization and all that it includes.
pub(crate) fn empty_parts(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let (mut empty, mut queue, mut seen) = (Vec::new(), vec![folder.to_owned()], HashSet::new());
    while let Some(path) = queue.pop() {
        // Skip a path that was seen before, or that does not exist locally and so is a remote resource.
        if !path.canonicalize().is_ok_and(|real| seen.insert(real)) {
            continue;
        }
        let documents = documents(&kustomization_in(&path).unwrap_or_else(|| path.clone()));
        let is_empty = if path.is_dir() {
            let entries =
                |field: &&str| documents.first().and_then(|it| it[field].as_array()).into_iter().flatten();
            queue.extend(
                INCLUDES.iter().flat_map(entries).filter_map(|entry| Some(path.join(entry.as_str()?))),
            );
            // A component may rightly hold nothing but patches.
            let is_component = documents.first().is_some_and(|it| it["kind"] == "Component");
            let changes = documents
                .first()
                .and_then(Value::as_object)
                .into_iter()
                .flatten()
                .any(|(_, it)| it.as_array().is_some_and(|it| !it.is_empty()) || it.is_object());
            INCLUDES.iter().chain(&GENERATORS).flat_map(entries).next().is_none()
                && !(is_component && changes)
        } else {
            documents.iter().all(|document| document["items"].as_array().is_some_and(Vec::is_empty))
        };
        empty.extend(is_empty.then_some(path));
    }
    empty.into_iter()
}

/// The file's documents, except empty ones. A document that only kustomize can parse is returned as null.
fn documents(file: &Path) -> Vec<Value> {
    let text = crate::text_of_file(&file.to_string_lossy()).unwrap_or_default();
    let parsed = tenure_yaml::split(&text).into_iter().map(|document| document.parse().map(|it| it.value));
    parsed.filter(|value| *value != Ok(Value::Null)).map(Result::unwrap_or_default).collect()
}
