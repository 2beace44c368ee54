//! When two scalars mean the same. The schema's type decides. How a value looks counts only in [`look_the_same`].

use jiff::Timestamp;
use serde_json::{Number, Value};

use super::quantity::Quantity;
use crate::schema::{Scalar, Type};

/// Whether a value has only one spelling, so that plain equality is enough to compare it.
pub(crate) fn is_verbatim(ty: Type<'_>, value: &Value) -> bool {
    let is_respelled =
        matches!(ty.scalar(), Some(Scalar::Quantity | Scalar::Bytes | Scalar::Time | Scalar::Duration));
    (value.is_string() || value.is_i64() && ty.scalar() == Some(Scalar::Integer)) && !is_respelled
}

fn agree<T: PartialEq>(a: &Value, b: &Value, read: impl Fn(&str) -> Option<T>) -> bool {
    a.as_str().and_then(&read).is_some_and(|a| Some(a) == b.as_str().and_then(&read))
}

pub(crate) fn same(ty: Type<'_>, declared: &Value, live: &Value) -> bool {
    declared == live
        || match (ty.scalar(), declared, live) {
            (Some(Scalar::Quantity), ..) => {
                quantity(declared).is_some_and(|value| Some(value) == quantity(live))
            }
            (Some(Scalar::Bytes), ..) => agree(declared, live, crate::secrets::decode_base64),
            (Some(Scalar::Time), ..) => agree(declared, live, |text| instant(ty, text)),
            (Some(Scalar::Duration), ..) => agree(declared, live, duration),
            (_, Value::Number(declared), Value::Number(live)) => same_number(declared, live),
            _ => false,
        }
}

/// Whether two scalars read as the same duration, instant or amount, whatever their type. The schemas of custom resources
/// often call those plain strings.
pub(super) fn look_the_same(declared: &Value, live: &Value) -> bool {
    let instant = |value: &Value| value.as_str()?.parse::<Timestamp>().ok();
    let is_same_instant = instant(declared).zip(instant(live)).is_some_and(|(declared, live)| {
        declared == live || (declared.as_second() == live.as_second() && live.subsec_nanosecond() == 0)
    });
    // Two strings without a unit may be versions, such as `1.10` and `1.1`.
    let is_amount = |value: &Value| value.as_str().is_none_or(|text| text.ends_with(char::is_alphabetic));
    let is_same_amount = (is_amount(declared) || is_amount(live))
        && quantity(declared).is_some_and(|amount| Some(amount) == quantity(live));
    is_same_instant || is_same_amount || agree(declared, live, duration)
}

/// Whether `live` is `declared` rounded to thousandths, as the server does in `requests`, `limits` and other
/// resource lists.
pub(crate) fn same_when_rounded(declared: &Value, live: &Value) -> bool {
    let rounded = |value| quantity(value).map(Quantity::to_thousandths);
    rounded(declared).is_some_and(|declared| Some(declared) == rounded(live))
}

fn same_number(a: &Number, b: &Number) -> bool {
    match (a.as_i64(), b.as_i64()) {
        (Some(a), Some(b)) => a == b,
        // The server holds whatever does not fit 64 signed bits as a float.
        _ => a.as_f64() == b.as_f64(),
    }
}

fn quantity(value: &Value) -> Option<Quantity> {
    match value {
        Value::String(text) => Quantity::parse(text),
        Value::Number(number) => Quantity::parse(&number.to_string()),
        _ => None,
    }
}

/// Go's `Time` is stored in whole seconds, and its `MicroTime` in microseconds.
fn instant(ty: Type<'_>, text: &str) -> Option<i128> {
    let precision = match ty.name().rsplit('.').next() {
        Some("Time") => 1_000_000_000,
        Some("MicroTime") => 1_000,
        _ => 1,
    };
    Some(text.parse::<Timestamp>().ok()?.as_nanosecond().div_euclid(precision))
}

/// Parses a duration. The format allows days and weeks, which are always 24 and 168 hours long.
fn duration(text: &str) -> Option<jiff::SignedDuration> {
    if text == "0" {
        return Some(jiff::SignedDuration::ZERO);
    }
    text.parse::<jiff::Span>().ok()?.to_duration(jiff::SpanRelativeTo::days_are_24_hours()).ok()
}
