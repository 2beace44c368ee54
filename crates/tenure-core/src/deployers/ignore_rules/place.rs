//! The part of an object that an ignore rule names, written as a JSON Pointer or as a path in jq.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

/// A path of more segments is not read. No object is nested so deeply.
const MOST_SEGMENTS: usize = 128;

/// The default is the whole object.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Place(Vec<Segment>);

#[derive(Clone, Debug, PartialEq)]
enum Segment {
    /// A field's name or, in a list, a position.
    Key(String),
    /// Every item of a list, or every entry of a map.
    Each,
}

/// One step of a plain jq path: `.name`, `."name"`, `["name"]`, `[2]`, `[]`, or a pipe into another path.
static JQ_STEP: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let quoted = r#""(?:[^"\\]|\\.)*""#;
    Regex::new(&format!(
        r"^\s*(?:\|\s*)?(?:\.(?<word>[A-Za-z_]\w*)|\.(?<quoted>{quoted})|\.?\[\s*(?:(?<key>{quoted})|(?<position>\d+))?\s*\])\??"
    ))
    .ok()
});

impl Place {
    /// Reads RFC 6901, such as `/metadata/annotations/example.com~1owner`.
    pub fn of_pointer(pointer: &str) -> Option<Self> {
        let mut tokens = pointer.split('/');
        tokens.next().filter(|start| start.is_empty())?;
        Self::new(tokens.map(|token| Segment::Key(token.replace("~1", "/").replace("~0", "~"))).collect())
    }

    /// Reads a path such as `.webhooks[]?.clientConfig.caBundle`. `None` for anything more, such as `select(…)`.
    pub fn of_jq(expression: &str) -> Option<Self> {
        let (mut rest, mut segments) =
            (Some(expression.trim()).filter(|it| it.starts_with('.'))?, Vec::new());
        while !rest.is_empty() && segments.len() <= MOST_SEGMENTS {
            let step = JQ_STEP.as_ref()?.captures(rest)?;
            let [bare, quoted] = [["word", "position"], ["quoted", "key"]]
                .map(|names| names.into_iter().find_map(|name| Some(step.name(name)?.as_str())));
            segments.push(match (bare, quoted) {
                (Some(bare), _) => Segment::Key(bare.to_owned()),
                (_, Some(quoted)) => Segment::Key(serde_json::from_str(quoted).ok()?),
                (None, None) => Segment::Each,
            });
            rest = rest.get(step.get(0)?.end()..)?;
        }
        Self::new(segments)
    }

    fn new(segments: Vec<Segment>) -> Option<Self> {
        (segments.len() <= MOST_SEGMENTS).then_some(Self(segments))
    }

    /// Removes what the object has in this place.
    pub fn remove_from(&self, object: &mut Value) {
        remove(object, &self.0);
    }
}

fn remove(value: &mut Value, segments: &[Segment]) {
    match (value, segments) {
        (Value::Object(entries), [] | [Segment::Each]) => entries.clear(),
        (Value::Array(items), [Segment::Each]) => items.clear(),
        (Value::Object(entries), [Segment::Key(key)]) => _ = entries.remove(key),
        (Value::Array(items), [Segment::Key(key)]) => {
            if let Some(position) = key.parse().ok().filter(|position| *position < items.len()) {
                items.remove(position);
            }
        }
        (Value::Object(entries), [Segment::Each, rest @ ..]) => {
            entries.values_mut().for_each(|entry| remove(entry, rest))
        }
        (Value::Array(items), [Segment::Each, rest @ ..]) => {
            items.iter_mut().for_each(|item| remove(item, rest))
        }
        (Value::Object(entries), [Segment::Key(key), rest @ ..]) => {
            entries.get_mut(key).into_iter().for_each(|entry| remove(entry, rest))
        }
        (Value::Array(items), [Segment::Key(key), rest @ ..]) => {
            let item = key.parse().ok().and_then(|position: usize| items.get_mut(position));
            item.into_iter().for_each(|item| remove(item, rest));
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn without(place: Option<Place>) -> Value {
        let mut object = json!({"a/b~": 1, "list": [{"x": 1, "y": 2}, {"x": 3}]});
        place.unwrap().remove_from(&mut object);
        object
    }

    #[test]
    fn a_pointer_names_keys_and_positions() {
        assert_eq!(without(Place::of_pointer("/a~1b~0")), json!({"list": [{"x": 1, "y": 2}, {"x": 3}]}));
        assert_eq!(without(Place::of_pointer("/list/0")), json!({"a/b~": 1, "list": [{"x": 3}]}));
        assert_eq!(without(Place::of_pointer("/list/9/x")), without(Place::of_pointer("/absent")));
        assert_eq!(without(Place::of_pointer("")), json!({}));
        assert_eq!(Place::of_pointer("spec/replicas"), None);
    }

    #[test]
    fn a_plain_jq_path_is_read_in_each_spelling() {
        for path in [".list[].x", ".list[]?.x?", ".list | .[] | .x", r#".["list"].[]."x""#] {
            assert_eq!(without(Place::of_jq(path))["list"], json!([{"y": 2}, {}]), "{path}");
        }
        assert_eq!(Place::of_jq(r#"."a/b~""#), Place::of_pointer("/a~1b~0"));
        assert_eq!(Place::of_jq(".list[1].x"), Place::of_pointer("/list/1/x"));
    }

    #[test]
    fn other_jq_is_not_guessed_at() {
        let long = ".a".repeat(MOST_SEGMENTS + 1);
        for path in
            [r#".list[] | select(.x == 1)"#, ".a, .b", "..", ".", "", ".a-b", ".list[-1]", "[0]", &long]
        {
            assert_eq!(Place::of_jq(path), None, "{path}");
        }
    }
}
