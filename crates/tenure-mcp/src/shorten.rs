//! Shrinks a JSON value to a size limit, and marks each place where something was left out.

use serde_json::{Map, Value};

#[derive(Clone, Copy)]
struct Bounds {
    text: usize,
    items: usize,
}

/// Ever tighter bounds, tried in order until the value fits. Even the last keeps a whole object name, and shrinks any
/// entry to a few kilobytes at most.
const STEPS: [Bounds; 6] = [
    Bounds { text: 16 << 10, items: 1000 },
    Bounds { text: 1024, items: 200 },
    Bounds { text: 256, items: 100 },
    Bounds { text: 256, items: 25 },
    Bounds { text: 256, items: 5 },
    Bounds { text: 256, items: 1 },
];

/// The keys that hold the cluster's own data, which can have any width and depth. All other keys have the fixed shape
/// of a report.
const FREE_FORM: [&str; 3] = ["declared", "live", "labels"];

pub fn size(value: &Value) -> usize {
    value.to_string().len()
}

/// Shrinks the value to at most `bytes` of JSON. Returns whether the value changed.
pub fn to_fit(value: &mut Value, bytes: usize) -> bool {
    if size(value) <= bytes {
        return false;
    }
    let whole = value.take();
    for bounds in STEPS {
        *value = within(&whole, bounds);
        if size(value) <= bytes {
            break;
        }
    }
    true
}

/// Truncates text so that it takes at most `bytes` in JSON, where a control character takes up to six, and appends
/// how much was left out.
pub fn text(text: &str, bytes: usize) -> String {
    let mut spent = 0;
    let overflow = text.char_indices().find(|(_, c)| {
        spent += match c {
            '"' | '\\' | '\n' | '\t' => 2,
            ..' ' => 6,
            _ => c.len_utf8(),
        };
        spent > bytes
    });
    match overflow {
        Some((end, _)) => format!("{}… [{} more bytes left out]", &text[..end], text.len() - end),
        None => text.to_owned(),
    }
}

fn within(value: &Value, bounds: Bounds) -> Value {
    match value {
        Value::String(string) => text(string, bounds.text).into(),
        Value::Array(items) => items.iter().take(bounds.items).map(|item| within(item, bounds)).collect(),
        Value::Object(members) => {
            let mut kept = Map::new();
            for (key, member) in members {
                if FREE_FORM.contains(&key.as_str()) && !member.is_string() {
                    kept.insert(key.clone(), whole_or_text(member, bounds.text));
                    continue;
                }
                kept.insert(key.clone(), within(member, bounds));
                if let Some(items) = member.as_array().filter(|items| items.len() > bounds.items) {
                    kept.insert(format!("{key}LeftOut"), (items.len() - bounds.items).into());
                }
            }
            kept.into()
        }
        _ => value.clone(),
    }
}

/// The value itself if it fits, or else the start of its JSON as a string. A map with some keys dropped could be
/// mistaken for the real map.
fn whole_or_text(value: &Value, bytes: usize) -> Value {
    let json = value.to_string();
    if json.len() <= bytes { value.clone() } else { text(&json, bytes).into() }
}
