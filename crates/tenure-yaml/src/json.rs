//! JSON documents, held to the same depth and the same numbers as YAML ones.

use serde_json::Value;

use crate::{Cause, Error, limits, scalar};

pub(crate) fn parse(text: &str, first_line: usize) -> Result<Value, Error> {
    let mut value = serde_json::from_str(text)
        .map_err(|error| cause(&error).at(first_line + error.line().saturating_sub(1)))?;
    settle(&mut value, 0).map_err(|cause| cause.at(first_line))?;
    Ok(value)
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

fn settle(value: &mut Value, depth: usize) -> Result<(), Cause> {
    match value {
        Value::Array(_) | Value::Object(_) if depth >= limits::DEPTH => Err(Cause::TooDeep),
        Value::Array(items) => items.iter_mut().try_for_each(|item| settle(item, depth + 1)),
        Value::Object(fields) => fields.values_mut().try_for_each(|field| settle(field, depth + 1)),
        Value::Number(number) if !number.is_i64() => {
            *number = number.as_f64().and_then(scalar::number).ok_or(Cause::NotFinite)?;
            Ok(())
        }
        _ => Ok(()),
    }
}
