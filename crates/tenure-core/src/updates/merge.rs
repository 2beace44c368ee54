//! How a manifest is merged into a live object. Each way of applying has two steps: it drops what it sent before and
//! does not send now, and it lays the manifest over the rest.

use std::collections::HashSet;

use serde_json::{Map, Value};

use super::level::items;
use crate::managed_fields::Entry;
use crate::path::{Key, Step};
use crate::schema::{Identity, Type};

/// The items that have two keys, of which a patch knows only the first.
pub(crate) const HALF_KEYED: [(&str, &str, &str); 3] = [
    ("ContainerPort", "containerPort", "protocol"),
    ("ServicePort", "port", "protocol"),
    ("TopologySpreadConstraint", "topologyKey", "whenUnsatisfiable"),
];

/// The structs from which a patch removes every field that is not declared.
pub(crate) const RETAIN_KEYS: [&str; 3] = ["DeploymentStrategy", "PodResourceClaim", "Volume"];

/// The name prefixes of the Go types that kubectl and Helm are built with. An APIService is not among them, nor is any
/// kind of an aggregated API.
const KNOWN_TYPES: [&str; 2] = ["io.k8s.api.", "io.k8s.apiextensions-apiserver."];

/// Which values are merged part by part, and which are replaced whole.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Merge {
    /// By the patch strategies of the Go types.
    Strategic,
    /// A JSON merge patch, which replaces every list.
    Json,
    /// By the schema's list keys and atomic values.
    ServerSide,
}

/// Whether a strategic merge patch sends the whole of a struct's field.
pub(crate) fn is_patched_whole(holder: &str, field: &str, ty: Type<'_>) -> bool {
    match (holder, field) {
        ("PodDisruptionBudgetSpec", "selector") | ("ResourceRequirements", "claims") => true,
        ("ObjectMeta", "finalizers") | ("NodeSpec", "podCIDRs") => false,
        _ => ty.is_list() && !matches!(ty.identity(), Identity::Keys(_)),
    }
}

impl Merge {
    /// The patch that a client makes for this kind.
    pub fn client_side(root: Type<'_>) -> Self {
        if KNOWN_TYPES.iter().any(|prefix| root.name().starts_with(prefix)) {
            Self::Strategic
        } else {
            Self::Json
        }
    }

    fn replaces(self, holder: Type<'_>, field: &str, ty: Type<'_>, value: &Value) -> bool {
        match self {
            _ if !value.is_object() && !value.is_array() => true,
            Self::Strategic => {
                is_patched_whole(holder.short_name(), field, ty) || value.is_array() && !ty.is_list()
            }
            Self::Json => value.is_array(),
            Self::ServerSide => ty.is_atomic() || value.is_array() && *ty.identity() == Identity::Position,
        }
    }

    /// Removes from `live` what the `previous` manifest has and the `declared` one lacks.
    pub fn drop_unsent(self, live: &mut Value, previous: &Value, declared: &Value, ty: Type<'_>) {
        match live {
            Value::Object(fields) => fields.retain(|key, live| {
                let field = ty.field(key).unwrap_or(ty.untyped());
                let Some(declared) = declared.get(key) else {
                    let retains_keys = self == Self::Strategic && RETAIN_KEYS.contains(&ty.short_name());
                    let is_dropped = retains_keys
                        && declared != previous
                        && declared.as_object().is_some_and(|it| !it.is_empty());
                    return previous.get(key).is_none() && !is_dropped;
                };
                if !self.replaces(ty, key, field, live) {
                    self.drop_unsent(live, &previous[key], declared, field);
                }
                true
            }),
            Value::Array(list) => {
                let keys = self.keys(ty, [&Value::Array(list.clone()), declared]);
                list.retain_mut(|live| {
                    let [previous, declared] =
                        [previous, declared].map(|side| keys.position(items(side), live).map(|it| &side[it]));
                    if let Some(declared) = declared {
                        self.drop_unsent(live, previous.unwrap_or(&Value::Null), declared, ty.item());
                    }
                    declared.is_some() || previous.is_none()
                });
            }
            _ => {}
        }
    }

    /// Lays the declared values over `live`.
    pub fn overlay(self, live: &mut Value, declared: &Value, ty: Type<'_>) {
        match (&mut *live, declared) {
            (Value::Object(fields), Value::Object(declared)) => {
                for (key, declared) in declared {
                    let field = ty.field(key).unwrap_or(ty.untyped());
                    match fields.get_mut(key) {
                        Some(live) if !self.replaces(ty, key, field, live) && !declared.is_null() => {
                            self.overlay(live, declared, field)
                        }
                        // To a server-side apply, a null in the place of a struct, a map or a keyed list says nothing.
                        Some(live) if self == Self::ServerSide && !self.replaces(ty, key, field, live) => {}
                        _ if declared.is_null() => _ = fields.remove(key),
                        _ => _ = fields.insert(key.clone(), declared.clone()),
                    }
                }
            }
            (Value::Array(list), Value::Array(_)) => {
                let keys = self.keys(ty, [&Value::Array(list.clone()), declared]);
                // The declared items come in their own order. Any other stays before the item that it preceded.
                let (mut rest, mut merged) = (Vec::from_iter(list.drain(..).map(Some)), Vec::new());
                let is_undeclared = |item: &mut Value| keys.position(items(declared), item).is_none();
                for declared in items(declared) {
                    let found = rest
                        .iter()
                        .position(|live| live.as_ref().is_some_and(|live| keys.are_same(live, declared)));
                    merged.extend(
                        rest.iter_mut()
                            .take(found.unwrap_or(0))
                            .filter_map(|item| item.take_if(is_undeclared)),
                    );
                    let mut item = found.and_then(|index| rest[index].take()).unwrap_or_default();
                    self.overlay(&mut item, declared, ty.item());
                    merged.push(item);
                }
                merged.extend(rest.iter_mut().filter_map(|item| item.take_if(is_undeclared)));
                *list = merged;
            }
            _ => *live = declared.clone(),
        }
    }

    fn keys<'t>(self, list: Type<'t>, sides: [&Value; 2]) -> Keys<'t> {
        let (item, all) =
            (list.item(), if let Identity::Keys(names) = list.identity() { &names[..] } else { &[] });
        let is_unique = |name: &str| {
            sides.iter().all(|side| {
                HashSet::<&Value>::from_iter(items(side).map(|it| &it[name])).len() == items(side).count()
            })
        };
        let half = HALF_KEYED
            .iter()
            .find(|it| self == Self::Strategic && it.0 == item.short_name() && is_unique(it.1));
        Keys { item, names: half.map_or_else(|| all.iter().map(String::as_str).collect(), |it| vec![it.1]) }
    }
}

/// What tells a list's items apart. With no names, that is their whole value.
struct Keys<'t> {
    item: Type<'t>,
    names: Vec<&'t str>,
}

impl<'t> Keys<'t> {
    fn of<'v>(&self, item: &'v Value) -> impl Iterator<Item = Key<'v>>
    where
        't: 'v,
    {
        let key = move |&name: &&'t str| {
            let written = item.get(name).filter(|key| !key.is_null() && *key != "");
            Some(Key { name, value: written.or_else(|| self.item.field(name)?.default())? })
        };
        self.names.iter().filter_map(key)
    }

    fn are_same(&self, one: &Value, other: &Value) -> bool {
        if self.names.is_empty() { one == other } else { self.of(one).eq(self.of(other)) }
    }

    fn position<'v>(&self, mut list: impl Iterator<Item = &'v Value>, item: &Value) -> Option<usize> {
        list.position(|other| self.are_same(other, item))
    }
}

/// The field managers of an object, as one server-side apply sees them.
pub(crate) struct Owners<'o> {
    /// Those whose fields count as the applier's own.
    pub own: Vec<&'o Entry>,
    pub others: Vec<&'o Entry>,
}

impl Owners<'_> {
    /// `live`, less what only the applier owns and `declared` lacks. `None` if that is all of it.
    pub fn drop_unsent<'v>(
        &self,
        live: &'v Value,
        declared: Option<&Value>,
        ty: Type<'v>,
        path: &mut Vec<Step<'v>>,
    ) -> Option<Value> {
        let is_owned = |entries: &[&Entry]| entries.iter().any(|entry| entry.owns(path));
        if declared.is_none_or(Value::is_null) && is_owned(&self.own) && !is_owned(&self.others) {
            return None;
        }
        let mut within = |step, live, declared, ty| {
            path.push(step);
            let kept = self.drop_unsent(live, declared, ty, path);
            path.pop();
            kept
        };
        Some(match live {
            Value::Object(fields) if !ty.is_atomic() => {
                let field = |(key, live): (&'v String, &'v Value)| {
                    let kept = within(
                        Step::Field(key),
                        live,
                        declared.and_then(|it| it.get(key)),
                        ty.field(key).unwrap_or(ty.untyped()),
                    );
                    Some((key.clone(), kept?))
                };
                Map::from_iter(fields.iter().filter_map(field)).into()
            }
            Value::Array(list) if *ty.identity() != Identity::Position => {
                let (keys, declared) =
                    (Merge::ServerSide.keys(ty, [live, live]), declared.unwrap_or(&Value::Null));
                let item = |live: &'v Value| {
                    let step = if keys.names.is_empty() {
                        Step::Member(live)
                    } else {
                        Step::Item(keys.of(live).collect())
                    };
                    within(
                        step,
                        live,
                        keys.position(items(declared), live).map(|it| &declared[it]),
                        ty.item(),
                    )
                };
                list.iter().filter_map(item).collect()
            }
            _ => live.clone(),
        })
    }
}

/// What `declared` has that `previous` does not. A two-way patch sends only that.
pub(crate) fn changes_since(previous: &Value, declared: &Value) -> Value {
    let (Value::Object(previous), Value::Object(declared)) = (previous, declared) else {
        return declared.clone();
    };
    let changed = declared.iter().filter(|(key, value)| previous.get(*key) != Some(value));
    changed
        .map(|(key, value)| (key.clone(), changes_since(previous.get(key).unwrap_or(&Value::Null), value)))
        .collect()
}
