//! Guesses which of a chart's values, or of a composite's inputs, yields a field: one that holds the declared value, or
//! one whose name is like the field's.

use std::path::Path;

use serde_json::{Value, json};
use tenure_core::drift::mend::Edit;
use tenure_core::path::{self, FieldPath, Step};

use super::{Drafts, Guesses, Wish, apply_all};

/// Each guess costs a run of Helm.
const MOST_GUESSES: usize = 16;
/// Fields that say nothing of which value is meant.
const COMMON_FIELDS: [&str; 5] = ["metadata", "name", "spec", "template", "value"];

/// `values` are all of the chart's, with its defaults.
pub fn in_values_file(drafts: &Drafts, file: &Path, values: &Value, wish: Wish<'_>) -> Guesses {
    value_edits(values, wish).iter().map(|edits| drafts.with_value(file, |it| apply_all(edits, it))).collect()
}

/// Merges mappings key by key. Anything else in `over` replaces what was there, a null too.
pub fn merge_values(base: &mut Value, over: &Value) {
    for (key, value) in over.as_object().into_iter().flatten() {
        match base.get_mut(key) {
            Some(old) if old.is_object() && value.is_object() => merge_values(old, value),
            _ => tenure_core::patch::set(base, &[Step::Field(key)], Some(value)),
        }
    }
}

/// The edits of the user's values that may grant the wish, the likeliest first.
pub fn value_edits(values: &Value, wish: Wish<'_>) -> Vec<Vec<Edit>> {
    let [edit] = wish.edits else { return Vec::new() };
    let field = edit.path.steps();
    let (old, hints) = (path::find(wish.current, &field), hints(wish, &edit.path));
    let (mut guesses, mut open) = (Vec::new(), vec![(Vec::new(), values)]);
    while let Some((keys, value)) = open.pop() {
        for (key, inner) in value.as_object().into_iter().flatten() {
            let keys = [&keys[..], &[key.as_str()]].concat();
            let node = Node { keys: &keys, value: inner };
            let [by_value, by_name] = [node.by_value(old, edit), node.by_name(edit)];
            let found = node.as_image(&field, edit).into_iter().map(|it| (4, it));
            let found = found
                .chain(by_value.into_iter().map(|it| (3, it)))
                .chain(by_name.into_iter().map(|it| (0, it)));
            guesses.extend(found.map(|(bonus, edits)| (bonus + likeness(&keys, &hints), edits)));
            open.push((keys, inner));
        }
    }
    guesses.sort_by_key(|(score, _)| -score);
    let mut distinct = Vec::new();
    for (_, edits) in guesses {
        if !edits.is_empty() && distinct.len() < MOST_GUESSES && !distinct.contains(&edits) {
            distinct.push(edits);
        }
    }
    distinct
}

/// Text in which to look for the words of a value's name.
fn hints(Wish { manifest, .. }: Wish<'_>, field: &FieldPath) -> String {
    let template = manifest.template.as_deref().and_then(|it| it.split_once('/')).map_or("", |it| it.1);
    let pod = if field.steps().contains(&Step::Field("template")) { "pod" } else { "" };
    format!("{} {} {template} {field} {pod}", manifest.kind, manifest.name).to_lowercase()
}

fn likeness(keys: &[&str], hints: &str) -> i32 {
    let mut spaced = String::new();
    for character in keys.join(" ").chars() {
        spaced.extend(character.is_uppercase().then_some(' '));
        spaced.extend(character.to_lowercase());
    }
    let words = spaced.split_whitespace().filter(|word| !["count", "extra"].contains(word));
    words.map(|word| if hints.contains(word.trim_end_matches('s')) { 2 } else { -3 }).sum()
}

/// One of the values, with the keys that lead to it.
struct Node<'n> {
    keys: &'n [&'n str],
    value: &'n Value,
}

impl Node<'_> {
    fn set(&self, below: &[Step<'_>], value: Option<Value>) -> Edit {
        Edit::new(
            &Vec::from_iter(self.keys.iter().map(|key| Step::Field(key)).chain(below.iter().cloned())),
            value,
        )
    }

    fn key(&self) -> String {
        self.keys.last().map(|key| key.to_lowercase()).unwrap_or_default()
    }

    /// If this is the declared value or a part of it, or a list that holds it.
    fn by_value(&self, old: Option<&Value>, edit: &Edit) -> Vec<Vec<Edit>> {
        let Some((old, new)) = old.zip(edit.value.as_ref()).filter(|_| !self.value.is_object()) else {
            return Vec::new();
        };
        replacements(self.value, old, new).into_iter().map(|value| vec![self.set(&[], Some(value))]).collect()
    }

    /// If this is named like a field on the edit's path, as `extraEnv` is like `env`, the rest of the path goes below it.
    fn by_name(&self, edit: &Edit) -> Vec<Vec<Edit>> {
        let (path, key) = (edit.path.steps(), self.key());
        let is_like = |step: &Step<'_>| match step {
            Step::Field("data") => key.contains("config") || key == "data",
            Step::Field(name) => {
                !COMMON_FIELDS.contains(name) && key.contains(name.to_lowercase().trim_end_matches('s'))
            }
            _ => false,
        };
        let rests =
            path.iter().enumerate().filter(|(_, step)| is_like(step)).map(|(index, _)| &path[index + 1..]);
        rests.flat_map(|rest| self.below(rest, edit)).map(|edit| vec![edit]).collect()
    }

    fn below(&self, rest: &[Step<'_>], edit: &Edit) -> Vec<Edit> {
        // Removing the user's value brings back the chart's default, which only a null removes.
        let set = |below: &[Step<'_>], value: Option<Value>| match value {
            None => vec![self.set(below, None), self.set(below, Some(Value::Null))],
            value => vec![self.set(below, value)],
        };
        let mut edits = Vec::new();
        // Variables are often given as a mapping from their names.
        if let ([Step::Item(keys), inner @ ..], Value::Object(_) | Value::Null) = (rest, self.value)
            && let Some(name) = keys.first().and_then(|key| key.value.as_str())
        {
            let value = edit.value.as_ref().map(|it| if inner.is_empty() { &it["value"] } else { it });
            edits = set(&[Step::Field(name)], value.cloned());
        }
        let fields = &rest[..rest.iter().take_while(|step| matches!(step, Step::Field(_))).count()];
        let mut edited = self.value.clone();
        match rest {
            [] => edited = edit.value.clone().unwrap_or_default(),
            _ => _ = Edit { path: FieldPath::new(rest), ..edit.clone() }.apply(&mut edited),
        }
        let is_same_shape = self.value.is_null()
            || !edited.is_object() && !edited.is_array() && !self.value.is_object()
            || std::mem::discriminant(&edited) == std::mem::discriminant(self.value)
            || edit.value.is_none();
        if edited != *self.value && is_same_shape {
            edits.extend(set(fields, path::find(&edited, fields).filter(|it| !it.is_null()).cloned()));
        }
        edits
    }

    /// Charts split an image in many ways.
    fn as_image(&self, field: &[Step<'_>], edit: &Edit) -> Vec<Vec<Edit>> {
        let is_image =
            path::ends_with(field, &["image"]) && self.key().contains("image") && self.value.is_object();
        let Some(new) = edit.value.as_ref().and_then(Value::as_str).filter(|_| is_image).map(Image::of)
        else {
            return Vec::new();
        };
        let name_key = ["repository", "image", "name"]
            .into_iter()
            .find(|key| self.value[*key].is_string())
            .unwrap_or("repository");
        let (registry, path) = new.name.split_once('/').unwrap_or(("", new.name));
        let names = [vec![], vec![(name_key, new.name)], vec![("registry", registry), (name_key, path)]];
        let with_version = |name: Vec<(&str, &str)>| {
            let parts = name.into_iter().chain([("tag", new.tag), ("digest", new.digest)]);
            let changed = parts.filter(|(key, text)| self.value[*key].as_str().unwrap_or_default() != *text);
            changed.map(|(key, text)| self.set(&[Step::Field(key)], Some(json!(text)))).collect()
        };
        names.into_iter().map(with_version).collect()
    }
}

/// Each way to make `value` yield `new` where it has yielded `old`, as a whole or as a part of that text.
fn replacements(value: &Value, old: &Value, new: &Value) -> Vec<Value> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    match value {
        _ if value == old => vec![new.clone()],
        Value::Array(items) => {
            let with = |index: usize, item| {
                Value::from_iter([&items[..index], &[item], &items[index + 1..]].concat())
            };
            let each = items.iter().enumerate().map(|(index, it)| (index, replacements(it, old, new)));
            each.flat_map(|(index, found)| found.into_iter().map(move |item| with(index, item))).collect()
        }
        Value::Object(fields) => {
            let with = |key: &String, field| {
                Value::from_iter(fields.clone().into_iter().chain([(key.clone(), field)]))
            };
            let each = fields.iter().map(|(key, it)| (key, replacements(it, old, new)));
            each.flat_map(|(key, found)| found.into_iter().map(move |field| with(key, field))).collect()
        }
        Value::Null => Vec::new(),
        scalar => {
            let (own, old, new) = (text(scalar), text(old), text(new));
            let places = old.match_indices(&own).filter(|_| !own.is_empty());
            let mut parts = places.filter_map(|(start, _)| {
                new.strip_prefix(old.get(..start)?)?.strip_suffix(old.get(start + own.len()..)?)
            });
            let typed = |part: &str| {
                serde_json::from_str(part).ok().filter(|_| !scalar.is_string()).unwrap_or_else(|| json!(part))
            };
            Vec::from_iter(parts.next().map(typed))
        }
    }
}

/// The parts of an image's reference. One that it lacks is empty.
pub(super) struct Image<'i> {
    pub name: &'i str,
    pub tag: &'i str,
    pub digest: &'i str,
}

impl<'i> Image<'i> {
    pub fn of(reference: &'i str) -> Self {
        let (rest, digest) = reference.split_once('@').unwrap_or((reference, ""));
        // A colon before the last slash belongs to the registry's port.
        let (name, tag) = rest.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).unwrap_or((rest, ""));
        Self { name, tag, digest }
    }
}
