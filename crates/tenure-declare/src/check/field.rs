//! A value together with its path, so that a rule can report the place of what it has read.

use serde_json::Value;
use tenure_yaml::Step;

/// A place in an object. Where nothing is written the value is null, so a rule can go deeper without checking each
/// step.
#[derive(Clone)]
pub(super) struct Field<'v> {
    pub value: &'v Value,
    pub path: Vec<Step<'v>>,
}

impl<'v> Field<'v> {
    /// The field at a dotted path below this field, such as `spec.replicas`.
    pub fn get(&self, keys: &'static str) -> Self {
        keys.split('.').fold(self.clone(), |mut field, key| {
            field.value = &field.value[key];
            field.path.push(Step::Key(key));
            field
        })
    }

    /// The field at the end of these steps.
    pub fn at<'s>(self, steps: impl Iterator<Item = Step<'s>>) -> Option<Self> {
        steps.into_iter().try_fold(self, |field, step| match step {
            Step::Key(key) => field.entries().find(|(own, _)| *own == key).map(|(_, child)| child),
            Step::Index(index) => field.items().nth(index),
        })
    }

    pub fn items(&self) -> impl Iterator<Item = Self> + use<'v> {
        let (list, items) = (self.clone(), self.value.as_array().into_iter().flatten());
        items.enumerate().map(move |(index, item)| list.child(Step::Index(index), item))
    }

    pub fn entries(&self) -> impl Iterator<Item = (&'v str, Self)> + use<'v> {
        let (mapping, entries) = (self.clone(), self.value.as_object().into_iter().flatten());
        entries.map(move |(key, value)| (key.as_str(), mapping.child(Step::Key(key), value)))
    }

    /// The value as a string, or the empty string if it is of another type.
    pub fn text(&self) -> &'v str {
        self.value.as_str().unwrap_or_default()
    }

    pub fn is_set(&self) -> bool {
        !self.value.is_null()
    }

    fn child(&self, step: Step<'v>, value: &'v Value) -> Self {
        Self { value, path: [self.path.as_slice(), &[step]].concat() }
    }
}
