//! Builds the [`Node`]s of a JSON document.

use super::{Content, Mapping, Node, Place};
use crate::json::Members;

/// Reads the value that is at `place` in the document's `text`.
pub(super) fn read(text: &str, place: Place, depth: usize) -> Node {
    let written = text.get(place.bytes.clone()).unwrap_or_default();
    let mut members = Members::of(written, place.at);
    let mut next = || {
        let (at, member) = members.next()?;
        let end = place.bytes.end - members.bytes_left();
        Some((Place { at, bytes: end - member.len()..end }, member))
    };
    let content = match written.bytes().next() {
        Some(b'[') if depth > 0 => {
            Content::List(std::iter::from_fn(next).map(|(item, _)| read(text, item, depth - 1)).collect())
        }
        Some(b'{') if depth > 0 => {
            let mut mapping = Mapping::default();
            while let (Some((key, quoted)), Some((value, _))) = (next(), next()) {
                if let Ok(name) = serde_json::from_str(quoted) {
                    mapping.insert(name, key, read(text, value, depth - 1));
                }
            }
            Content::Mapping(mapping.into())
        }
        _ => Content::Leaf,
    };
    Node::new(place, content)
}
