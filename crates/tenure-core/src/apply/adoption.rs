//! Objects that both a set and another deployer have: Helm, Flux or Argo CD.

use std::collections::BTreeMap;

use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::ObjectRef;
use crate::deployers::MANAGED_BY;
use crate::deployers::apply_set::{ApplySet, Membership, PART_OF, TOOL};
use crate::ownership::{Object, View};
use crate::questions::Check;
use crate::questions::manager::attribute;

/// Another deployer of an object, named for the user, by how much is known of it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum OtherDeployer {
    /// Its own record names the object.
    Lists(String),
    /// It wrote the object after the set last did.
    WroteLast(String),
    /// The object bears its marks, and its record could not be read.
    Unverified(String),
}

impl OtherDeployer {
    /// By the deployers' records and the object's marks. Marks that a record disproves are left over, and do not count.
    pub(super) fn of(view: &mut View<'_>, object: &Object) -> Option<Self> {
        let attribution = attribute(view, object);
        let judged =
            attribution.manager.into_iter().chain(attribution.conflicts).filter_map(|it| match it.check {
                None => Some(Self::Lists(it.manager.to_string())),
                Some(Check::Unreadable | Check::Withheld | Check::Unchecked) => {
                    Some(Self::Unverified(it.manager.to_string()))
                }
                Some(Check::Omitted | Check::Remote | Check::NoSuchManager) => None,
            });
        judged.min()
    }

    /// The same for an object of the set, whose field managers are known too. A deployer writes an object before it
    /// records it, and marks that only the set wrote came with the manifest.
    pub(super) fn of_member(view: &mut View<'_>, object: &Object, membership: &Membership) -> Option<Self> {
        match (Self::of(view, object), &membership.other_writer) {
            (listed @ Some(Self::Lists(_)), _) => listed,
            (_, Some(writer)) if writer.wrote_last => {
                let claimed = object.claims.first().map(|claim| claim.manager.to_string());
                Some(Self::WroteLast(claimed.unwrap_or_else(|| writer.manager.clone())))
            }
            (unverified, writer) => unverified.filter(|_| writer.is_some()),
        }
    }

    pub(super) fn adoption(&self) -> String {
        match self {
            Self::Lists(name) => format!("{name} deploys it now"),
            Self::WroteLast(name) | Self::Unverified(name) => {
                format!("{name} may deploy it now, going by its marks")
            }
        }
    }

    pub(super) fn name(&self) -> &str {
        let (Self::Lists(name) | Self::WroteLast(name) | Self::Unverified(name)) = self;
        name
    }
}

/// One warning for each other deployer of the declared objects that exist.
pub fn two_deployers<'o>(
    view: &mut View<'_>,
    live: impl Iterator<Item = (&'o Object, &'o Membership)>,
) -> Vec<String> {
    let mut shared = BTreeMap::<OtherDeployer, Vec<&ObjectRef>>::new();
    for (object, membership) in live {
        if let Some(deployer) = OtherDeployer::of_member(view, object, membership) {
            shared.entry(deployer).or_default().push(object.id());
        }
    }
    let warning = |(deployer, objects): (OtherDeployer, Vec<&ObjectRef>)| {
        let more = if objects.len() > 1 { format!(" and {} more", objects.len() - 1) } else { String::new() };
        let deploys =
            if matches!(deployer, OtherDeployer::Lists(_)) { "also deploys" } else { "may also deploy" };
        Some(format!(
            "{} {deploys} {}{more}. Two deployers undo each other's changes, and either can delete the object",
            deployer.name(),
            objects.first()?
        ))
    };
    shared.into_iter().filter_map(warning).collect()
}

/// A JSON patch that takes the object out of the set and changes nothing else: it removes the set's labels and its
/// field manager. It fails if the object has changed since `live` was read.
pub fn let_go(live: &RawValue, set: &ApplySet) -> Option<String> {
    let mut metadata = serde_json::from_str::<Value>(live.get()).ok()?.get_mut("metadata")?.take();
    let labels = metadata.get_mut("labels")?.as_object_mut()?;
    labels.retain(|key, value| key != PART_OF && !(key == MANAGED_BY && value == TOOL));
    let entries = metadata.get_mut("managedFields")?.as_array_mut()?;
    entries.retain(|entry| entry["manager"] != set.manager);
    // To the server an empty list means "as before", and one empty entry means "none".
    if entries.is_empty() {
        entries.push(json!({}));
    }
    let replace = |key| json!({"op": "replace", "path": format!("/metadata/{key}"), "value": metadata[key]});
    Some(json!(["labels", "managedFields", "resourceVersion"].map(replace)).to_string())
}
