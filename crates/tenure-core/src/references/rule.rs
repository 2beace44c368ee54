//! One rule of the table: a field of some kinds that names an object, or selects some.

use serde::Deserialize;
use serde_json::Value;
use tenure_yaml::{OwnedPath, Step};

use super::{Need, Reference, Target};
use crate::field_query::{FieldQuery, spell};
use crate::rules::OneOrMore;
use crate::selector::Selector;
use crate::{ApiVersion, GroupKind, ObjectRef};

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct ReferenceRule {
    #[serde(default)]
    kind: Kinds,
    path: FieldQuery,
    /// Where the name is if `path` finds none.
    default: Option<FieldQuery>,
    /// The first is meant unless a `kind` beside the name says otherwise. `*` is any kind outside the core group.
    to: Kinds,
    #[serde(default)]
    pub(super) need: Need,
    /// The object may well work without the target.
    #[serde(default)]
    pub(super) uncertain: bool,
    /// The field is a label selector, and not a name.
    #[serde(default)]
    selector: bool,
    /// The target can be in another namespace, so a search for its users must look everywhere.
    #[serde(default)]
    pub(super) across_namespaces: bool,
}

/// `Kind` or `Kind.group`, or a list of them.
type Kinds = OneOrMore<String>;

impl Kinds {
    /// Each as its group and kind.
    fn all(&self) -> impl Iterator<Item = (&str, &str)> {
        self.iter().map(|it| it.split_once('.').map_or(("", it.as_str()), |(kind, group)| (group, kind)))
    }
}

impl ReferenceRule {
    /// What is wrong with a user's rule as it is written.
    pub fn fault(&self) -> Option<&'static str> {
        let is_kind = |(_, kind): (&str, &str)| kind.starts_with(|it: char| it.is_ascii_uppercase());
        let is_whole = self.kind.all().next().is_some()
            && self.kind.all().all(is_kind)
            && self.to.all().next().is_some_and(is_kind);
        (!is_whole).then_some(
            "a reference rule needs `kind` and `to`, each spelled as in a manifest, such as `Secret`",
        )
    }

    /// A kind that is written without a group is meant in any group, if the rule is a user's.
    pub(super) fn is_for(&self, group: &str, kind: &str, is_own: bool) -> bool {
        self.kind.all().any(|it| it.1 == kind && (it.0 == group || is_own && it.0.is_empty()))
    }

    pub(super) fn may_name(&self, target: &GroupKind) -> bool {
        self.to.all().any(|(group, kind)| match kind {
            "*" => !target.group.is_empty(),
            _ => kind == target.kind && (group.is_empty() || group == target.group),
        })
    }

    /// Adds the references in the part of `object` at `start`.
    pub(super) fn find<'v>(
        &self,
        id: &ObjectRef,
        object: &'v Value,
        start: &[Step<'v>],
        found: &mut Vec<Reference>,
    ) {
        let (before, part) = (found.len(), tenure_yaml::follow(object, start));
        for query in [Some(&self.path), self.default.as_ref()].into_iter().flatten() {
            if found.len() == before {
                query.visit(part, &mut start.to_vec(), &mut |value, holder, path| {
                    // Only beside a `name` are fields such as `kind` and `key` about the target.
                    let is_struct =
                        matches!(path, [.., before, Step::Key("name")] if *before != Step::Key("metadata"));
                    let beside = if is_struct { holder } else { &Value::Null };
                    let Some(target) = self.target(id, value, beside) else { return };
                    let keys = holder["items"].as_array().into_iter().flatten().map(|item| &item["key"]);
                    let keys = keys.chain([&beside["key"], &beside["valuesKey"]]).filter_map(Value::as_str);
                    let port = [&beside["port"]["number"], &beside["port"]["name"], &beside["port"]];
                    found.push(Reference {
                        target,
                        path: spell(object, path),
                        steps: OwnedPath::new(path),
                        need: if holder["optional"] == true { Need::Optional } else { self.need },
                        is_uncertain: self.uncertain,
                        is_of_pod: false,
                        is_read_once: false,
                        keys: keys.filter(|key| !key.is_empty()).map(str::to_owned).collect(),
                        port: port.into_iter().find(|port| port.is_number() || port.is_string()).cloned(),
                    });
                });
            }
        }
    }

    fn target(&self, id: &ObjectRef, value: &Value, beside: &Value) -> Option<Target> {
        let given = |key: &str| beside[key].as_str().filter(|text| !text.is_empty());
        let usual = self.to.all().next()?;
        if self.selector {
            let (kind, namespace) = (GroupKind::new(usual.0, usual.1), id.namespace.clone());
            return Some(Target::Selected { kind, namespace, selector: Selector::of_json(value)? });
        }
        let kind = given("kind").unwrap_or(usual.1);
        let of_api = given("apiVersion").and_then(ApiVersion::parse).map(|api| api.group);
        let group = match beside["group"].as_str().or(given("apiGroup")).or(of_api.as_deref()) {
            Some("core") => "",
            Some(group) => group,
            None => self.to.all().find(|it| it.1 == kind).unwrap_or(usual).0,
        };
        let name = value.as_str().filter(|name| crate::is_path_segment(name))?;
        let namespace = given("namespace").unwrap_or(&id.namespace);
        let target = ObjectRef::new(group, kind, namespace, name);
        // Such as a binding's user, which is no object.
        let is_object = self.to.all().any(|it| it.1 == kind || it.1 == "*");
        (is_object && (namespace.is_empty() || crate::is_path_segment(namespace)))
            .then_some(Target::Named(target))
    }
}
