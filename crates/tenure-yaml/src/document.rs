//! One document of a stream, still as text.

use serde_json::Value;

use crate::outline::Node;
use crate::{Cause, Error, Outline, Position, RepeatedKey, Step, events, json, limits, simple, tree};

/// A document that has not been parsed yet.
#[derive(Clone, Copy)]
pub struct Document<'a> {
    pub(crate) text: &'a str,
    pub(crate) start: Position,
    /// The byte offset of `text` in the stream.
    pub(crate) offset: usize,
    pub(crate) form: Form,
}

#[derive(Clone, Copy)]
pub(crate) enum Form {
    Yaml,
    Json,
    /// A `---` line with content on it.
    BadSeparator,
    /// Stands for all the documents past [`limits::DOCUMENTS`]. Parsing it reports that limit.
    OneTooMany,
}

/// The content of a document.
#[derive(Clone, Debug, PartialEq)]
pub struct Parsed {
    /// Null for an empty document.
    pub value: Value,
    /// The line of the file on which the content starts, past any comments.
    pub line: usize,
    /// If this is false, [`Document::repeated_keys`] would find nothing.
    pub may_repeat_keys: bool,
}

pub(crate) const ITEMS: &str = "items";

/// An item of a list, kept as compact JSON.
pub struct Item {
    pub line: usize,
    json: Box<str>,
}

impl Item {
    pub(crate) fn new(line: usize, value: &Value) -> Self {
        Self { line, json: value.to_string().into() }
    }

    pub fn into_value(self) -> Value {
        serde_json::from_str(&self.json).unwrap_or_default()
    }
}

impl<'a> Document<'a> {
    /// The document as it is written.
    pub fn text(&self) -> &'a str {
        self.text
    }

    /// The line of the file on which [`Self::text`] starts.
    pub fn first_line(&self) -> usize {
        self.start.line
    }

    /// Builds the value that kubectl would send.
    pub fn parse(&self) -> Result<Parsed, Error> {
        self.build(false).map(|(parsed, _)| parsed)
    }

    /// As [`Self::parse`], but returns the items written under a top-level `items` separately and leaves that list
    /// empty, so that a long `kind: List` is never in memory as one tree.
    pub fn parse_list(&self) -> Result<(Parsed, Vec<Item>), Error> {
        self.build(true)
    }

    fn build(&self, items_apart: bool) -> Result<(Parsed, Vec<Item>), Error> {
        let line = self.start.line;
        match self.form {
            _ if self.text.len() > limits::DOCUMENT_BYTES => Err(Cause::TooLarge.at(line)),
            Form::Yaml => match simple::parse(self.text, line) {
                Some(parsed) => Ok((parsed, Vec::new())),
                None => events::read(self, |events, root| tree::build(events, root, self.text, items_apart)),
            },
            Form::Json => {
                let (value, items) = match items_apart {
                    true => json::parse_list(self.text, self.start)?,
                    false => (json::parse(self.text, line, 0)?, Vec::new()),
                };
                let kept_in_items: usize = items.iter().map(|item| json::keys_written(&item.json)).sum();
                let may_repeat_keys = json::keys_written(self.text) > json::keys_kept(&value) + kept_in_items;
                Ok((Parsed { value, line, may_repeat_keys }, items))
            }
            Form::BadSeparator => Err(Cause::Separator.at(line)),
            Form::OneTooMany => Err(Cause::TooManyDocuments.at(line)),
        }
    }

    /// Parses the document and finds where each of its values is written.
    pub fn outline(&self) -> Result<Outline<'a>, Error> {
        Outline::new(*self)
    }

    /// The [`Outline::position`] of each path. This builds no values and reads only as deep as the paths go, so it
    /// is cheaper than an outline. Each call parses the document again, so ask for all paths at once.
    pub fn positions<'p>(&self, paths: &[impl AsRef<[Step<'p>]>]) -> Vec<Position> {
        let depth = paths.iter().map(|path| path.as_ref().len()).max().unwrap_or(0).min(limits::DEPTH);
        let root = Node::of(self, depth);
        paths
            .iter()
            .map(|path| root.as_ref().map_or(self.start, |root| root.position(path.as_ref())))
            .collect()
    }

    /// Each key that is written a second time in one mapping, in the order of the text. This parses the document again.
    pub fn repeated_keys(&self) -> Vec<RepeatedKey> {
        let mut repeated = Vec::new();
        if let Ok(root) = Node::of(self, limits::DEPTH) {
            root.collect_repeated_keys(true, &mut repeated);
        }
        repeated.sort_by_key(|repeat| (repeat.at.line, repeat.at.column));
        repeated
    }
}
