//! A stream of documents, of which the first is rewritten to the value of the last.

#![no_main]

use serde_json::Value;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Some(before) = values(text) else { return };
    let [_, others @ ..] = &before[..] else { return };
    let Some(wanted) = others.last().filter(|it| it.is_object()) else { return };
    let Ok(rewritten) = tenure_yaml::rewrite(text, 0, wanted) else { return };
    // A document that has become JSON leaves an empty one behind it, which declares nothing.
    let is_filled = |value: &&Value| !value.is_null();
    let after = values(&rewritten).unwrap_or_default();
    let expected = [wanted].into_iter().chain(others);
    assert!(after.iter().filter(is_filled).eq(expected.filter(is_filled)), "it became {rewritten:?}");
});

fn values(text: &str) -> Option<Vec<Value>> {
    tenure_yaml::split(text).iter().map(|document| Some(document.parse().ok()?.value)).collect()
}
