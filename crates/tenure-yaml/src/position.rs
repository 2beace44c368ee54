//! Where things are written. Few callers ask, so positions come from a second pass and values carry none.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

use crate::Error;
use crate::document::ITEMS;
use crate::events::{Event, Events, Kind};

/// A place in a file. Lines and characters are counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

impl Position {
    /// Where `text` ends, if it starts here.
    pub(crate) fn after(self, text: &str) -> Self {
        match text.rsplit_once('\n') {
            Some((_, last)) => {
                Self { line: self.line + text.matches('\n').count(), column: last.chars().count() + 1 }
            }
            None => Self { line: self.line, column: self.column + text.chars().count() },
        }
    }
}

/// One step of a path into a document.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step<'a> {
    Key(&'a str),
    Index(usize),
}

/// A key that one mapping has twice. The later value replaces the earlier one, which is rarely meant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RepeatedKey {
    pub key: String,
    pub at: Position,
    pub earlier_line: usize,
    /// Whether the mapping is the document itself, or one of its `items`.
    pub is_top_level: bool,
}

/// The positions in a value, down to some depth.
pub(crate) struct Outline {
    at: Position,
    fields: BTreeMap<String, Outline>,
    items: Vec<Outline>,
    repeated: Vec<RepeatedKey>,
}

impl Outline {
    fn leaf(at: Position) -> Self {
        Self { at, fields: BTreeMap::new(), items: Vec::new(), repeated: Vec::new() }
    }

    fn insert(&mut self, key: String, field: Self) {
        let at = field.at;
        if let Some(earlier) = self.fields.insert(key.clone(), field).filter(|_| key != "<<") {
            self.repeated.push(RepeatedKey { key, at, earlier_line: earlier.at.line, is_top_level: false });
        }
    }

    pub(crate) fn into_repeated_keys(self) -> Vec<RepeatedKey> {
        let mut found = Vec::new();
        self.collect_repeated_keys(true, &mut found);
        found
    }

    fn collect_repeated_keys(self, is_top_level: bool, found: &mut Vec<RepeatedKey>) {
        found.extend(self.repeated.into_iter().map(|repeat| RepeatedKey { is_top_level, ..repeat }));
        for (key, field) in self.fields {
            field.collect_repeated_keys(is_top_level && key == ITEMS, found);
        }
        self.items.into_iter().for_each(|item| item.collect_repeated_keys(is_top_level, found));
    }

    pub(crate) fn find(&self, path: &[Step<'_>]) -> Position {
        let child = match path.first() {
            Some(Step::Key(key)) => self.fields.get(*key),
            Some(Step::Index(index)) => self.items.get(*index),
            None => None,
        };
        child.map_or(self.at, |child| child.find(&path[1..]))
    }

    pub(crate) fn of_yaml(events: &mut Events<'_>, event: Event, depth: usize) -> Result<Self, Error> {
        let mut outline = Self::leaf(event.at);
        match event.kind {
            Kind::List if depth > 0 => {
                while let Some(item) = events.member()? {
                    outline.items.push(Self::of_yaml(events, item, depth - 1)?);
                }
            }
            Kind::Mapping if depth > 0 => {
                while let Some(key) = events.member()? {
                    skip(events, &key.kind)?;
                    let value = events.next()?;
                    let field = Self { at: key.at, ..Self::of_yaml(events, value, depth - 1)? };
                    if let Kind::Scalar(key) = key.kind
                        && let Ok(key) = key.into_key()
                    {
                        outline.insert(key, field);
                    }
                }
            }
            kind => skip(events, &kind)?,
        }
        Ok(outline)
    }

    pub(crate) fn of_json(text: &str, start: Position, depth: usize) -> Self {
        let mut outline = Self::leaf(start);
        if depth == 0 || !text.starts_with(['{', '[']) {
            return outline;
        }
        let mut members = JsonMembers::of(text, start);
        while let Some((at, member)) = members.next() {
            if text.starts_with('[') {
                outline.items.push(Self::of_json(member, at, depth - 1));
            } else if let (Ok(key), Some((value_at, value))) = (serde_json::from_str(member), members.next())
            {
                outline.insert(key, Self { at, ..Self::of_json(value, value_at, depth - 1) });
            }
        }
        outline
    }
}

/// Passes over the inside of the list or mapping that `kind` opens, if it opens one.
fn skip(events: &mut Events<'_>, kind: &Kind) -> Result<(), Error> {
    let mut open = usize::from(matches!(kind, Kind::List | Kind::Mapping));
    while open > 0 {
        match events.next()?.kind {
            Kind::List | Kind::Mapping => open += 1,
            Kind::End => open -= 1,
            Kind::Scalar(_) | Kind::Alias(_) => {}
        }
    }
    Ok(())
}

/// The items of a JSON array, or the keys and values of an object in turn.
pub(crate) struct JsonMembers<'a> {
    rest: &'a str,
    at: Position,
}

impl<'a> JsonMembers<'a> {
    pub(crate) fn of(text: &'a str, at: Position) -> Self {
        Self { rest: text, at }
    }
}

impl<'a> Iterator for JsonMembers<'a> {
    type Item = (Position, &'a str);

    fn next(&mut self) -> Option<Self::Item> {
        let from_member = self.rest.trim_start().strip_prefix(['{', '[', ',', ':'])?.trim_start();
        let mut values = serde_json::Deserializer::from_str(from_member).into_iter::<&RawValue>();
        let member = values.next()?.ok()?.get();
        let at = self.at.after(&self.rest[..self.rest.len() - from_member.len()]);
        *self = Self { rest: &from_member[member.len()..], at: at.after(member) };
        Some((at, member))
    }
}
