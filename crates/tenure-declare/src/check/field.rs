//! A value that knows the way to itself, so that a rule can point at what it reads.

use serde_json::Value;
use tenure_yaml::{Step, follow};

/// A place in an object. Where nothing is written its value is null, so rules read on without checking.
#[derive(Clone)]
pub(super) struct Field<'v> {
    pub value: &'v Value,
    pub path: Vec<Step<'v>>,
}

impl<'v> Field<'v> {
    /// The field below this one, by keys with dots between them.
    pub fn get(&self, keys: &'static str) -> Self {
        keys.split('.').fold(self.clone(), |mut field, key| {
            field.value = &field.value[key];
            field.path.push(Step::Key(key));
            field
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

    /// Empty for anything but text.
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

/// The path as reports spell it. A list item goes by its name if it has one.
pub(super) fn spell(root: &Value, path: &[Step<'_>]) -> String {
    let is_word = |text: &str| {
        !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-')
    };
    let spell_step = |(depth, step): (usize, &Step<'_>)| match *step {
        Step::Key(key) if !is_word(key) => format!("[{}]", Value::from(key)),
        Step::Key(key) if depth == 0 => key.to_owned(),
        Step::Key(key) => format!(".{key}"),
        Step::Index(index) => match follow(root, &path[..=depth])["name"].as_str() {
            Some(name) if is_word(name) => format!("[name={name}]"),
            _ => format!("[{index}]"),
        },
    };
    path.iter().enumerate().map(spell_step).collect()
}
