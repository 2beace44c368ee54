//! What a declaration must say for a live value to be no drift, and whether an edited declaration says only that.

use serde_json::Value;

use super::{Edit, Mender, Subject, difference_at, parse};
use crate::declaration::DeclaredObject;
use crate::drift::compare::{self, Difference, Mismatch};
use crate::drift::object_comparison::ObjectComparison;
use crate::drift::{Change, Field, Origin};
use crate::path::{self, FieldPath, Step};
use crate::secrets::{SecretValues, Substituted, fold_string_data, is_withheld};

impl Field {
    /// Why keeping it may lose something.
    pub fn risk_of_keeping(&self) -> Option<&'static str> {
        match self.origin {
            _ if self.has_new_source => Some("this replaces a value that is not applied yet"),
            Origin::Unknown => Some("nothing records whether the source's value was ever deployed"),
            _ => None,
        }
    }
}

impl Subject<'_> {
    /// The edit of the manifest, or why there is none. `current` is the manifest with the edits so far.
    pub fn keep(&self, field: &Field, current: &Value) -> Result<Edit, &'static str> {
        if field.origin == Origin::Source {
            return Err("the source has changed here, and is not applied yet");
        }
        if field.masked
            && matches!(field.path.steps()[..], [Step::Field("metadata"), ..])
            && self.declared.object.is("", "Secret")
        {
            return Err("a Secret's annotations may repeat its values, so they are never written to a file");
        }
        if field.masked || Substituted::is_masked(&field.path) || field.live.as_ref().is_some_and(is_withheld)
        {
            return Err("a Secret's values are never written to a file");
        }
        let compared = self.compared(self.diff.live.as_deref().map(parse).unwrap_or_default());
        let differences = compared.differences(false);
        let difference = difference_at(&differences, &field.path).ok_or("no manifest can declare it")?;
        let chosen = Vec::from_iter(
            self.diff.drift().filter(|it| it.origin != Origin::Source).map(|it| it.path.steps()),
        );
        let (model, target) = (&compared.live.normalized, &compared.declared);
        let mender = Mender { model, target, differences: &differences, chosen: &chosen };
        let path = &difference.path[..];
        let is_in_undeclared_item = |length: usize| {
            matches!(path[length - 1], Step::Item(_)) && path::find(current, &path[..length]).is_none()
        };
        Ok(match &difference.mismatch {
            _ if (1..path.len()).any(is_in_undeclared_item) => {
                return Err("it is inside an item that is not declared");
            }
            Mismatch::Reordered { live, .. } => Edit::of_order(path, live, current),
            Mismatch::Changed { live, .. } | Mismatch::Allocated { live, .. } => {
                mender.edit(difference, Some(Value::clone(live)), false, current)
            }
            Mismatch::Added { live, .. } | Mismatch::Extra { live } => {
                mender.edit(difference, Some(without_defaults(live, path, &differences)), true, current)
            }
            _ => mender.edit(difference, None, false, current),
        })
    }

    /// The findings that are gone if the object is declared as `edited`. `None` if that brings a new finding, or changes
    /// the manifest anywhere else.
    pub fn settled_by(&self, edited: &DeclaredObject<'_>) -> Option<Vec<FieldPath>> {
        let (object, declaration) = (&edited.object, &edited.declaration);
        let (root, classes) = (self.root, self.classes);
        let comparison =
            ObjectComparison { object, declaration, root, classes, dry_run: None, deployments: None };
        let left = comparison.with(self.diff.live.as_deref()?).ok()?.0.drift;
        let is_among = |fields: &[Field], field: &Field| fields.iter().any(|it| it.path == field.path);
        let is_new = |field: &Field| field.ignored_by.is_none() && !is_among(&self.diff.fields, field);
        let original = self.declared.declaration.manifest()?.value();
        let gone = Vec::from_iter(self.diff.drift().filter(|field| !is_among(&left, field)));
        let edits = gone.iter().map(|field| Some((self.keep(field, &original).ok()?, field.change)));
        let edits = edits.collect::<Option<Vec<_>>>()?;
        let may_differ = Vec::from_iter(
            edits.iter().map(|(edit, change)| (&edit.path, edit.index.is_some() && *change == Change::Added)),
        );
        // A Pod template in another order would replace the Pods.
        let [before, after] =
            [self.declared, edited].map(|declared| Subject { declared, ..*self }.reordered_lists());
        let is_proved = after.iter().all(|list| before.contains(list))
            && !left.iter().any(is_new)
            && is_same_but_for(self.declared, edited, &may_differ);
        is_proved.then(|| gone.into_iter().map(|field| field.path.clone()).collect())
    }

    fn reordered_lists(&self) -> Vec<FieldPath> {
        let compared = self.compared(self.diff.live.as_deref().map(parse).unwrap_or_default());
        let differences = compare::stored_differences(compared.sides(), self.root);
        let reordered = differences.iter().filter(|it| matches!(it.mismatch, Mismatch::Reordered { .. }));
        reordered.map(|it| FieldPath::new(&it.path)).collect()
    }
}

/// An added item as somebody would write it: with the parts that the comparison found in it, and no others.
fn without_defaults(item: &Value, path: &[Step<'_>], differences: &[Difference<'_>]) -> Value {
    let Some(Step::Item(keys)) = path.last() else { return item.clone() };
    let parts = differences.iter().filter(|it| it.path.len() > path.len() && it.path.starts_with(path));
    let (mut written, mut done) = (Value::Null, Vec::<&[Step<'_>]>::new());
    for part in parts {
        let Mismatch::Added { live, .. } = part.mismatch else { continue };
        if !done.iter().any(|outer| part.path.starts_with(outer)) {
            let inner =
                Edit::new(&part.path[path.len()..], Some(without_defaults(live, &part.path, differences)));
            let is_item = !matches!(part.path.last(), Some(Step::Field(_)));
            Edit { index: is_item.then_some(usize::MAX), ..inner }.apply(&mut written);
            done.push(&part.path);
        }
    }
    if keys.iter().any(|key| written[key.name] == *key.value) { written } else { item.clone() }
}

/// Whether two renderings of an object are the same, except for what a chart makes at random, and at these paths. Each
/// path comes with whether it leads to a new list item, which only `after` has.
pub fn is_same_but_for(
    before: &DeclaredObject<'_>,
    after: &DeclaredObject<'_>,
    paths: &[(&FieldPath, bool)],
) -> bool {
    let rest = |side: &DeclaredObject<'_>, is_after: bool| {
        let mut manifest = side.declaration.manifest().map(|it| it.value()).unwrap_or_default();
        if side.object.is("", "Secret") {
            fold_string_data(&mut manifest);
        }
        for pointer in side.declaration.random_pointers.iter() {
            manifest.pointer_mut(pointer).map(Value::take);
        }
        for (path, _) in paths.iter().filter(|(_, is_new)| is_after || !is_new) {
            crate::patch::set(&mut manifest, &path.steps(), None);
        }
        without_empty(manifest)
    };
    rest(before, false) == rest(after, true)
}

fn without_empty(value: Value) -> Option<Value> {
    match value {
        Value::Null => None,
        Value::Array(items) if items.is_empty() => None,
        Value::Array(items) => {
            Some(items.into_iter().map(|it| without_empty(it).unwrap_or_default()).collect())
        }
        Value::Object(fields) => {
            let fields = fields.into_iter().filter_map(|(key, value)| Some((key, without_empty(value)?)));
            Some(serde_json::Map::from_iter(fields)).filter(|it| !it.is_empty()).map(Value::from)
        }
        scalar => Some(scalar),
    }
}

/// The values of the declared Secrets, which a patch must not show among the lines around an edit.
#[derive(Default)]
pub struct KnownSecrets(SecretValues);

impl KnownSecrets {
    pub fn of<'o>(objects: impl Iterator<Item = &'o DeclaredObject<'o>>) -> Self {
        let mut values = SecretValues::default();
        for manifest in objects.filter_map(|it| it.declaration.manifest()) {
            if manifest.kind == "Secret" || crate::secrets::mentions_secret(manifest.json.get()) {
                values.add_object(&manifest.kind, manifest.value());
            }
        }
        Self(values)
    }

    pub fn are_in(&self, text: &str) -> bool {
        self.0.are_in(text)
    }
}
