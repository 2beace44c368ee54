//! Two lines as a pattern and a field's path, and the first as a label selector and an object's name too.

#![no_main]

use tenure_core::naming::Named;
use tenure_core::policy::Pattern;
use tenure_core::selector::Selector;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (first, path) = text.split_once('\n').unwrap_or((text, ""));
    Pattern::from(first.to_owned()).covers(path);
    assert!(Pattern::from(path.to_owned()).covers(path), "a path does not cover itself");
    Selector::parse(first).map(|selector| selector.matches(|_| Some(path))).ok();
    Named::parse(&Vec::from_iter(first.split(' ').map(str::to_owned))).ok();
});
