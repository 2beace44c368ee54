//! Parses JSON documents, with the same limits and the same treatment of numbers as YAML documents.

use serde_json::value::RawValue;
use serde_json::{Map, Value};

use crate::document::{ITEMS, Item};
use crate::{Cause, Error, Position, limits, scalar};

/// `depth` is how many mappings and lists enclose the text.
pub(crate) fn parse(text: &str, first_line: usize, depth: usize) -> Result<Value, Error> {
    if text.len() > limits::VALUES && separators(text) > limits::VALUES {
        return Err(Cause::TooManyValues.at(first_line));
    }
    let mut value = serde_json::from_str(text)
        .map_err(|error| cause(&error).at(first_line + error.line().saturating_sub(1)))?;
    normalize(&mut value, depth).map_err(|cause| cause.at(first_line))?;
    Ok(value)
}

/// See [`crate::Document::parse_list`].
pub(crate) fn parse_list(text: &str, start: Position) -> Result<(Value, Vec<Item>), Error> {
    let may_be_list = text.starts_with('{') && text.contains("\"items\"");
    if !may_be_list || serde_json::from_str::<&RawValue>(text).is_err() {
        return Ok((parse(text, start.line, 0)?, Vec::new()));
    }
    let (mut members, mut rest, mut items) = (Members::of(text, start), Map::new(), Vec::new());
    let mut values = 0;
    while let (Some((key_at, key)), Some((at, value))) = (members.next(), members.next()) {
        let key = parse(key, key_at.line, 1)?.as_str().unwrap_or_default().to_owned();
        // The later of two equal keys wins.
        if key == ITEMS {
            items.clear();
        }
        let is_list = key == ITEMS && value.starts_with('[');
        values += 1 + if is_list { Members::of(value, at).count() } else { separators(value) };
        if values > limits::VALUES {
            return Err(Cause::TooManyValues.at(at.line));
        }
        if is_list {
            let item = |(at, item): (Position, &str)| Ok(Item::new(at.line, &parse(item, at.line, 2)?));
            items = Members::of(value, at).map(item).collect::<Result<_, _>>()?;
        }
        rest.insert(key, parse(if is_list { "[]" } else { value }, at.line, 1)?);
    }
    Ok((rest.into(), items))
}

/// Counts `,`, `[` and `{`. Each nested value follows one of them, so the count bounds a tree's size before it is
/// built.
fn separators(text: &str) -> usize {
    text.bytes().filter(|byte| matches!(byte, b',' | b'[' | b'{')).count()
}

/// How many keys valid JSON text has. Outside strings, a colon follows each key and nothing else.
pub(crate) fn keys_written(text: &str) -> usize {
    let (mut keys, mut in_string, mut bytes) = (0, false, text.bytes());
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'"' => in_string = !in_string,
            b':' if !in_string => keys += 1,
            _ => {}
        }
    }
    keys
}

pub(crate) fn keys_kept(value: &Value) -> usize {
    match value {
        Value::Array(items) => items.iter().map(keys_kept).sum(),
        Value::Object(fields) => fields.len() + fields.values().map(keys_kept).sum::<usize>(),
        _ => 0,
    }
}

fn cause(error: &serde_json::Error) -> Cause {
    let message = error.to_string();
    match message.split(" at line ").next() {
        Some("recursion limit exceeded") => Cause::TooDeep,
        // Only errors about data quote the input.
        Some(problem) if !error.is_data() => Cause::Json(problem.to_owned()),
        _ => Cause::Json("unexpected value".to_owned()),
    }
}

fn normalize(value: &mut Value, depth: usize) -> Result<(), Cause> {
    match value {
        Value::Array(_) | Value::Object(_) if depth >= limits::DEPTH => Err(Cause::TooDeep),
        Value::Array(items) => items.iter_mut().try_for_each(|item| normalize(item, depth + 1)),
        Value::Object(fields) => fields.values_mut().try_for_each(|field| normalize(field, depth + 1)),
        Value::Number(number) if !number.is_i64() => {
            *number = number.as_f64().and_then(scalar::number).ok_or(Cause::NotFinite)?;
            Ok(())
        }
        _ => Ok(()),
    }
}

/// The items of a JSON array, or the keys and values of an object in turn, each with its position and its text.
pub(crate) struct Members<'a> {
    rest: &'a str,
    at: Position,
}

impl<'a> Members<'a> {
    pub(crate) fn of(text: &'a str, at: Position) -> Self {
        Self { rest: text, at }
    }

    /// How much of the text follows the member that was read last.
    pub(crate) fn bytes_left(&self) -> usize {
        self.rest.len()
    }
}

impl<'a> Iterator for Members<'a> {
    type Item = (Position, &'a str);

    fn next(&mut self) -> Option<Self::Item> {
        let from_member = self.rest.trim_start().strip_prefix(['{', '[', ',', ':'])?.trim_start();
        let mut values = serde_json::Deserializer::from_str(from_member).into_iter::<&RawValue>();
        let member = values.next()?.ok()?.get();
        let at = self.at.after(&self.rest[..self.rest.len() - from_member.len()]);
        *self = Self { rest: &from_member[member.len()..], at: at.after(member) };
        Some((at, member))
    }
}
