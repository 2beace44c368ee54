//! Gives a document another value, and keeps every byte that need not change.
//!
//! One change is made at a time, and then the document is read again. So changes never overlap, and the result is known
//! to read as it should.

use serde_json::Value;

use super::splice::{Holder, Member, Splice, Writer};
use super::{Content, Node};
use crate::document::Form;
use crate::split;

const MOST_CHANGES: usize = 500;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unwritable {
    #[error("the value on line {0} has an anchor, so a change would reach its aliases too")]
    Anchored(usize),
    #[error("the value comes from the `<<` on line {0}, which others may share")]
    Merged(usize),
    #[error("it is written in a way that cannot be edited in place")]
    Unusual,
}

/// `document` is an index into [`split`]'s result. One past the last adds a document's worth of text.
pub fn rewrite(text: &str, document: usize, wanted: &Value) -> Result<String, Unwritable> {
    let (mut text, mut previous) = (text.to_owned(), None);
    for _ in 0..MOST_CHANGES {
        let found = split(&text).get(document).copied();
        let outline = found.map(|it| it.outline()).transpose().map_err(|_| Unwritable::Unusual)?;
        let writer = Writer::new(
            found.map_or("", |it| it.text),
            &text,
            found.is_some_and(|it| matches!(it.form, Form::Json)),
        );
        let mut splices = match &outline {
            Some(outline) if outline.value == *wanted => return Ok(text),
            // The last change had no effect, and would be made again and again.
            Some(outline) if previous.as_ref() == Some(&outline.value) => return Err(Unwritable::Unusual),
            Some(outline) if !outline.value.is_null() => {
                change(&writer, Holder::Document, &outline.root, &outline.value, wanted)?
            }
            _ => vec![writer.append(wanted)],
        };
        previous = outline.map(|it| it.value);
        let offset = found.map_or(text.len(), |it| it.offset);
        splices.sort_by_key(|splice| splice.range.start);
        for Splice { range, text: new } in splices.into_iter().rev() {
            let range = offset + range.start..offset + range.end;
            text.get(range.clone()).ok_or(Unwritable::Unusual)?;
            text.replace_range(range, &new);
        }
    }
    Err(Unwritable::Unusual)
}

/// The first change that brings `old`, which is written at `node`, closer to `new`.
fn change(
    writer: &Writer<'_>,
    holder: Holder,
    node: &Node,
    old: &Value,
    new: &Value,
) -> Result<Vec<Splice>, Unwritable> {
    let place = &node.place.bytes;
    if node.has_anchor && writer.has_aliases(place) {
        return Err(Unwritable::Anchored(node.place.at.line));
    }
    let is_flow = holder == Holder::Flow || writer.has_brackets(place);
    match (&node.content, old, new) {
        (Content::Mapping(mapping), Value::Object(old), Value::Object(new))
            if !old.is_empty() && !new.is_empty() =>
        {
            let mut members = Vec::from_iter(
                mapping
                    .fields
                    .values()
                    .map(|(key, value)| Member { start: key.bytes.start, end: value.place.bytes.end }),
            );
            members.extend(mapping.merges.iter().map(|value| writer.merge_entry(&value.place.bytes)));
            members.sort_by_key(|member| member.start);
            let written = |key: &str| mapping.fields.get(key).filter(|_| !mapping.merged.contains_key(key));
            // What is new comes first, so that the mapping is never empty on the way.
            if let Some((name, value)) = new.iter().find(|(name, value)| old.get(*name) != Some(value)) {
                let Some(((key, inner), before)) = written(name).zip(old.get(name)) else {
                    return writer
                        .insert(&members, members.len(), Some(name), value, is_flow)
                        .ok_or(Unwritable::Unusual);
                };
                let holder = if is_flow { Holder::Flow } else { writer.below_key(&key.bytes) };
                return change(writer, holder, inner, before, value);
            }
            let gone = old.keys().find(|name| !new.contains_key(*name)).ok_or(Unwritable::Unusual)?;
            let (key, _) =
                written(gone).ok_or(Unwritable::Merged(mapping.merged.get(gone).map_or(0, |at| at.line)))?;
            let index = members.iter().position(|member| member.start == key.bytes.start);
            index.and_then(|index| writer.remove(&members, index, is_flow)).ok_or(Unwritable::Unusual)
        }
        (Content::List(nodes), Value::Array(old), Value::Array(new))
            if !old.is_empty() && !new.is_empty() =>
        {
            change_list(writer, nodes, old, new, is_flow).unwrap_or(Err(Unwritable::Unusual))
        }
        _ => Ok(writer.replace(holder, place, new)),
    }
}

fn change_list(
    writer: &Writer<'_>,
    nodes: &[Node],
    old: &[Value],
    new: &[Value],
    is_flow: bool,
) -> Option<Result<Vec<Splice>, Unwritable>> {
    let members = Vec::from_iter(nodes.iter().map(|node| writer.item(&node.place.bytes, is_flow)));
    let index = old.iter().zip(new).take_while(|(old, new)| old == new).count();
    let (rest, wanted) = (old.get(index..)?, new.get(index..)?);
    let is_kept = |item: &Value| wanted.contains(item);
    let moved = wanted.first().and_then(|item| rest.iter().position(|it| it == item));
    Some(Ok(match (rest.first(), wanted.first(), moved) {
        (Some(item), ..) if rest.len() > wanted.len() && !is_kept(item) => {
            writer.remove(&members, index, is_flow)?
        }
        (Some(_), None, _) => writer.remove(&members, index, is_flow)?,
        (_, Some(_), Some(distance)) => {
            writer.swap(members.get(index)?, members.get(index + distance)?, is_flow)
        }
        (Some(item), Some(wanted_item), None) if rest.len() >= wanted.len() && !is_kept(item) => {
            let holder = if is_flow { Holder::Flow } else { writer.after_dash(members.get(index)?) };
            return Some(change(writer, holder, nodes.get(index)?, item, wanted_item));
        }
        (_, item, _) => writer.insert(&members, index, None, item?, is_flow)?,
    }))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    fn value(text: &str) -> Value {
        split(text)[0].parse().unwrap().value
    }

    #[test]
    fn only_what_changes_is_rewritten_in_the_style_around_it() {
        let cases = [
            ("# top\na:   1   # why\nb: 'x'\nc: \"y\"\n", "# top\na:   2   # why\nb: 'it''s'\nc: \"z\"\n"),
            ("a: text\n", "a: \"on\"\n"),
            ("a:\r\n    b: 1\r\n# end", "a:\r\n    b: 1\r\n    c:\r\n        d: 1\r\n# end"),
            ("# top\r a: 1\n", "# top\r a: 1\n b: 2\n"),
            ("a: 1\n# of b\nb: 2 # gone\nc: 3\n", "a: 1\n# of b\nc: 3\n"),
            (
                "l:\n  - name: a # first\n  # of c\n  - name: c\n",
                "l:\n  - name: a # first\n  - name: b\n    image: i\n  # of c\n  - name: c\n",
            ),
            ("l:\n- a: 1\n  b: 2\n", "l:\n- b: 2\n"),
            ("l:\n- a # one\n- b # two\n", "l:\n- b # two\n- a # one\n"),
            ("a: x # note\nb: 1\n", "a: | # note\n  one\n  two\nb: 1\n"),
            ("a: |\n    one\n    two\nb: 1\n", "a: |\n    one\n    three\nb: 1\n"),
            ("a: # note\n  b: 1\nc: 1\n", "a: {} # note\nc: 1\n"),
            ("a: {} # note\n", "a: # note\n  b: 1\n"),
            ("a: {b: 1, c: [x, y1]}\n", "a: {c: [x, \"w, z\", y1], d: {e: f}}\n"),
            ("a: &shared {b: 1}\nc: *shared\n", "a: &shared {b: 1}\nc:\n  b: 2\n"),
            ("a: &shared {b: 1}\nc:\n  <<: *shared\n", "a: &shared {b: 1}\nc:\n  <<: *shared\n  b: 2\n"),
            ("# only this\n", "# only this\na: 1\n"),
            ("{\n  \"a\": 1,\n  \"b\": 2\n}\n", "{\n  \"b\": 2,\n  \"c\": {\n    \"d\": \"e\"\n  }\n}\n"),
        ];
        for (before, after) in cases {
            assert_eq!(rewrite(before, 0, &value(after)).as_deref(), Ok(after));
        }
    }

    #[test]
    fn what_others_share_is_refused() {
        let text = "a: &shared {b: 1, e: 1}\nc:\n  <<: *shared\n";
        let with = |a, c| rewrite(text, 0, &json!({"a": a, "c": c}));
        assert_eq!(with(json!({"b": 2, "e": 1}), json!({"b": 1, "e": 1})), Err(Unwritable::Anchored(1)));
        assert_eq!(with(json!({"b": 1, "e": 1}), json!({"b": 1})), Err(Unwritable::Merged(3)));
    }

    fn values() -> impl Strategy<Value = Value> {
        let texts = prop::sample::select(vec!["a", "on", "1", "a: b", "one\ntwo\n", "é, ü", "", "# no"]);
        let leaf = prop_oneof![texts.prop_map(Value::from), (0..3).prop_map(Value::from), Just(Value::Null)];
        let tree = leaf.prop_recursive(3, 16, 4, |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
                prop::collection::btree_map("[abc]", inner, 0..3).prop_map(|it| json!(it)),
            ]
        });
        tree.prop_map(|it| json!({"top": it}))
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]
        #[test]
        fn any_value_can_become_any_other(before in values(), after in values()) {
            for text in [crate::to_yaml(&before), format!("{before}\n"), format!("{before:#}\n"), format!("# flow\n{before}\n")] {
                let rewritten = rewrite(&format!("{text}---\nnext: 1 # stays\n"), 0, &after);
                prop_assert!(rewritten.as_ref().is_ok_and(|it| it.ends_with("\n---\nnext: 1 # stays\n")), "{text} {after} {rewritten:?}");
                prop_assert_eq!(&value(&rewritten.unwrap()), &after);
            }
        }
    }
}
