//! Finds values in an object by a dotted path that leads through lists, such as `spec.rules.backendRefs.name`.

use serde::Deserialize;
use serde_json::Value;
use tenure_yaml::{Step, follow};

/// Each part is a key, several keys as in `a|b`, or `*` for any. `[*]` after a list's key is allowed, and adds nothing.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct FieldQuery(Vec<Vec<String>>);

impl TryFrom<String> for FieldQuery {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let plain = text.replace("[*]", "").replace("[]", "");
        let parts =
            Vec::from_iter(plain.split('.').map(|part| Vec::from_iter(part.split('|').map(str::to_owned))));
        match parts.iter().flatten().any(|key| key.is_empty() || key.contains(['[', ']', ' '])) {
            true => Err(format!("`{text}` is not a path such as `spec.backends.name`")),
            false => Ok(Self(parts)),
        }
    }
}

/// Is given a value, the struct that holds it, and its path.
type Visit<'f, 'v> = &'f mut dyn FnMut(&'v Value, &'v Value, &[Step<'v>]);

impl FieldQuery {
    /// Visits each value that is not null. `path` is where `root` lies.
    pub(crate) fn visit<'v>(&self, root: &'v Value, path: &mut Vec<Step<'v>>, visit: Visit<'_, 'v>) {
        descend(&self.0, root, root, path, visit);
    }

    /// The values as text. A struct that has fields reads as `{}`, and an empty one as absent.
    pub(crate) fn texts(&self, root: &Value) -> Vec<String> {
        let mut texts = Vec::new();
        self.visit(root, &mut Vec::new(), &mut |value, _, _| match value {
            Value::String(text) => texts.push(text.clone()),
            Value::Object(fields) => texts.extend((!fields.is_empty()).then(|| "{}".to_owned())),
            scalar => texts.push(scalar.to_string()),
        });
        texts
    }

    pub(crate) fn starts_with(&self, key: &str) -> bool {
        self.0.first().is_some_and(|first| first == &[key])
    }
}

fn descend<'v>(
    parts: &[Vec<String>],
    value: &'v Value,
    holder: &'v Value,
    path: &mut Vec<Step<'v>>,
    visit: Visit<'_, 'v>,
) {
    match (value, parts.split_first()) {
        (Value::Null, _) => {}
        (Value::Array(items), _) => {
            for (index, item) in items.iter().enumerate() {
                path.push(Step::Index(index));
                descend(parts, item, holder, path, visit);
                path.pop();
            }
        }
        (_, None) => visit(value, holder, path),
        (Value::Object(fields), Some((keys, rest))) => {
            for (key, field) in fields.iter().filter(|(key, _)| keys.iter().any(|it| it == *key || it == "*"))
            {
                path.push(Step::Key(key));
                descend(rest, field, value, path, visit);
                path.pop();
            }
        }
        _ => {}
    }
}

/// The path as reports show it. A list item is shown by its name if it has a simple one, as in `env[name=A]`, and
/// otherwise by its index, which a `FieldPath` cannot hold.
pub fn spell(root: &Value, path: &[Step<'_>]) -> String {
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
