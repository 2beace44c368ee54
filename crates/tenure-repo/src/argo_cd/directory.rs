//! A source that is a folder of plain manifests.

use std::sync::Arc;

use globset::{GlobBuilder, GlobMatcher};
use tenure_core::manifest::{Manifest, parse_stream};

use super::Source;
use crate::tree::{Entry, child};
use crate::yaml::given;
use crate::{Result, failed};

const SKIP: &str = "+argocd:skip-file-rendering";

pub(super) fn render(Source { spec, tree, folder, .. }: &Source<'_>) -> Result<Vec<Manifest>> {
    let settings = &spec["directory"];
    let [include, exclude] = ["include", "exclude"].map(|key| given(&settings[key]).map(matcher));
    let matches =
        |pattern: &Option<GlobMatcher>, name: &str| pattern.as_ref().is_some_and(|it| it.is_match(name));
    let mut manifests = Vec::new();
    for (name, entry) in
        tree.below(folder).filter(|(name, _)| settings["recurse"] == true || !name.contains('/'))
    {
        let (path, extension) = (child(folder, name), name.rsplit_once('.').map_or("", |(_, it)| it));
        let is_chosen = ["yaml", "yml", "json", "jsonnet"].contains(&extension)
            && include.as_ref().is_none_or(|pattern| matches(pattern, name))
            && !exclude.as_ref().is_some_and(|pattern| matches(pattern, name));
        let may_hold_chosen = settings["recurse"] == true && matches!(entry, Entry::Unavailable(_));
        let Some(file) = (if is_chosen || may_hold_chosen { tree.file(&path)? } else { None }) else {
            continue;
        };
        let bytes = file.read(&path)?;
        let text = tenure_yaml::decode(&bytes);
        if text.contains(SKIP) {
            continue;
        }
        if extension == "jsonnet" {
            return Err(failed(format!("{path} is Jsonnet")));
        }
        // Argo CD skips a YAML file that shows no sign of being a manifest, such as a chart's values.
        let mut is_manifest =
            extension == "json" || ["apiVersion:", "kind:", "metadata:"].iter().all(|it| text.contains(it));
        for read in parse_stream(&Arc::from(path), &text) {
            match read {
                Ok(manifest) => manifests.push(manifest),
                Err(error) if is_manifest => return Err(failed(error.to_string())),
                Err(_) => break,
            }
            is_manifest = true;
        }
    }
    Ok(manifests)
}

/// Here `*` matches `/` too. A pattern that is not valid matches nothing.
fn matcher(pattern: &str) -> Option<GlobMatcher> {
    let mut characters: Vec<char> = pattern.chars().collect();
    characters.dedup_by(|a, b| *a == '*' && *b == '*');
    let glob = GlobBuilder::new(&String::from_iter(characters))
        .backslash_escape(true)
        .empty_alternates(true)
        .build();
    Some(glob.ok()?.compile_matcher())
}
