//! What the server stores in a field that a manifest leaves out or sets to zero.
//!
//! OpenAPI omits most defaults of built-in kinds, and never says which zeros are stored. `builtin.json` holds
//! both, by Go type and field, as `cargo xtask tables` observed them on a real server. Defaults that are not
//! constants are in `computed_defaults`.
//!
//! `other_versions.json` has the same form, and is written by hand from Kubernetes' source. It adds what that server
//! cannot show: the fields of later versions, up to 1.37, and for earlier ones, down to 1.30, the API versions that are
//! gone and the defaults that their schemas did not state yet.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::Value;

use super::computed_defaults::{self, FieldContext};
use crate::schema::Type;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct TableEntry {
    keeps_zero: bool,
    defaults: Vec<Value>,
}

type Table = HashMap<String, HashMap<String, TableEntry>>;

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    // A test proves that both parse.
    let [mut table, others]: [Table; 2] = [include_str!("builtin.json"), include_str!("other_versions.json")]
        .map(|text| serde_json::from_str(text).unwrap_or_default());
    for (name, fields) in others {
        let known = table.entry(name).or_default();
        for (field, other) in fields {
            let entry = known.entry(field).or_default();
            entry.keeps_zero |= other.keeps_zero;
            entry.defaults.extend(other.defaults);
        }
    }
    table
});

fn table_entry(parent: Type<'_>, field: &str) -> Option<&'static TableEntry> {
    TABLE.get(parent.name())?.get(field)
}

/// The values that the server could have put in a field without anybody having asked for them.
pub(crate) enum Defaults<'a> {
    OneOf(Vec<Cow<'a, Value>>),
    /// The server picks a value, such as an address.
    Any,
}

impl Defaults<'_> {
    pub(crate) const NONE: Self = Self::OneOf(Vec::new());

    pub(crate) fn values(&self) -> &[Cow<'_, Value>] {
        match self {
            Self::OneOf(values) => values,
            Self::Any => &[],
        }
    }
}

/// Whether the server stores a `false`, `0` or `""` in this field. Most fields of a Go struct treat those as
/// unset.
pub(crate) fn keeps_zero(parent: Type<'_>, field: &str) -> bool {
    table_entry(parent, field).is_some_and(|entry| entry.keeps_zero)
}

/// The defaults of one field. `enclosing` are the defaults of the struct or map that holds the field.
pub(crate) fn of<'a>(
    context: &FieldContext<'_, 'a>,
    ty: Type<'a>,
    enclosing: &'a Defaults<'_>,
) -> Defaults<'a> {
    computed_defaults::defaults(context).unwrap_or_else(|| {
        let observed =
            table_entry(context.parent, context.field).into_iter().flat_map(|entry| &entry.defaults);
        let inherited = enclosing.values().iter().filter_map(|value| value.get(context.field));
        Defaults::OneOf(
            ty.default().into_iter().chain(observed).chain(inherited).map(Cow::Borrowed).collect(),
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_parses() {
        let pod = &TABLE["io.k8s.api.core.v1.PodSpec"];
        assert_eq!(pod["dnsPolicy"].defaults, ["ClusterFirst"]);
        assert!(pod["automountServiceAccountToken"].keeps_zero);
    }

    #[test]
    fn other_versions_add_to_the_generated_table() {
        let probe = &TABLE["io.k8s.api.core.v1.HTTPGetAction"];
        assert_eq!([&probe["scheme"].defaults[0], &probe["protocol"].defaults[0]], ["HTTP", "HTTP1"]);
        let replicas = &TABLE["io.k8s.api.core.v1.ReplicationControllerSpec"]["replicas"];
        assert!(replicas.keeps_zero && replicas.defaults == [1]);
    }
}
