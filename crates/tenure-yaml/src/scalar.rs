//! Gives scalars their types, by kubectl's variant of YAML 1.1.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Number, Value};

use crate::Cause;

/// A scalar with its type, before it becomes a JSON key or value.
#[derive(Clone)]
pub(crate) enum Scalar {
    Null,
    Bool(bool),
    Int(i64),
    /// Above `i64::MAX`.
    Unsigned(u64),
    Float(f64),
    Text(String),
    /// `<<`, which is special only as a key.
    Merge,
}

impl Scalar {
    pub(crate) fn resolve(text: String, tag: Option<&str>, plain: bool) -> Result<Self, Cause> {
        let standard_tag = tag.and_then(|tag| tag.strip_prefix("tag:yaml.org,2002:"));
        let untagged = plain && tag.is_none();
        if text == "<<" && (untagged || tag == Some("!") || standard_tag == Some("merge")) {
            return Ok(Self::Merge);
        }
        match standard_tag {
            None if untagged => Ok(infer(&text).unwrap_or(Self::Text(text))),
            Some("binary") => {
                let bytes = BASE64_STANDARD.decode(text.replace(['\r', '\n'], "")).map_err(|_| Cause::Tag)?;
                Ok(Self::Text(String::from_utf8_lossy(&bytes).into_owned()))
            }
            Some(tag @ ("null" | "bool" | "int" | "float")) => match (tag, infer(&text)) {
                ("null", Some(fitting @ Self::Null))
                | ("bool", Some(fitting @ Self::Bool(_)))
                | ("int", Some(fitting @ (Self::Int(_) | Self::Unsigned(_))))
                | ("float", Some(fitting @ Self::Float(_))) => Ok(fitting),
                ("float", Some(Self::Int(whole))) => Ok(Self::Float(whole as f64)),
                _ => Err(Cause::Tag),
            },
            _ => Ok(Self::Text(text)),
        }
    }

    pub(crate) fn into_value(self) -> Result<Value, Cause> {
        Ok(match self {
            Self::Null => Value::Null,
            Self::Bool(flag) => flag.into(),
            Self::Int(whole) => whole.into(),
            Self::Unsigned(whole) => number(whole as f64).ok_or(Cause::NotFinite)?.into(),
            Self::Float(float) => number(float).ok_or(Cause::NotFinite)?.into(),
            Self::Text(text) => text.into(),
            Self::Merge => "<<".into(),
        })
    }

    /// A key gets its type first and is then printed, so `on` becomes `true`.
    pub(crate) fn into_key(self) -> Result<String, Cause> {
        match self {
            Self::Null | Self::Unsigned(_) => Err(Cause::Key),
            Self::Bool(flag) => Ok(flag.to_string()),
            Self::Int(whole) => Ok(whole.to_string()),
            Self::Float(float) => Ok(float_key(float as f32)),
            Self::Text(text) => Ok(text),
            Self::Merge => Ok("<<".to_owned()),
        }
    }
}

/// The number that a float becomes once Go has printed it as JSON: `1.0` becomes the integer `1`.
pub(crate) fn number(float: f64) -> Option<Number> {
    if float.fract() == 0.0 && float.abs() < 1e21 {
        let printed = float.to_string().parse().ok();
        if let Some(whole) = printed.and_then(Number::from_i128) {
            return Some(whole);
        }
    }
    Number::from_f64(float)
}

/// The null, boolean or number that unquoted text stands for. `None` if it is a string.
fn infer(text: &str) -> Option<Scalar> {
    Some(match text {
        "" | "~" | "null" | "Null" | "NULL" => Scalar::Null,
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => {
            Scalar::Bool(true)
        }
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => {
            Scalar::Bool(false)
        }
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => Scalar::Float(f64::INFINITY),
        "-.inf" | "-.Inf" | "-.INF" => Scalar::Float(f64::NEG_INFINITY),
        ".nan" | ".NaN" | ".NAN" => Scalar::Float(f64::NAN),
        _ => match text.as_bytes().first()? {
            b'0'..=b'9' | b'+' | b'-' => {
                let text = text.replace('_', "");
                integer(&text).or_else(|| float(&text))?
            }
            // After a leading dot, an underscore counts only between digits.
            b'.' if text.split('_').skip(1).all(|part| part.starts_with(|c: char| c.is_ascii_digit()))
                && text.rsplit('_').skip(1).all(|part| part.ends_with(|c: char| c.is_ascii_digit())) =>
            {
                float(&text.replace('_', ""))?
            }
            _ => return None,
        },
    })
}

fn integer(text: &str) -> Option<Scalar> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', ..] => (8, unsigned),
        _ => (10, unsigned),
    };
    // Only a binary number may have its sign after the prefix.
    if digits.starts_with(['+', '-']) && !text.starts_with("0b") {
        return None;
    }
    let magnitude = i128::from_str_radix(digits, radix).ok()?;
    match i64::try_from(if text.starts_with('-') { -magnitude } else { magnitude }) {
        Ok(whole) => Some(Scalar::Int(whole)),
        Err(_) if unsigned == text => u64::try_from(magnitude).ok().map(Scalar::Unsigned),
        Err(_) => None,
    }
}

/// `1e999` and `+inf` stay text.
fn float(text: &str) -> Option<Scalar> {
    text.parse().ok().filter(|float: &f64| float.is_finite()).map(Scalar::Float)
}

/// Prints a float that is used as a key, as Go's shortest `%g` does.
fn float_key(float: f32) -> String {
    let scientific = format!("{float:e}");
    let parts = scientific.split_once('e').and_then(|(digits, power)| Some((digits, power.parse().ok()?)));
    match parts {
        Some((_, -4..6_i32)) => float.to_string(),
        Some((digits, power)) => format!("{digits}e{power:+03}"),
        None if float.is_nan() => ".nan".to_owned(),
        None if float < 0.0 => "-.inf".to_owned(),
        None => ".inf".to_owned(),
    }
}
