//! Words an edit as one of kustomize's patches: a strategic merge patch, or else a JSON patch.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tenure_core::drift::mend::Edit;
use tenure_core::patch;
use tenure_core::path::{self, Step};

use super::{Drafts, Guesses, Wish, apply_all};

/// The object to patch.
pub(super) struct Target<'t> {
    /// Its name before the overlay adds to that.
    pub name: &'t str,
    wish: Wish<'t>,
}

impl<'t> Target<'t> {
    pub fn new(kustomization: &Value, wish: Wish<'t>) -> Self {
        let [prefix, suffix] =
            ["namePrefix", "nameSuffix"].map(|key| kustomization[key].as_str().unwrap_or_default());
        let name = wish.manifest.name.as_str();
        Self { name: name.strip_prefix(prefix).and_then(|it| it.strip_suffix(suffix)).unwrap_or(name), wish }
    }

    /// A base may have added to the name too.
    pub fn may_be_named(&self, name: &Value) -> bool {
        name.as_str().is_some_and(|name| self.name.contains(name))
    }

    fn is_targeted(&self, selector: &Value, patch: &Value) -> bool {
        let (kind, name) = match selector.is_object() {
            true => (&selector["kind"], &selector["name"]),
            false => (&patch["kind"], &patch["metadata"]["name"]),
        };
        *kind == self.wish.manifest.kind && (name.is_null() || self.may_be_named(name))
    }

    fn merged(&self, mut patch: Value) -> Value {
        for edit in self.wish.edits {
            add_to_merge_patch(&mut patch, &edit.path.steps(), edit.value.as_ref(), self.wish.current);
        }
        patch
    }

    fn with_operations(&self, mut operations: Vec<Value>) -> Value {
        let mut object = self.wish.current.clone();
        operations.extend(self.wish.edits.iter().filter_map(|edit| operation(edit, &mut object)));
        operations.into()
    }

    /// What an existing patch could become, each with whether the patch holds the value already.
    fn variants(&self, patch: &Value) -> Vec<(bool, Value)> {
        if let Some(operations) = patch.as_array() {
            let new = self.with_operations(Vec::new());
            let same =
                operations.iter().rposition(|it| it["path"] == new[0]["path"] && it.get("value").is_some());
            let in_place = same.filter(|_| new[0]["op"] == "replace").map(|index| {
                let mut patch = patch.clone();
                patch[index]["value"] = new[0]["value"].clone();
                (true, patch)
            });
            return in_place.into_iter().chain([(false, self.with_operations(operations.clone()))]).collect();
        }
        let holds = self.wish.edits.iter().all(|edit| path::find(patch, &edit.path.steps()).is_some());
        let mut in_place = patch.clone();
        apply_all(self.wish.edits, &mut in_place);
        holds.then_some((true, in_place)).into_iter().chain([(holds, self.merged(patch.clone()))]).collect()
    }
}

/// The guesses in the patches that hold the value already, and those in the other patches for the object.
pub(super) fn in_existing(
    drafts: &Drafts,
    file: &Path,
    kustomization: &Value,
    target: &Target<'_>,
) -> (Guesses, Guesses) {
    let (mut holding, mut others) = (Vec::new(), Vec::new());
    for list in ["patchesJson6902", "patches", "patchesStrategicMerge"] {
        for (index, entry) in
            kustomization[list].as_array().map_or(&[][..], Vec::as_slice).iter().enumerate().rev()
        {
            let patch_file = entry["path"].as_str().or(entry.as_str()).and_then(|name| own_file(file, name));
            let text = match &patch_file {
                Some(path) => drafts.open(path).map(|it| it.1.after.to_string()).unwrap_or_default(),
                None => entry["patch"].as_str().or(entry.as_str()).unwrap_or_default().to_owned(),
            };
            let pointer = format!("/{list}/{index}{}", if entry.is_string() { "" } else { "/patch" });
            for (document, parsed) in tenure_yaml::split(&text).iter().enumerate() {
                let patch = parsed.parse().map(|it| it.value).unwrap_or_default();
                if !(patch.is_object() || patch.is_array()) || !target.is_targeted(&entry["target"], &patch) {
                    continue;
                }
                for (holds, variant) in target.variants(&patch) {
                    let text =
                        tenure_yaml::rewrite(&text, document, &variant).map_err(|cause| cause.to_string());
                    let guess = text.and_then(|text| match &patch_file {
                        Some(path) => drafts.with_text(path, |_| Ok(text)),
                        None => drafts.with_value(file, |it| {
                            it.pointer_mut(&pointer).into_iter().for_each(|it| *it = text.as_str().into())
                        }),
                    });
                    if holds { &mut holding } else { &mut others }.push(guess);
                }
            }
        }
    }
    (holding, others)
}

/// The file that a kustomization names, if it is in that kustomization's folder.
fn own_file(kustomization: &Path, name: &str) -> Option<PathBuf> {
    let (file, folder) =
        (kustomization.with_file_name(name), kustomization.canonicalize().ok()?.with_file_name(""));
    file.canonicalize().ok()?.starts_with(folder).then_some(file)
}

/// Entries for `patches`. A merge patch reads better, but kustomize may reorder a list for it, or replace one.
pub(super) fn new_entries(target: &Target<'_>) -> [Value; 2] {
    let manifest = target.wish.manifest;
    let head = json!({"apiVersion": manifest.api.to_string(), "kind": manifest.kind, "metadata": {"name": target.name}});
    [target.merged(head), target.with_operations(Vec::new())]
        .map(|patch| json!({"target": {"kind": manifest.kind, "name": target.name}, "patch": tenure_yaml::to_yaml(&patch)}))
}

/// `object` is the patched object at the same depth as `patch`.
fn add_to_merge_patch(patch: &mut Value, path: &[Step<'_>], value: Option<&Value>, object: &Value) {
    let Some((step, rest)) = path.split_first() else { return *patch = value.cloned().unwrap_or_default() };
    let (step, inner) = (std::slice::from_ref(step), path::find(object, std::slice::from_ref(step)));
    let mut own = path::find(patch, step).cloned().unwrap_or_default();
    if let ([Step::Item(keys)], Some(item)) = (step, inner) {
        let written = keys.iter().filter(|key| !item[key.name].is_null());
        written.for_each(|key| patch::set(&mut own, &[Step::Field(key.name)], Some(key.value)));
    }
    match (step, value) {
        ([Step::Item(_)], None) if rest.is_empty() => {
            patch::set(&mut own, &[Step::Field("$patch")], Some(&"delete".into()))
        }
        _ => add_to_merge_patch(&mut own, rest, value, inner.unwrap_or(&Value::Null)),
    }
    patch::set(patch, step, Some(&own));
}

/// Makes the edit on `object`, and gives it as an operation of a JSON patch.
fn operation(edit: &Edit, object: &mut Value) -> Option<Value> {
    let before = object.clone();
    let inverse = edit.apply(object);
    let path = inverse.path.steps();
    Some(match (&inverse.value, &edit.value) {
        (_, None) => json!({"op": "remove", "path": pointer(&before, &path)?}),
        (old, _) => {
            let operation = if old.is_some() { "replace" } else { "add" };
            json!({"op": operation, "path": pointer(object, &path)?, "value": path::find(object, &path)?})
        }
    })
}

fn pointer(object: &Value, path: &[Step<'_>]) -> Option<String> {
    let token = |length: usize| match &path[length] {
        Step::Field(name) => Some(format!("/{}", name.replace('~', "~0").replace('/', "~1"))),
        _ => {
            let (list, item) = (path::find(object, &path[..length])?, path::find(object, &path[..=length])?);
            Some(format!("/{}", list.as_array()?.iter().position(|it| it == item)?))
        }
    };
    (0..path.len()).map(token).collect()
}
