//! Finds where the values of a document are written.
//!
//! Few callers ask, so parsed values carry no positions. Instead, a second pass over the text builds a tree of
//! [`Node`]s, which answers every question about positions, spans and repeated keys.

mod json;
mod rewrite;
mod splice;
mod yaml;

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use serde_json::Value;

pub use self::rewrite::{Unwritable, rewrite};
use crate::document::{Form, ITEMS};
use crate::{Document, Error, NoSpan, Position, RepeatedKey, Span, Spans, Step, limits};

/// A parsed document that also knows where each of its values is written. See [`Document::outline`].
pub struct Outline<'a> {
    document: Document<'a>,
    value: Value,
    root: Node,
}

impl<'a> Outline<'a> {
    pub(crate) fn new(document: Document<'a>) -> Result<Self, Error> {
        let value = document.parse()?.value;
        Ok(Self { document, value, root: Node::of(&document, limits::DEPTH)? })
    }

    /// The same value that [`Document::parse`] gives.
    pub fn value(&self) -> &Value {
        &self.value
    }

    /// Where a message about `path` should point: at its key, or at its list item. If the path is not written out,
    /// being absent or behind an alias, this is the position of its nearest ancestor that is.
    pub fn position(&self, path: &[Step<'_>]) -> Position {
        self.root.position(path)
    }

    /// The exact text of the value at `path`, and of its key. Unlike [`Self::position`], this never falls back on
    /// another place, so a caller may rewrite what it selects. Of two equal keys, it selects the one that counts.
    pub fn spans(&self, path: &[Step<'_>]) -> Result<Spans, NoSpan> {
        path.iter().try_fold(&self.value, |value, step| step.get(value)).ok_or(NoSpan::Absent)?;
        let (mut key, mut node, mut is_anchored) = (None, &self.root, false);
        for step in path {
            if let (Content::Mapping(mapping), Step::Key(name)) = (&node.content, step)
                && let Some(at) = mapping.merged.get(*name)
            {
                return Err(NoSpan::Merge(*at));
            }
            is_anchored |= node.has_anchor;
            (key, node) = node.child(*step).ok_or(NoSpan::Absent)?;
            if let Content::Alias(_) = node.content {
                return Err(NoSpan::Alias(node.place.at));
            }
        }
        Ok(Spans {
            key: key.map(|key| self.span(key)),
            value: self.span(&node.place),
            is_anchored: is_anchored || node.holds_anchor(),
        })
    }

    fn span(&self, Place { at, bytes }: &Place) -> Span {
        let Document { text, offset, .. } = self.document;
        let end = at.after(text.get(bytes.clone()).unwrap_or_default());
        Span { bytes: offset + bytes.start..offset + bytes.end, start: *at, end }
    }
}

/// Where a key or a value is written.
struct Place {
    at: Position,
    /// Offsets into the document's text.
    bytes: Range<usize>,
}

/// One value as it is written. Aliases and `<<` are not expanded.
pub(crate) struct Node {
    place: Place,
    has_anchor: bool,
    content: Content,
}

enum Content {
    /// A scalar, or a collection below the depth that was asked for.
    Leaf,
    /// An alias, with the keys of the mapping that it refers to, which a `<<` would bring in.
    Alias(Rc<[String]>),
    List(Vec<Node>),
    Mapping(Box<Mapping>),
}

#[derive(Default)]
struct Mapping {
    /// Each value that is written here, with the place of its key.
    fields: BTreeMap<String, (Place, Node)>,
    /// The value of each `<<`.
    merges: Vec<Node>,
    /// The keys whose value comes from a `<<`, with the position of that `<<`.
    merged: BTreeMap<String, Position>,
    repeated: Vec<RepeatedKey>,
}

impl Mapping {
    fn insert(&mut self, key: String, place: Place, value: Node) {
        let at = place.at;
        self.merged.remove(&key);
        if let Some((earlier, _)) = self.fields.insert(key.clone(), (place, value)) {
            self.repeated.push(RepeatedKey { key, at, earlier_line: earlier.at.line, is_top_level: false });
        }
    }

    /// As in kubectl, a `<<` overrides the keys that are written above it.
    fn merge(&mut self, at: Position, value: Node) {
        self.merged.extend(value.keys().into_iter().map(|key| (key, at)));
        self.merges.push(value);
    }
}

impl Node {
    /// Reads the document down to `depth` levels below its root.
    pub(crate) fn of(document: &Document<'_>, depth: usize) -> Result<Self, Error> {
        let whole = Place { at: document.start, bytes: 0..document.text.len() };
        match document.form {
            Form::Yaml => yaml::read(document, depth),
            Form::Json => Ok(json::read(document.text, whole, depth)),
            Form::BadSeparator | Form::OneTooMany => Ok(Self::new(whole, Content::Leaf)),
        }
    }

    fn new(place: Place, content: Content) -> Self {
        Self { place, has_anchor: false, content }
    }

    /// The node one step below this one, and the place of its key.
    fn child(&self, step: Step<'_>) -> Option<(Option<&Place>, &Self)> {
        match (&self.content, step) {
            (Content::Mapping(mapping), Step::Key(key)) => {
                mapping.fields.get(key).map(|(key, value)| (Some(key), value))
            }
            (Content::List(items), Step::Index(index)) => Some((None, items.get(index)?)),
            _ => None,
        }
    }

    /// See [`Outline::position`].
    pub(crate) fn position(&self, path: &[Step<'_>]) -> Position {
        let (mut at, mut node) = (self.place.at, self);
        for step in path {
            let Some((key, child)) = node.child(*step) else { break };
            (at, node) = (key.unwrap_or(&child.place).at, child);
        }
        at
    }

    /// The keys that this node would bring in as the value of a `<<`.
    fn keys(&self) -> Vec<String> {
        match &self.content {
            Content::Leaf => Vec::new(),
            Content::Alias(keys) => keys.to_vec(),
            Content::List(items) => items.iter().flat_map(Self::keys).collect(),
            Content::Mapping(mapping) => {
                mapping.fields.keys().chain(mapping.merged.keys()).cloned().collect()
            }
        }
    }

    fn holds_anchor(&self) -> bool {
        self.has_anchor
            || match &self.content {
                Content::Leaf | Content::Alias(_) => false,
                Content::List(items) => items.iter().any(Self::holds_anchor),
                Content::Mapping(mapping) => {
                    let values = mapping.fields.values().map(|(_, value)| value);
                    values.chain(&mapping.merges).any(Self::holds_anchor)
                }
            }
    }

    pub(crate) fn collect_repeated_keys(self, is_top_level: bool, found: &mut Vec<RepeatedKey>) {
        match self.content {
            Content::Leaf | Content::Alias(_) => {}
            Content::List(items) => {
                items.into_iter().for_each(|item| item.collect_repeated_keys(is_top_level, found));
            }
            Content::Mapping(mapping) => {
                let Mapping { fields, merges, repeated, .. } = *mapping;
                found.extend(repeated.into_iter().map(|repeat| RepeatedKey { is_top_level, ..repeat }));
                for (key, (_, value)) in fields {
                    value.collect_repeated_keys(is_top_level && key == ITEMS, found);
                }
                merges.into_iter().for_each(|value| value.collect_repeated_keys(false, found));
            }
        }
    }
}
