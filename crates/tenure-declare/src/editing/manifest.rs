//! Edits an object where it is written, or the composite that makes it.

use std::path::Path;

use serde_json::Value;
use tenure_core::drift::mend::Edit;
use tenure_core::path;
use tenure_yaml::{Step, follow};

use super::{Drafts, Guesses, Wish, apply_all, value_edits};
use crate::composites::document;
use crate::locate::object_paths;

pub(super) const VARIABLE: &str = "the value comes from a variable";

/// `file` is the one that the manifest's location names.
pub fn in_file(drafts: &Drafts, file: &Path, wish: Wish<'_>) -> Guesses {
    let changed = match drafts.open(file) {
        Ok((_, changed)) => changed,
        Err(cause) => return vec![Err(cause)],
    };
    // Drafts move lines, but no document and no object.
    let (original, line) = (tenure_yaml::split(&changed.before), wish.manifest.at.line);
    let last = original.iter().rposition(|it| it.first_line() <= line).unwrap_or(0);
    let first = original.iter().position(|it| it.first_line() == original[last].first_line()).unwrap_or(0);
    let mut guesses = Vec::new();
    for (index, document) in tenure_yaml::split(&changed.after).iter().enumerate().take(last + 1).skip(first)
    {
        let whole = document.parse().map(|it| it.value).unwrap_or_default();
        for place in object_paths(&whole, Vec::new()) {
            for edited in edited(follow(&whole, &place), wish) {
                guesses.push(drafts.with_text(file, |text| {
                    let mut whole = whole.clone();
                    *follow_mut(&mut whole, &place).ok_or("the file has changed")? = edited?;
                    tenure_yaml::rewrite(text, index, &whole).map_err(|cause| cause.to_string())
                }));
            }
        }
    }
    guesses
}

/// What the written object could become. Nothing, if the wish is about another object.
fn edited(written: &Value, wish: Wish<'_>) -> Vec<Result<Value, String>> {
    let name = written["metadata"]["name"].as_str().unwrap_or_default();
    if let Some(inputs) = document::inputs_of(written) {
        let with = |edits: Vec<Edit>| {
            let mut composite = written.clone();
            composite.get_mut("spec").into_iter().for_each(|spec| apply_all(&edits, spec));
            Ok(composite)
        };
        let reason = format!(
            "no input of the {} {name} sets this field",
            written["kind"].as_str().unwrap_or_default()
        );
        return value_edits(&inputs, wish).into_iter().map(with).chain([Err(reason)]).collect();
    }
    // The items of a typed list have no kind, and kustomize may have added to the name.
    if !(written["kind"] == wish.manifest.kind || written["kind"].is_null())
        || !wish.manifest.name.contains(name)
    {
        return Vec::new();
    }
    let holds_variable = |edit: &Edit| {
        let [own, rendered] = [written, wish.current].map(|side| path::find(side, &edit.path.steps()));
        own != rendered && own.is_some_and(|it| it.to_string().contains("${"))
    };
    if wish.edits.iter().any(holds_variable) {
        return vec![Err(VARIABLE.to_owned())];
    }
    let mut object = written.clone();
    apply_all(wish.edits, &mut object);
    vec![Ok(object)]
}

pub(super) fn follow_mut<'v>(root: &'v mut Value, path: &[Step<'_>]) -> Option<&'v mut Value> {
    path.iter().try_fold(root, |value, step| match *step {
        Step::Key(key) => value.get_mut(key),
        Step::Index(index) => value.get_mut(index),
    })
}
