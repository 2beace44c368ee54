//! Puts a chart's values together, as Flux does before it calls Helm.

use serde_json::Value;
pub(crate) use tenure_declare::editing::merge_values as merge;

use crate::yaml::entry;

const MOST_ITEMS: usize = 65_536;
const MOST_NESTING: usize = 30;

/// The value that Helm's `--set` makes of text. `None` for text that would set further values, after a comma.
pub fn parse(text: &str, keeps_text: bool) -> Option<Value> {
    let scalar = |text: String| match text.to_lowercase().as_str() {
        _ if keeps_text => text.into(),
        "true" => true.into(),
        "false" => false.into(),
        "null" => Value::Null,
        digits if digits == "0" || !digits.starts_with('0') => {
            digits.parse::<i64>().map_or_else(|_| text.clone().into(), Value::from)
        }
        _ => text.into(),
    };
    match text.strip_prefix('{').and_then(|list| list.strip_suffix('}')) {
        Some(list) => Some(split(list, ',').into_iter().map(scalar).collect()),
        None => <[String; 1]>::try_from(split(text, ',')).ok().map(|[only]| scalar(only)),
    }
}

/// Sets the value at a path of `--set`, such as `a.b[0].c`. `None` if the path is not valid.
pub fn set(values: &mut Value, path: &str, value: Value) -> Option<()> {
    if path.matches(['.', '[']).count() > MOST_NESTING {
        return None;
    }
    let mut place = values;
    for step in split(path, '.') {
        let mut parts = step.split('[');
        place = entry(place, parts.next()?);
        for index in parts {
            let index = index.strip_suffix(']')?.parse::<usize>().ok().filter(|index| *index < MOST_ITEMS)?;
            if !place.is_array() {
                *place = Value::Array(Vec::new());
            }
            let items = place.as_array_mut()?;
            items.resize(items.len().max(index + 1), Value::Null);
            place = items.get_mut(index)?;
        }
    }
    *place = value;
    Some(())
}

/// A backslash makes the next character plain.
fn split(text: &str, separator: char) -> Vec<String> {
    let (mut parts, mut part, mut characters) = (Vec::new(), String::new(), text.chars());
    while let Some(character) = characters.next() {
        match character {
            '\\' => part.extend(characters.next()),
            _ if character == separator => parts.push(std::mem::take(&mut part)),
            _ => part.push(character),
        }
    }
    parts.push(part);
    parts
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_target_path_is_read_as_helm_reads_set() {
        let mut values = json!({"image": {"name": "a"}});
        for (path, text) in [
            ("image.tag", "12"),
            (r"notes.example\.com/a", r"x\,y"),
            ("hosts[1].on", "TRUE"),
            ("ids", "{1,007}"),
        ] {
            set(&mut values, path, parse(text, false).unwrap()).unwrap();
        }
        let expected = json!({
            "image": {"name": "a", "tag": 12}, "notes": {"example.com/a": "x,y"},
            "hosts": [null, {"on": true}], "ids": [1, "007"],
        });
        assert_eq!(values, expected);
        assert_eq!((parse("12", true), parse("a,b=c", false)), (Some(json!("12")), None));
        assert_eq!(set(&mut values, "hosts[99999999]", Value::Null), None);
    }
}
