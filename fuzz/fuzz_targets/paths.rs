//! Two lines as a pattern and a field's path, and the first as a label selector, an object's name
//! and a rule's path too.

#![no_main]

use tenure_core::field_query::FieldQuery;
use tenure_core::naming::Named;
use tenure_core::path::FieldPath;
use tenure_core::pattern::Pattern;
use tenure_core::selector::Selector;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (first, path) = text.split_once('\n').unwrap_or((text, ""));
    let fields = FieldPath::of_fields(&Vec::from_iter(path.split('/')));
    Pattern::from(first.to_owned()).covers(&fields);
    assert!(Pattern::from(fields.to_string()).covers(&fields), "a path does not cover itself");
    Selector::parse(first).map(|selector| selector.matches(|_| Some(path))).ok();
    FieldQuery::try_from(first.to_owned()).ok();
    Named::parse(&Vec::from_iter(first.split(' ').map(str::to_owned))).ok();
});
