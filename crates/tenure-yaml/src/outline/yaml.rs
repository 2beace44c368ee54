//! Builds the [`Node`]s of a YAML document from the parser's events.

use std::collections::HashMap;
use std::rc::Rc;

use super::{Content, Mapping, Node, Place};
use crate::events::{self, Event, Events, Kind};
use crate::scalar::Scalar;
use crate::{Document, Error};

pub(super) fn read(document: &Document<'_>, depth: usize) -> Result<Node, Error> {
    events::read(document, |events, root| {
        Builder { events, text: document.text, anchors: HashMap::new() }.node(root, depth)
    })
}

struct Builder<'a, 'text> {
    events: &'a mut Events<'text>,
    text: &'a str,
    anchors: HashMap<String, Anchored>,
}

/// As much of an anchored value as is needed to tell which keys a mapping has.
enum Anchored {
    /// An alias of a scalar can be a key.
    Scalar(Scalar),
    /// An alias of a mapping can be the value of a `<<`.
    Keys(Rc<[String]>),
}

impl Builder<'_, '_> {
    fn node(&mut self, Event { at, mut bytes, anchor, kind }: Event, depth: usize) -> Result<Node, Error> {
        let has_brackets = self.text.get(bytes.clone()).is_some_and(|start| start.ends_with(['[', '{']));
        let content = match &kind {
            Kind::List | Kind::Mapping if depth > 0 => {
                let (content, last_member_end, closing) = match kind {
                    Kind::List => self.list(depth - 1)?,
                    _ => self.mapping(depth - 1)?,
                };
                // The event that ends a block collection comes only after the comments and blank lines below it.
                bytes.end = if has_brackets { closing.bytes.end } else { last_member_end.max(bytes.start) };
                content
            }
            Kind::List | Kind::Mapping => self.skip_collection().map(|()| Content::Leaf)?,
            Kind::Alias(name) => Content::Alias(match self.anchors.get(name) {
                Some(Anchored::Keys(keys)) => Rc::clone(keys),
                _ => Rc::default(),
            }),
            Kind::Scalar(_) | Kind::End => Content::Leaf,
        };
        let node = Node { place: Place { at, bytes }, has_anchor: anchor.is_some(), content };
        if let Some(name) = anchor {
            let anchored = match kind {
                Kind::Scalar(scalar) => Anchored::Scalar(scalar),
                Kind::Mapping => Anchored::Keys(node.keys().into()),
                _ => Anchored::Keys(Rc::default()),
            };
            self.anchors.insert(name, anchored);
        }
        Ok(node)
    }

    /// Reads the open list. Also gives the offset at which its last item ends, and the event that closes it.
    fn list(&mut self, depth: usize) -> Result<(Content, usize, Event), Error> {
        let mut items = Vec::<Node>::new();
        loop {
            let event = self.events.next()?;
            if let Kind::End = event.kind {
                let end = items.last().map_or(0, |item| item.place.bytes.end);
                return Ok((Content::List(items), end, event));
            }
            items.push(self.node(event, depth)?);
        }
    }

    /// As [`Self::list`], for the open mapping.
    fn mapping(&mut self, depth: usize) -> Result<(Content, usize, Event), Error> {
        let (mut mapping, mut end) = (Mapping::default(), 0);
        loop {
            let event = self.events.next()?;
            let name = match &event.kind {
                Kind::End => return Ok((Content::Mapping(mapping.into()), end, event)),
                Kind::Scalar(scalar) => Some(scalar.clone()),
                Kind::Alias(name) => match self.anchors.get(name) {
                    Some(Anchored::Scalar(scalar)) => Some(scalar.clone()),
                    _ => None,
                },
                Kind::List | Kind::Mapping => None,
            };
            let key = self.node(event, 0)?.place;
            let value = self.value_of(&key, depth)?;
            end = value.place.bytes.end;
            match name {
                Some(Scalar::Merge) => mapping.merge(key.at, value),
                Some(name) => {
                    if let Ok(name) = name.into_key() {
                        mapping.insert(name, key, value);
                    }
                }
                None => {}
            }
        }
    }

    fn value_of(&mut self, key: &Place, depth: usize) -> Result<Node, Error> {
        let mut event = self.events.next()?;
        // A key with no colon, as in `{a}` or `? a`, has an empty value, which the parser puts at whatever follows.
        let between = self.text.get(key.bytes.end..event.bytes.start).unwrap_or_default();
        if matches!(event.kind, Kind::Scalar(_))
            && event.bytes.is_empty()
            && !between.trim_end_matches(' ').ends_with(':')
        {
            event.at = key.at.after(self.text.get(key.bytes.clone()).unwrap_or_default());
            event.bytes = key.bytes.end..key.bytes.end;
        }
        self.node(event, depth)
    }

    fn skip_collection(&mut self) -> Result<(), Error> {
        let mut open = 1;
        while open > 0 {
            match self.events.next()?.kind {
                Kind::List | Kind::Mapping => open += 1,
                Kind::End => open -= 1,
                Kind::Scalar(_) | Kind::Alias(_) => {}
            }
        }
        Ok(())
    }
}
