//! Builds a value from YAML events, resolving aliases and `<<` within the limits.

use std::collections::HashMap;

use serde_json::{Map, Value};

use crate::document::{ITEMS, Item};
use crate::events::{Event, Events, Kind};
use crate::scalar::Scalar;
use crate::{Cause, Error, Parsed, limits};

pub(crate) fn build(
    events: &mut Events<'_>,
    root: Event,
    text: &str,
    items_apart: bool,
) -> Result<(Parsed, Vec<Item>), Error> {
    let line = root.at.line;
    let budget = Budget {
        copied: Size::default(),
        values: limits::ALIAS_VALUES.for_document(text),
        bytes: limits::ALIAS_BYTES.for_document(text),
    };
    let apart = items_apart.then(Vec::new);
    let mut builder =
        Builder { events, anchors: HashMap::new(), budget, values: 0, apart, replaced_a_key: false };
    let value = builder.value(root, 0)?;
    Ok((Parsed { value, line, may_repeat_keys: builder.replaced_a_key }, builder.apart.unwrap_or_default()))
}

struct Builder<'a, 'text> {
    events: &'a mut Events<'text>,
    anchors: HashMap<String, Node>,
    budget: Budget,
    /// How many values the tree has so far.
    values: usize,
    /// The top-level items, if they are to stay out of the tree.
    apart: Option<Vec<Item>>,
    replaced_a_key: bool,
}

/// A scalar keeps its YAML type until it is known to be a key or a value.
#[derive(Clone)]
enum Node {
    Scalar(Scalar),
    Collection(Value),
}

impl Builder<'_, '_> {
    fn value(&mut self, event: Event, depth: usize) -> Result<Value, Error> {
        let line = event.at.line;
        self.count(line)?;
        match self.node(event, depth)? {
            Node::Scalar(scalar) => scalar.into_value().map_err(|cause| cause.at(line)),
            Node::Collection(value) => Ok(value),
        }
    }

    fn count(&mut self, line: usize) -> Result<(), Error> {
        self.values += 1;
        if self.values > limits::VALUES { Err(Cause::TooManyValues.at(line)) } else { Ok(()) }
    }

    fn node(&mut self, Event { at, anchor, kind, .. }: Event, depth: usize) -> Result<Node, Error> {
        if let Some(name) = &anchor {
            // An alias inside this node means this node, not an earlier one of the same name.
            self.anchors.remove(name);
        }
        let node = match kind {
            Kind::Scalar(scalar) => Node::Scalar(scalar),
            Kind::End => Node::Scalar(Scalar::Null),
            Kind::Alias(name) => {
                let anchored = self.anchors.get(&name).ok_or(Cause::UnknownAnchor.at(at.line))?;
                self.budget.copy(anchored, depth).map_err(|cause| cause.at(at.line))?
            }
            Kind::List | Kind::Mapping if depth >= limits::DEPTH => return Err(Cause::TooDeep.at(at.line)),
            Kind::List => Node::Collection(self.list(depth + 1)?.into()),
            Kind::Mapping => Node::Collection(self.mapping(depth + 1)?.into()),
        };
        if let Some(name) = anchor {
            self.anchors.insert(name, self.budget.copy(&node, depth).map_err(|cause| cause.at(at.line))?);
        }
        Ok(node)
    }

    fn list(&mut self, depth: usize) -> Result<Vec<Value>, Error> {
        let mut items = Vec::new();
        while let Some(item) = self.events.member()? {
            items.push(self.value(item, depth)?);
        }
        Ok(items)
    }

    /// The later of two equal keys wins, even when it comes from `<<`.
    fn mapping(&mut self, depth: usize) -> Result<Map<String, Value>, Error> {
        let mut fields = Map::new();
        while let Some(key) = self.events.member()? {
            let line = key.at.line;
            match self.node(key, depth)? {
                Node::Scalar(Scalar::Merge) => self.merge(&mut fields, depth)?,
                Node::Scalar(key) => {
                    let key = key.into_key().map_err(|cause| cause.at(line))?;
                    let value = self.events.next()?;
                    let value = if self.claim_items(&key, depth)
                        && matches!(value.kind, Kind::List)
                        && value.anchor.is_none()
                    {
                        self.set_items_apart(depth + 1)?
                    } else {
                        self.value(value, depth)?
                    };
                    self.replaced_a_key |= fields.insert(key, value).is_some();
                }
                Node::Collection(_) => return Err(Cause::Key.at(line)),
            }
        }
        Ok(fields)
    }

    /// Whether this is the top-level `items`, whose items are to stay out of the tree. If so, drops the items of an
    /// earlier `items` key, since the later key wins.
    fn claim_items(&mut self, key: &str, depth: usize) -> bool {
        self.apart.as_mut().filter(|_| depth == 1 && key == ITEMS).map(Vec::clear).is_some()
    }

    fn set_items_apart(&mut self, depth: usize) -> Result<Value, Error> {
        let mut items = Vec::new();
        while let Some(item) = self.events.member()? {
            let line = item.at.line;
            self.count(line)?;
            let outer = std::mem::take(&mut self.values);
            items.push(Item::new(line, &self.value(item, depth)?));
            self.values = outer;
        }
        self.apart = Some(items);
        Ok(Value::Array(Vec::new()))
    }

    fn merge(&mut self, fields: &mut Map<String, Value>, depth: usize) -> Result<(), Error> {
        let event = self.events.next()?;
        let (line, written_in_place) = (event.at.line, matches!(event.kind, Kind::List));
        let sources = match self.value(event, depth)? {
            Value::Array(sources) if written_in_place => sources,
            source => vec![source],
        };
        // Within one `<<`, the first mapping wins.
        for source in sources.into_iter().rev() {
            let Value::Object(source) = source else { return Err(Cause::Merge.at(line)) };
            if source.contains_key(ITEMS) {
                self.claim_items(ITEMS, depth);
            }
            fields.extend(source);
        }
        Ok(())
    }
}

/// How much anchors and aliases have copied, and may copy.
struct Budget {
    copied: Size,
    values: usize,
    bytes: usize,
}

impl Budget {
    fn copy(&mut self, node: &Node, depth: usize) -> Result<Node, Cause> {
        match node {
            Node::Collection(value) => self.copied.add(value, depth)?,
            Node::Scalar(Scalar::Text(text)) => self.copied.bytes += text.len(),
            // Any other scalar is no larger than the alias itself, so it is not counted.
            Node::Scalar(_) => {}
        }
        if self.copied.values > self.values {
            return Err(Cause::TooManyAliases { limit: self.values, unit: "values" });
        }
        if self.copied.bytes > self.bytes {
            return Err(Cause::TooManyAliases { limit: self.bytes, unit: "bytes" });
        }
        Ok(node.clone())
    }
}

#[derive(Default)]
struct Size {
    values: usize,
    bytes: usize,
}

impl Size {
    fn add(&mut self, value: &Value, depth: usize) -> Result<(), Cause> {
        self.values += 1;
        match value {
            Value::Array(_) | Value::Object(_) if depth >= limits::DEPTH => return Err(Cause::TooDeep),
            Value::Array(items) => items.iter().try_for_each(|item| self.add(item, depth + 1))?,
            Value::Object(fields) => {
                for (key, field) in fields {
                    self.bytes += key.len();
                    self.add(field, depth + 1)?;
                }
            }
            Value::String(text) => self.bytes += text.len(),
            _ => {}
        }
        Ok(())
    }
}
