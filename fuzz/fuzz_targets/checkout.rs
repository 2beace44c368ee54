//! Two lines as each of the small languages of a checkout: Flux's variables, a source's ignore patterns, Helm's
//! `--set`, and repositories' URLs.

#![no_main]

use serde_json::json;
use tenure_repo::parsers::{RepoUrl, SourceIgnore, Substitution, Tree, parse_value, set_value};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (first, second) = text.split_once('\n').unwrap_or((text, ""));

    let variables = [("a".to_owned(), second.to_owned())].into();
    let substituted = Substitution { variables, unset: [].into() }.apply(first);
    assert!(first.contains('$') || substituted.as_deref() == Some(first), "plain text has changed");

    SourceIgnore::new(&Tree::default(), first).map(|ignore| ignore.covers(second)).ok();

    parse_value(second, false).and_then(|value| set_value(&mut json!({"a": [1]}), first, value));

    let [one, other] = [first, second].map(RepoUrl::new);
    assert_eq!(one.is_same(&other), other.is_same(&one));
    let private = RepoUrl::new(&format!("https://bot:hunter{first}@example.com/repo")).to_string();
    assert!(!private.contains("hunter"), "{private} shows a password");
});
