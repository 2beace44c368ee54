//! The smallest values of an object that can have an owner of their own.

use serde_json::Value;

use crate::path::{Key, Step};
use crate::schema::{Identity, Type};

/// A scalar, an empty collection, or a list or struct that the server owns whole.
pub(super) struct Leaf<'v> {
    pub path: Vec<Step<'v>>,
    /// The same place, with list items by their index.
    pub place: Vec<tenure_yaml::Step<'v>>,
    pub value: &'v Value,
}

pub(super) fn leaves<'v>(object: &'v Value, root: Type<'v>) -> Vec<Leaf<'v>> {
    let mut found = Vec::new();
    collect(Leaf { path: Vec::new(), place: Vec::new(), value: object }, root, &mut found);
    found
}

fn collect<'v>(node: Leaf<'v>, ty: Type<'v>, found: &mut Vec<Leaf<'v>>) {
    let below = |step, place, value| Leaf {
        path: [&node.path[..], &[step]].concat(),
        place: [&node.place[..], &[place]].concat(),
        value,
    };
    match (node.value, ty.identity()) {
        (Value::Object(fields), _) if !fields.is_empty() && !ty.is_atomic() => {
            for (name, value) in fields {
                let field = ty.field(name).unwrap_or(ty.untyped());
                collect(below(Step::Field(name), tenure_yaml::Step::Key(name), value), field, found);
            }
        }
        (Value::Array(items), Identity::Keys(names)) if !items.is_empty() => {
            for (index, item) in items.iter().enumerate() {
                let keys = names.iter().filter_map(|name| Some(Key { name, value: item.get(name)? }));
                collect(
                    below(Step::Item(keys.collect()), tenure_yaml::Step::Index(index), item),
                    ty.item(),
                    found,
                );
            }
        }
        (Value::Array(items), Identity::Value) if !items.is_empty() => {
            found.extend(
                items
                    .iter()
                    .enumerate()
                    .map(|(index, it)| below(Step::Member(it), tenure_yaml::Step::Index(index), it)),
            );
        }
        _ => found.push(node),
    }
}

/// The object with each of these places replaced.
pub(super) fn replaced<'p>(
    object: &Value,
    places: impl IntoIterator<Item = &'p [tenure_yaml::Step<'p>]>,
    by: &Value,
) -> Value {
    let mut object = object.clone();
    for place in places {
        let found = place.iter().try_fold(&mut object, |value, step| match *step {
            tenure_yaml::Step::Key(key) => value.get_mut(key),
            tenure_yaml::Step::Index(index) => value.get_mut(index),
        });
        found.into_iter().for_each(|value| value.clone_from(by));
    }
    object
}

impl Leaf<'_> {
    /// Whether it is, or holds, a value of a Secret. `object` is the whole of which it is a part.
    pub fn is_secret(&self, id: &crate::ObjectRef, object: &Value) -> bool {
        let sides = crate::drift::compare::Sides { object: id, declared: object, live: object };
        // What a comparison never looks at, and so need not know to be harmless.
        let is_identity = match self.path[..] {
            [Step::Field("metadata"), Step::Field(name)] => name != "annotations",
            [Step::Field("apiVersion" | "kind")] => true,
            _ => false,
        };
        !is_identity
            && (crate::drift::attribute::is_secret(sides, &self.path)
                || crate::secrets::withhold_embedded(&mut self.value.clone()))
    }
}
