//! Any bytes as a stream of manifests.

#![no_main]

use serde_json::Value;
use tenure_yaml::{Document, Item, Step};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = tenure_yaml::decode(bytes);
    tenure_core::manifest::parse_stream(&"fuzz.yaml".into(), &text).for_each(drop);
    for document in tenure_yaml::split(&text) {
        document.positions(&[[Step::Key("items"), Step::Index(1), Step::Key("metadata")]]);
        let Ok(whole) = document.parse() else { continue };
        assert_eq!(joined(&document).as_ref(), Some(&whole.value), "a list reads otherwise item by item");
        if document.text().is_ascii()
            && !document.text().trim_start().starts_with('{')
            && whole.value.is_object()
        {
            // A character outside ASCII leaves the text to the full parser.
            let slow = format!("# é\n{}", document.text());
            let slow = tenure_yaml::split(&slow).first().map(|slow| slow.parse().map(|it| it.value));
            assert_eq!(slow.as_ref(), Some(&Ok(whole.value.clone())), "the two parsers disagree");
        }
        if whole.value.is_object() {
            let written = tenure_yaml::to_yaml(&whole.value);
            let again = tenure_yaml::split(&written).first().map(|again| again.parse().map(|it| it.value));
            assert_eq!(again, Some(Ok(whole.value)), "it does not read back from {written}");
        }
    }
});

fn joined(document: &Document<'_>) -> Option<Value> {
    let (mut rest, items) = document.parse_list().ok()?;
    if !items.is_empty() {
        rest.value["items"] = items.into_iter().map(Item::into_value).collect();
    }
    Some(rest.value)
}
