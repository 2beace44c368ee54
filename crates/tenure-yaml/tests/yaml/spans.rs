//! Each test asserts the text that a span selects.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use tenure_yaml::Step::{Index, Key};
use tenure_yaml::{NoSpan, Position, Span, Spans, Step, split};

use super::{awkward_value, read};

/// Looks in the last document. `path` has dots between its keys and indices.
fn spans(text: &str, path: &str) -> Result<Spans, NoSpan> {
    let steps = path.split_terminator('.').map(|step| step.parse().map_or(Key(step), Index));
    split(text).last().unwrap().outline().unwrap().spans(&Vec::from_iter(steps))
}

/// The text of a span, once its lines and columns have been checked against its bytes.
#[track_caller]
fn selected<'t>(text: &'t str, span: &Span) -> &'t str {
    let position = |offset| {
        let lines = Vec::from_iter(text[..offset].split('\n'));
        let column = lines.last().unwrap().trim_start_matches('\u{FEFF}').chars().count() + 1;
        Position { line: lines.len(), column }
    };
    assert_eq!((span.start, span.end), (position(span.bytes.start), position(span.bytes.end)), "{text:?}");
    &text[span.bytes.clone()]
}

/// Also tries the text with CRLF line ends, after a byte order mark, and as a later document.
#[track_caller]
fn selects(text: &str, path: &str, expected: &str) {
    for before in ["", "\u{FEFF}", "é: ü\n--- # next\n"] {
        for line_end in ["\n", "\r\n"] {
            let text = format!("{before}{text}").replace('\n', line_end);
            let value = spans(&text, path).unwrap().value;
            assert_eq!(selected(&text, &value), expected.replace('\n', line_end), "{text:?}");
        }
    }
}

#[test]
fn a_scalar_has_its_quotes_and_tag_but_not_its_comment() {
    for written in ["2", "two words", "'it''s'", r#""a\"b""#, "naïve 日本", "!!str 1", "one\n  more", "''"]
    {
        selects(&format!("ä: ö\nv:   {written}  # why\nz: 1\n"), "v", written);
        selects(&format!("v: {written}"), "v", written);
    }
}

#[test]
fn a_block_scalar_ends_with_the_last_line_of_its_value() {
    for written in ["|\n  one\n\n  # two  ", ">-\n  one\n  two", "|2 # why\n   é", "|\n  one\n    ", "|"] {
        selects(&format!("v: {written}\n\n# about z\nz: 1\n"), "v", written);
        selects(&format!("v: {written}"), "v", written);
    }
    selects("v: |+\n  one\n\n\nz: 1\n", "v", "|+\n  one\n\n");
    selects("v: |+\n\nz: 1\n", "v", "|+\n");
}

#[test]
fn a_block_collection_ends_with_its_last_value() {
    let text = "a:\n  # first\n  b: 1 # one\n  c:\n  - x\n  - k: |\n      t\n\n  # last\nd:\n  - - 1\n    - 2 # two\n";
    selects(text, "a", "b: 1 # one\n  c:\n  - x\n  - k: |\n      t");
    selects(text, "a.c", "- x\n  - k: |\n      t");
    selects(text, "a.c.1", "k: |\n      t");
    selects(text, "d.0", "- 1\n    - 2");
}

#[test]
fn a_flow_collection_has_its_brackets() {
    let text = "v: {é: [1, 'b' , {c: d}, e: f , []],\n  g: {} } # why\n";
    selects(text, "v", "{é: [1, 'b' , {c: d}, e: f , []],\n  g: {} }");
    for (path, expected) in [("v.é.1", "'b'"), ("v.é.2", "{c: d}"), ("v.é.3", "e: f"), ("v.é.4", "[]")] {
        selects(text, path, expected);
    }
}

#[test]
fn a_value_that_is_left_out_has_an_empty_span() {
    let text = "a:\n  b:  # none\nc:\n  ? d\n# next\ne:\n-\nf: {g , h: }\n";
    for (path, expected) in [("a.b", ""), ("a", "b:"), ("c", "? d"), ("e", "-"), ("f.g", ""), ("f.h", "")] {
        selects(text, path, expected);
    }
}

#[test]
fn an_escaped_apostrophe_shifts_nothing() {
    let text = "a: \"\\'\"\nv: [\"\\'\\'\", x\\'y, z]\n";
    for (path, expected) in [("v.0", r#""\'\'""#), ("v.1", r"x\'y"), ("v.2", "z")] {
        selects(text, path, expected);
    }
}

#[test]
fn json_is_spanned_like_yaml() {
    let text = "{} {\"é\": [1.0 ,\r\n\t{\"k\\u0065y\" : \"a\\/\"}], \"z\": null}\n";
    let value = |path| selected(text, &spans(text, path).unwrap().value);
    assert_eq!([value("é.0"), value("é.1.key"), value("z")], ["1.0", r#""a\/""#, "null"]);
    assert_eq!(value(""), text[3..].trim_end());
    assert_eq!(selected(text, &spans(text, "é.1.key").unwrap().key.unwrap()), r#""k\u0065y""#);
}

#[test]
fn a_key_is_spanned_as_it_is_written() {
    let text = "'a b' : [x]\non: 1\n";
    let key = |path| spans(text, path).unwrap().key.map(|key| selected(text, &key));
    assert_eq!([key("a b"), key("true"), key("a b.0"), key("")], [Some("'a b'"), Some("on"), None, None]);
}

#[test]
fn of_two_equal_keys_the_later_is_spanned() {
    selects("v: first\nv: second\n", "v", "second");
    selects("k: &k v\nv: first\n*k : second\n", "v", "second");
}

#[test]
fn a_value_from_an_alias_or_a_merge_has_no_span() {
    let text = "base: &base {a: 1, b: 2}\nmore: &more {<<: *base}\ncopy: *base\nv:\n  a: lost\n  own: kept\n  <<: [*more, {c: 3}]\n  b: wins\n";
    let (alias, merge) = (Position { line: 3, column: 7 }, Position { line: 7, column: 3 });
    assert_eq!(spans(text, "copy"), Err(NoSpan::Alias(alias)));
    assert_eq!(spans(text, "copy.a"), Err(NoSpan::Alias(alias)));
    assert_eq!(spans(text, "v.a"), Err(NoSpan::Merge(merge)));
    assert_eq!(spans(text, "v.c"), Err(NoSpan::Merge(merge)));
    for absent in ["copy.z", "v.z", "v.<<", "v.own.0"] {
        assert_eq!(spans(text, absent), Err(NoSpan::Absent), "{absent}");
    }
    selects(text, "v.own", "kept");
    selects(text, "v.b", "wins");
}

#[test]
fn a_value_that_aliases_may_share_says_so() {
    let text = "a:\n  b: &b\n    c: 1\n  d: 2\n";
    selects(text, "a.b", "&b\n    c: 1");
    let anchored = ["a", "a.b", "a.b.c", "a.d"].map(|path| spans(text, path).unwrap().is_anchored);
    assert_eq!(anchored, [true, true, true, false]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn rewriting_a_span_changes_that_value_and_no_other(
        value in awkward_value(),
        choices in prop::collection::vec(any::<prop::sample::Index>(), 0..4),
        style in 0..4,
    ) {
        let document = json!({"v": value, "z": 1});
        let text = match style {
            0 => tenure_yaml::to_yaml(&document),
            1 => tenure_yaml::to_yaml(&document).replace('\n', "\r\n"),
            2 => document.to_string(),
            _ => format!("{document:#}"),
        };
        let mut expected = document.clone();
        let (mut path, mut found, mut target) = (vec![Key("v")], &document["v"], &mut expected["v"]);
        for choice in choices {
            let steps: Vec<Step<'_>> = match found {
                Value::Array(items) => (0..items.len()).map(Index).collect(),
                other => other.as_object().into_iter().flatten().map(|(key, _)| Key(key)).collect(),
            };
            if steps.is_empty() {
                break;
            }
            path.push(*choice.get(&steps));
            (found, target) = match *choice.get(&steps) {
                Key(key) => (&found[key], &mut target[key]),
                Index(index) => (&found[index], &mut target[index]),
            };
        }
        *target = json!("new");

        let span = split(&text)[0].outline().unwrap().spans(&path).unwrap().value;
        // A list may stand at the indentation of its key, but a scalar may not.
        let indent = if selected(&text, &span).starts_with("- ") { " " } else { "" };
        let mut rewritten = text.clone();
        rewritten.replace_range(span.bytes, &format!("{indent}\"new\""));
        prop_assert_eq!(read(&rewritten), Ok(vec![expected]), "{}", rewritten);
    }
}
