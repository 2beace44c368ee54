//! What the three-way patch of a client-side upgrade puts back. It goes by the patch strategies of the Go types, which
//! differ in places from the list keys and atomic values that the comparison and a server-side apply go by.

use serde_json::Value;

use crate::updates::level::{Level, items};
use crate::updates::merge::{HALF_KEYED, RETAIN_KEYS, is_patched_whole};

/// Whether the patch puts the declared value back, or removes an undeclared one.
pub(super) fn reverts(levels: &[Level<'_>]) -> bool {
    for level in levels {
        match level.declared_child() {
            None => return false,
            // A null deletes the field, except where Helm has replaced it to add its marks.
            Some(Value::Null) => return !is_root_metadata(level, levels),
            Some(_) if is_patched_whole(level.type_name(), level.field(), level.child_type()) => return true,
            Some(_) => {}
        }
    }
    let sides = levels.last().and_then(|level| level.declared_child().zip(level.live_child()));
    // Even an atomic map is patched key by key, so a key that was added to it stays.
    !sides.is_some_and(|(declared, live)| declared.is_object() && contains(live, declared))
}

/// Where the patch takes a declared value and its live counterpart for the same thing, so that only one of them is
/// left: whether that is the declared one.
pub(super) fn replaces_counterpart(levels: &[Level<'_>]) -> Option<bool> {
    levels.iter().find_map(|level| {
        let name = level.type_name();
        if level.ty.is_list() {
            let (_, first, second) = HALF_KEYED.iter().find(|(item, ..)| *item == name)?;
            // Of two items with one number, such as the TCP and the UDP port of DNS, a patch reaches only the first.
            let is_out_of_reach = |item: &Value| {
                items(level.declared).find(|it| it[first] == item[first]).is_some_and(|it| it != item)
                    && items(level.live).any(|it| it[first] == item[first])
            };
            let pairs = level.counterparts();
            if level.declared_child().into_iter().chain(pairs.iter().map(|pair| pair.0)).any(is_out_of_reach)
            {
                return Some(false);
            }
            let (declared, _) = pairs.into_iter().find(|(declared, live)| declared[first] == live[first])?;
            return Some(!declared[second].is_null());
        }
        let is_declared = level.declared.as_object().is_some_and(|fields| !fields.is_empty());
        let is_one_sided = level.declared_child().is_none() || level.live_child().is_none();
        (RETAIN_KEYS.contains(&name) && is_declared && is_one_sided).then_some(true)
    })
}

fn is_root_metadata(level: &Level<'_>, levels: &[Level<'_>]) -> bool {
    levels.first().is_some_and(|root| root.field() == "metadata")
        && matches!(level.field(), "labels" | "annotations")
}

fn contains(live: &Value, declared: &Value) -> bool {
    match declared.as_object() {
        Some(fields) => live.is_object() && fields.iter().all(|(key, value)| contains(&live[key], value)),
        None => live == declared,
    }
}
