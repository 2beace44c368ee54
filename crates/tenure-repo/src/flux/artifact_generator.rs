//! The files of an ExternalArtifact that an ArtifactGenerator copies together from other sources.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;
use tenure_core::{GroupKind, ObjectRef};

use super::source_ignore::{SourceIgnore, glob};
use super::{SOURCES, source, source_ref};
use crate::helm::values;
use crate::pass::{Files, Pass};
use crate::tree::{Entry, Tree, child, file_name, from_root};
use crate::yaml::{self, items, text, texts};
use crate::{Result, Unrendered, failed};

pub fn generator_kind() -> GroupKind {
    GroupKind::new("source.extensions.fluxcd.io", "ArtifactGenerator")
}

/// The ExternalArtifacts that a generator makes.
pub fn artifacts_of(generator: &ObjectRef, json: &str) -> Vec<ObjectRef> {
    let object: Value = serde_json::from_str(json).unwrap_or_default();
    let names = items(&object["spec"]["artifacts"]).map(|artifact| text(&artifact["name"]));
    names.map(|name| ObjectRef::new(SOURCES, "ExternalArtifact", &generator.namespace, name)).collect()
}

/// `spec` is the generator's.
pub(super) fn files(
    pass: &mut Pass<'_>,
    id: &ObjectRef,
    spec: &Value,
    applied: &str,
    depth: usize,
) -> Result<Files> {
    let artifact = items(&spec["artifacts"]).find(|it| it["name"] == *id.name).unwrap_or(&Value::Null);
    let mut sources = BTreeMap::new();
    for (alias, _) in items(&artifact["copy"]).map(|copy| split(&copy["from"])) {
        let source = items(&spec["sources"]).find(|it| it["alias"] == alias);
        let source = source_ref(
            source.ok_or_else(|| failed(format!("{id} copies from an unknown source")))?,
            &id.namespace,
        );
        let is_origin = ["originRevision", "revision"].iter().any(|key| split(&artifact[key]).0 == alias);
        sources
            .entry(alias)
            .or_insert_with(|| source::files(pass, &source, if is_origin { applied } else { "" }, depth + 1));
    }
    let is_elsewhere = |files: &Result<Files>| matches!(files, Err(Unrendered::Elsewhere(_)));
    let is_all_elsewhere = sources.values().all(is_elsewhere);
    let whole = |(alias, files): (_, Result<Files>)| match files {
        Err(Unrendered::Elsewhere(cause)) if !is_all_elsewhere => Err(Unrendered::OnlyOnRecord(cause)),
        files => Ok((alias, files?)),
    };
    let sources: BTreeMap<&str, Files> = sources.into_iter().map(whole).collect::<Result<_>>()?;

    let key = format!(
        "{:?} {}",
        Vec::from_iter(sources.iter().map(|(alias, it)| (alias, &it.key))),
        artifact["copy"]
    );
    let tree = pass.renderer.artifacts.get(key.clone(), || {
        let mut tree = Tree::default();
        for operation in items(&artifact["copy"]) {
            if let Some(source) = sources.get(split(&operation["from"]).0) {
                copy(&source.tree, operation, &mut tree)?;
            }
        }
        let (ignore, mut packed) = (SourceIgnore::new(&Tree::default(), "")?, Tree::default());
        let kept = tree.below("").filter(|(path, _)| !ignore.covers(path));
        kept.for_each(|(path, entry)| packed.insert(path.to_owned(), entry.clone()));
        Ok(Arc::new(packed))
    })?;
    Ok(Files { tree, commit: String::new(), key })
}

/// Reads `@ALIAS/PATH`.
fn split(place: &Value) -> (&str, &str) {
    let place = text(place).trim_start_matches('@');
    place.split_once('/').unwrap_or((place, ""))
}

fn copy(source: &Tree, operation: &Value, artifact: &mut Tree) -> Result<()> {
    if operation["strategy"] == "Extract" {
        return Err(Unrendered::OnlyOnRecord("its source is extracted from an archive".to_owned()));
    }
    let (from, to) = (from_root(split(&operation["from"]).1)?, from_root(split(&operation["to"]).1)?);
    let is_pattern = |text: &str| text.contains(['*', '?', '[', ']']);
    // A pattern selects at its own depth, and a folder that it selects is copied whole.
    let selected = glob(&from.replace("**", "*")).map(|it| it.compile_matcher());
    let is_selected = |path: &str| {
        let start = Vec::from_iter(path.split('/').take(from.split('/').count())).join("/");
        from.is_empty() || selected.as_ref().is_some_and(|it| it.is_match(start))
    };
    let root = Vec::from_iter(from.split('/').take_while(|name| !is_pattern(name))).join("/");
    let excluded = Vec::from_iter(texts(&operation["exclude"]).flat_map(|pattern| {
        let pattern = if pattern.contains('/') { pattern.to_owned() } else { format!("**/{pattern}") };
        [glob(&pattern), glob(&format!("{pattern}/**"))].into_iter().flatten().map(|it| it.compile_matcher())
    }));

    let mut is_empty = true;
    for (path, entry) in source.below("").filter(|(path, _)| is_selected(path)) {
        let within_root = path.strip_prefix(&child(&root, "")).unwrap_or(path);
        is_empty = false;
        if excluded.iter().any(|pattern| pattern.is_match(path) || pattern.is_match(within_root)) {
            continue;
        }
        let is_into_folder = text(&operation["to"]).ends_with('/') || artifact.is_folder(&to);
        let target = match from.strip_suffix("/**") {
            Some(folder) if !is_pattern(folder) => child(&to, within_root),
            _ if is_pattern(&from) => child(&to, path),
            _ if path != from => child(&to, &child(file_name(&from), within_root)),
            _ if is_into_folder => child(&to, file_name(path)),
            _ => to.clone(),
        };
        let entry = match (entry, artifact.file(&target)?) {
            (Entry::File(over), Some(base)) if operation["strategy"] == "Merge" => {
                let mut merged = yaml::mapping(&target, &base.read(&target)?)?;
                values::merge(&mut merged, &yaml::mapping(path, &over.read(path)?)?);
                tenure_yaml::to_yaml(&merged).as_bytes().into()
            }
            _ => entry.clone(),
        };
        artifact.insert(target, entry);
    }
    if is_empty { Err(failed(format!("its source copies {from}, which matches no file"))) } else { Ok(()) }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_form_of_copy_puts_files_where_flux_does() {
        let source =
            Tree::of(&[("apps/base/a.yaml", "a: 1"), ("apps/base/test/b.yaml", ""), ("apps/c.yaml", "c: 1")]);
        for (from, to, exclude, paths) in [
            ("apps/**", "", "", "base/a.yaml base/test/b.yaml c.yaml"),
            ("apps/base/**", "x/", "test", "x/a.yaml"),
            ("apps/*.yaml", "x/", "", "x/apps/c.yaml"),
            ("apps/base/", "x", "test/**", "x/base/a.yaml"),
            ("apps/c.yaml", "x/", "", "x/c.yaml"),
            ("apps/c.yaml", "x", "", "x"),
        ] {
            let exclude = Vec::from_iter(exclude.split_whitespace());
            let operation =
                json!({"from": format!("@git/{from}"), "to": format!("@artifact/{to}"), "exclude": exclude});
            let mut artifact = Tree::default();
            copy(&source, &operation, &mut artifact).unwrap();
            assert_eq!(Vec::from_iter(artifact.below("").map(|it| it.0)).join(" "), paths, "{operation}");
        }

        let mut artifact = Tree::of(&[("values.yaml", "a: 1")]);
        let merge = json!({"from": "@git/apps/c.yaml", "to": "@artifact/values.yaml", "strategy": "Merge"});
        copy(&source, &merge, &mut artifact).unwrap();
        assert_eq!(artifact.read("values.yaml").unwrap(), b"a: 1\nc: 1\n");
    }
}
