//! `kubectl.jsonl` holds awkward files, each with what kubectl 1.34 makes of the key `v` in its documents.

#![cfg(test)]

mod spans;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use tenure_yaml::Step::{Index, Key};
use tenure_yaml::{Cause, Error, Step, decode, split};

fn read(text: &str) -> Result<Vec<Value>, Error> {
    let values = split(text).into_iter().map(|document| Ok(document.parse()?.value));
    values.filter(|value| *value != Ok(Value::Null)).collect()
}

fn refusal(text: &str) -> String {
    read(text).unwrap_err().to_string()
}

fn positions(text: &str, paths: &[&[Step<'_>]]) -> Vec<(usize, usize)> {
    split(text).last().unwrap().positions(paths).iter().map(|at| (at.line, at.column)).collect()
}

#[test]
fn awkward_files_are_read_as_kubectl_reads_them() {
    for row in include_str!("kubectl.jsonl").lines() {
        let row: Value = serde_json::from_str(row).unwrap();
        let bytes = match row["hex"].as_str() {
            Some(hex) => {
                (0..hex.len()).step_by(2).map(|i| u8::from_str_radix(&hex[i..i + 2], 16).unwrap()).collect()
            }
            None => row["text"].as_str().unwrap().as_bytes().to_vec(),
        };
        let found =
            read(&decode(&bytes)).map(|all| all.iter().map(|one| one["v"].clone()).collect::<Value>());
        assert_eq!(found.as_ref().ok(), row.get("v"), "{}: {found:?}", row["name"]);
    }
}

#[test]
fn rare_numbers_are_typed_as_go_types_them() {
    let text = "[! 1, !!float 1, 0b-1, 0X1f, 1_0.5, .5_0, ._5, 1., -.5, _1, 0x, 1e18, -0.0, 0o-1, +-1, +inf]";
    let whole = 10_i64.pow(18);
    let expected =
        json!(["1", 1, -1, 31, 10.5, 0.5, "._5", 1, -0.5, "_1", "0x", whole, 0, "0o-1", "+-1", "+inf"]);
    assert_eq!(read(text).unwrap(), [expected]);
    let keys = read("{1e3: a, 123456789.5: b, 0.00001: c, 1e6: d, 1e40: e}").unwrap();
    assert_eq!(keys, [json!({"1000": "a", "1.2345679e+08": "b", "1e-05": "c", "1e+06": "d", ".inf": "e"})]);
    assert_eq!(read(r#"{"a": [1.0, 1e3, 1.5]}"#).unwrap(), [json!({"a": [1, 1000, 1.5]})]);
}

#[test]
fn a_backslash_escapes_only_inside_double_quotes() {
    let text = r#"[é, "a\'b", "a\\'b", 'a\', a\'b, 'a\/b', "a\\/b"]"#;
    assert_eq!(read(text).unwrap(), [json!(["é", "a'b", r"a\'b", r"a\", r"a\'b", r"a\/b", r"a\/b"])]);
    assert_eq!(refusal("a: ééééé\r\nb: \"\\/\""), r"line 2: invalid YAML: `\/` is not an escape; write `/`");
    assert_eq!(read("a: [b]\nc: d?e").unwrap(), [json!({"a": ["b"], "c": "d?e"})]);
}

#[test]
fn a_stream_may_turn_from_json_to_yaml_until_its_second_value() {
    assert_eq!(read("{a: yes,}").unwrap(), [json!({"a": true})]);
    assert_eq!(read("{\"a\": \"\\/\"}\n---\nb: 2").unwrap(), [json!({"a": "/"}), json!({"b": 2})]);
    assert_eq!(refusal("{}\n{}\n\nb: 2"), "line 4: invalid JSON: expected value");
}

#[test]
fn content_that_kubectl_drops_by_accident_is_refused() {
    for (text, line) in [("  a: 1\nb: 2\n", 2), ("# c\n{}\n{}\n", 3), ("a: 1\r---\rb: 2\r", 1)] {
        assert_eq!(read(text), Err(Error { line, cause: Cause::TrailingContent }));
    }
}

#[test]
fn a_document_starts_at_its_first_content() {
    let lines = |text| split(text).iter().map(|one| one.parse().unwrap().line).collect::<Vec<_>>();
    assert_eq!(lines("# c\n\na: 1\n--- # c\n# c\nb: 2\r\n---\r\nc: 3"), [3, 6, 8]);
    assert_eq!(lines("\n{\n} {}\n\n{}"), [2, 3, 5]);
}

#[test]
fn a_path_is_found_at_its_key_or_item() {
    let paths: [&[Step<'_>]; 4] =
        [&[], &[Key("a"), Index(1)], &[Key("a"), Index(1), Key("true")], &[Key("a"), Index(2), Key("b")]];
    let yaml = "x: 1\n---\n# c\na:\n- &x {b: [1]}\n- c: 1\n  on: 2\n- *x\n";
    assert_eq!(positions(yaml, &paths), [(4, 1), (6, 3), (7, 3), (8, 3)]);
    let json = "{}\n {\"a\": [1,\n\t{\"é\": [], \"true\": 2}]}";
    assert_eq!(positions(json, &paths), [(2, 2), (3, 2), (3, 12), (2, 3)]);
}

#[test]
fn an_error_has_the_line_of_the_file_and_none_of_its_content() {
    for (broken, message) in [
        ("a: hunter2: b", "line 4: invalid YAML: mapping values are not allowed in this context"),
        ("a: hunter2\u{7}", "line 4: invalid YAML: control characters are not allowed"),
        ("a: !!int hunter2", "line 4: a value does not fit its `!!` tag"),
        ("a: [!, hunter2]", "line 4: invalid YAML: unreadable text at or after this line"),
        ("a:\n\tb: hunter2", "line 5: invalid YAML: a tab is not allowed here; use spaces"),
        (
            "a:\n  b:\u{A0}hunter2\n  c: d",
            "line 5: invalid YAML: a no-break space follows `:`; use a plain space",
        ),
        ("--- hunter2", "line 4: only a comment may follow `---` on its line"),
        ("<<: hunter2", "line 4: `<<` needs a mapping, or a list of mappings written in place"),
        (
            "a: &x [*x]",
            "line 4: an alias has no complete anchor before it in its document; quote text that starts with `*`",
        ),
        (
            "a: 'hunter2\nb: c\n",
            "line 5: invalid YAML: found unexpected end of stream, while scanning a quoted scalar that starts on \
             line 4",
        ),
    ] {
        assert_eq!(refusal(&format!("x: 1\n---\nz: 1\n{broken}")), message);
    }
}

#[test]
fn nesting_stops_at_a_hundred_levels_however_it_is_written() {
    let nest = |levels, inner: &str| format!("{}{inner}{}", "[".repeat(levels), "]".repeat(levels));
    for start in ["a: ", "{\"a\": "] {
        let document =
            |levels| format!("{start}{}{}", nest(levels, ""), if start == "a: " { "" } else { "}" });
        assert!(read(&document(99)).is_ok());
        for levels in [100, 100_000] {
            assert_eq!(
                refusal(&document(levels)),
                "line 1: the document is nested more than 100 levels deep"
            );
        }
    }
    let through_alias = format!("a: &a {}\nb: {}", nest(60, ""), nest(60, "*a"));
    assert_eq!(refusal(&through_alias), "line 2: the document is nested more than 100 levels deep");
}

#[test]
fn aliases_are_limited_in_values_and_in_bytes() {
    let repeat = |anchored: String| format!("a: &a {anchored}\nb: [{}]", "*a,".repeat(1000));
    let many = repeat(format!("[{}]", "1234567890,".repeat(1000)));
    assert_eq!(refusal(&many), "line 2: aliases expand to more than 500000 values");
    assert_eq!(refusal(&repeat("x".repeat(100_000))), "line 2: aliases expand to more than 16777216 bytes");
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_text_is_read_or_refused_at_one_of_its_lines(pieces in prop::collection::vec(prop::sample::select(&[
        "a", "é", "0x", "1", ": ", "- ", "? ", ",", "[", "]", "{", "}", "{}", "\"", "'", "\\", "\n", " ", "\t", "#",
        "---", "...", "&a ", "*a", "<<", "!", "!!int ", "%", "|", ">", "\u{FEFF}", "\0",
    ][..]), 0..16)) {
        let text = pieces.concat();
        for document in split(&text) {
            match document.parse() {
                Ok(parsed) => prop_assert_eq!(document.positions(&[[]])[0].line, parsed.line),
                Err(error) => prop_assert!((1..=text.lines().count()).contains(&error.line)),
            }
            document.positions(&[[Key("a"), Index(0)]]);
        }
    }
}

fn awkward_value() -> impl Strategy<Value = Value> {
    let pieces = [
        "on", "0644", "1e3", "~", "<<", "a", "--", "-", ":", " ", "#", "\n", "\t", "\r", "\"", "\\", "/", "é",
    ];
    let piece = prop_oneof![9 => prop::sample::select(pieces.to_vec()).prop_map(str::to_owned), 1 => any::<char>().prop_map(String::from)];
    let text = prop::collection::vec(piece, 0..6).prop_map(|pieces| pieces.concat()).boxed();
    let leaf = prop_oneof![6 => text.clone().prop_map(Value::from), 1 => any::<i64>().prop_map(Value::from), 1 => Just(Value::Null)];
    leaf.prop_recursive(3, 20, 4, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec((text.clone(), inner), 0..4).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn what_is_written_reads_back_the_same(value in awkward_value()) {
        let document = json!({"k".repeat(2000): {"a": 1}, "v": value});
        let text = tenure_yaml::to_yaml(&document);
        prop_assert_eq!(read(&text), Ok(vec![document]), "{}", text);
    }
}
