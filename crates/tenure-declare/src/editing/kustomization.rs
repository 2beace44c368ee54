//! Edits an overlay: its own resources, its `images` and `replicas`, or its patches. Never a base.

use std::path::Path;

use serde_json::{Value, json};
use tenure_core::drift::mend::Edit;
use tenure_core::path::{self, Step};

use super::patches::{self, Target};
use super::values::Image;
use super::{Drafts, Guesses, Wish, in_file};
use crate::kustomize::{FILE_NAMES, kustomization_in};

/// `folder` need have no kustomization, as Flux and Argo CD also deploy plain folders. `source` is the file in which the
/// object is first written.
pub fn in_kustomization(drafts: &Drafts, folder: &Path, source: &Path, wish: Wish<'_>) -> Guesses {
    let inner = source.canonicalize().ok().zip(folder.canonicalize().ok());
    let inner =
        inner.and_then(|(source, folder)| Some(source.parent()?.strip_prefix(folder).ok()?.to_owned()));
    let subfolders = inner.iter().flat_map(|it| it.ancestors()).filter(|it| !it.as_os_str().is_empty());
    let nested = subfolders.map(|it| folder.join(it)).filter(|it| kustomization_in(it).is_some()).last();
    let mut guesses =
        if inner.is_some() && nested.is_none() { in_file(drafts, source, wish) } else { Vec::new() };
    let Some(file) = kustomization_in(folder) else {
        return nested.map_or(guesses, |nested| in_kustomization(drafts, &nested, source, wish));
    };
    // A variable must not be overridden by a patch either.
    if guesses.iter().any(|it| it.as_ref().is_err_and(|cause| cause.ends_with(super::manifest::VARIABLE))) {
        return guesses;
    }
    let kustomization = drafts.value(&file);
    let target = Target::new(&kustomization, wish);
    let (holding, others) = patches::in_existing(drafts, &file, &kustomization, &target);
    guesses.extend(holding);
    if let [edit] = wish.edits {
        let with = |(list, index, entry): (&str, Option<usize>, Value)| {
            drafts.with_value(&file, |kustomization| put(kustomization, list, index, entry))
        };
        guesses.extend(
            images(&kustomization, edit, wish).or_else(|| replicas(&kustomization, edit, &target)).map(with),
        );
    }
    guesses.extend(others);
    guesses.extend(
        patches::new_entries(&target)
            .into_iter()
            .map(|entry| drafts.with_value(&file, |it| put(it, "patches", None, entry))),
    );
    if FILE_NAMES.iter().any(|name| source.ends_with(name)) && wish.manifest.api.group.is_empty() {
        guesses.push(Err(
            "kustomize generates it, and would give it another name with other content".to_owned()
        ));
    }
    guesses
}

/// Replaces the entry at `index` of a list, or adds one.
fn put(kustomization: &mut Value, list: &str, index: Option<usize>, entry: Value) {
    let mut entries = kustomization[list].as_array().cloned().unwrap_or_default();
    match index.and_then(|index| entries.get_mut(index)) {
        Some(old) => *old = entry,
        None => entries.push(entry),
    }
    tenure_core::patch::set(kustomization, &[Step::Field(list)], Some(&entries.into()));
}

/// The first entry that `fits`, with its index.
fn entry_in(list: &Value, fits: impl Fn(&Value) -> bool) -> Option<(usize, &Value)> {
    list.as_array()?.iter().enumerate().find(|(_, entry)| entry.is_object() && fits(entry))
}

fn images(
    kustomization: &Value,
    edit: &Edit,
    wish: Wish<'_>,
) -> Option<(&'static str, Option<usize>, Value)> {
    let steps = edit.path.steps();
    path::ends_with(&steps, &["image"]).then_some(())?;
    let (old, new) =
        (Image::of(path::find(wish.current, &steps)?.as_str()?), Image::of(edit.value.as_ref()?.as_str()?));
    let found = entry_in(&kustomization["images"], |it| it.get("newName").unwrap_or(&it["name"]) == old.name);
    let mut entry = found.map_or_else(|| json!({"name": old.name}), |it| it.1.clone());
    let name = if entry["name"] == new.name { "" } else { new.name };
    let is_same_version = found.is_none() && (old.tag, old.digest) == (new.tag, new.digest);
    let [tag, digest] = [new.tag, new.digest].map(|part| if is_same_version { "" } else { part });
    for (key, text) in [("newName", name), ("newTag", tag), ("digest", digest)] {
        tenure_core::patch::set(&mut entry, &[Step::Field(key)], (!text.is_empty()).then_some(&text.into()));
    }
    Some(("images", found.map(|it| it.0), entry))
}

fn replicas(
    kustomization: &Value,
    edit: &Edit,
    target: &Target<'_>,
) -> Option<(&'static str, Option<usize>, Value)> {
    let count = edit.value.as_ref().filter(|_| edit.path.is(&["spec", "replicas"]))?;
    let list = &kustomization["replicas"];
    let found = entry_in(list, |it| it["name"] == target.name)
        .or_else(|| entry_in(list, |it| target.may_be_named(&it["name"])));
    let name = found.map_or(target.name.into(), |it| it.1["name"].clone());
    Some(("replicas", found.map(|it| it.0), json!({"name": name, "count": count})))
}
