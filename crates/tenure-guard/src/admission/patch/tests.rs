use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

fn carried(original: &Value, before: &Value, after: &Value) -> Value {
    // The API server spaces and escapes its JSON in its own way.
    let respelt = format!("{original:#}").replace('/', "\\/");
    let steps = super::between(&respelt, &before.to_string(), &after.to_string()).unwrap();
    super::apply(&original.to_string(), &json!(steps).to_string()).unwrap()
}

/// The type knows every field but `x`, which holds the item's first index.
fn unknowns_after(before: Value, after: Value) -> Value {
    let mut original = before.clone();
    original
        .as_array_mut()
        .unwrap()
        .iter_mut()
        .enumerate()
        .for_each(|(index, item)| item["x"] = index.into());
    let mut result = carried(&json!({"list": original}), &json!({"list": before}), &json!({"list": after}));
    let take = |item: &mut Value| item.as_object_mut().unwrap().remove("x");
    let unknowns = result["list"].as_array_mut().unwrap().iter_mut().map(take).collect();
    assert_eq!(result["list"], after);
    unknowns
}

#[test]
fn an_unknown_field_stays_with_its_item() {
    let (a, b) = (json!({"name": "a", "image": 1}), json!({"name": "b", "image": 2}));
    let list = json!([a, b]);
    let cases = [
        (
            "inserted before edited ones",
            json!([{"name": "new"}, {"name": "a", "image": 3}, b]),
            json!([null, 0, 1]),
        ),
        ("reordered", json!([b, a]), json!([1, 0])),
        ("removed", json!([b]), json!([1])),
        ("renamed", json!([{"name": "z", "image": 1}, b]), json!([0, 1])),
        ("replaced", json!([{"name": "z", "image": 9}, b]), json!([null, 1])),
    ];
    for (what, after, expected) in cases {
        assert_eq!(unknowns_after(list.clone(), after), expected, "{what}");
    }
}

#[test]
fn nameless_items_are_known_by_their_fields_or_their_place() {
    let edited = json!([{"key": "new"}, {"key": "k", "seconds": 2}]);
    assert_eq!(unknowns_after(json!([{"key": "k", "seconds": 1}]), edited), json!([null, 0]));
    assert_eq!(
        unknowns_after(json!([{"image": 1}, {"image": 2}]), json!([{"image": 3}, {"image": 4}])),
        json!([0, 1])
    );
    assert_eq!(unknowns_after(json!([{}, {}]), json!([{"a": 1}, {}])), json!([0, 1]));
}

#[test]
fn a_default_of_the_type_is_neither_sent_nor_removed() {
    let before = json!({"filled": 0, "dropped": 0, "parent": {}});
    let after = json!({"filled": 0, "parent": {"a/b~": u64::MAX}});
    assert_eq!(carried(&json!({}), &before, &after), json!({"parent": {"a/b~": u64::MAX}}));
}

#[test]
fn a_type_that_sorts_a_list_edits_the_right_items() {
    let original = json!({"set": ["b", "a"], "named": [{"name": "b", "x": 0}, {"name": "a", "x": 1}]});
    let before = json!({"set": ["a", "b"], "named": [{"name": "a"}, {"name": "b"}]});
    let after = json!({"set": ["a"], "named": [{"name": "a"}]});
    assert_eq!(carried(&original, &before, &after), json!({"set": ["a"], "named": [{"name": "a", "x": 1}]}));
}

fn values() -> impl Strategy<Value = Value> {
    let leaf =
        prop_oneof![Just(Value::Null), (-1..2).prop_map(Value::from), r#"[a\\"\]é]"#.prop_map(Value::from)];
    leaf.prop_recursive(4, 40, 5, |inner| {
        let members = prop::collection::btree_map("name|a|~/|\"", inner.clone(), 0..4);
        prop_oneof![
            prop::collection::vec(inner, 0..5).prop_map(Value::from),
            members.prop_map(|map| json!(map))
        ]
    })
}

proptest! {
    #![proptest_config(Config { cases: 1000, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_type_that_sees_everything_gets_just_its_edit(before in values(), after in values()) {
        let (before, after) = (json!({"a": before}), json!({"a": after}));
        prop_assert_eq!(carried(&before, &before, &after), after);
    }

    /// A patch that does not apply fails the write, whatever the failure policy.
    #[test]
    fn the_patch_applies_however_the_type_misreads(original in values(), before in values(), after in values()) {
        let result = carried(&json!({"a": original, "x": 1}), &json!({"a": before}), &json!({"a": after}));
        prop_assert_eq!(&result["x"], &json!(1));
    }
}
