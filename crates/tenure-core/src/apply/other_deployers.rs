//! Objects that are in an ApplySet and that Helm, Flux or Argo CD deploys too. `apply` warns about them, and
//! never prunes them.

use std::collections::BTreeMap;

use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::ObjectRef;
use crate::deployers::apply_set::{ApplySet, Membership, PART_OF, TOOL};
use crate::deployers::{MANAGED_BY, helm};
use crate::ownership::{Object, View};
use crate::questions::Check;
use crate::questions::deployed_by::{DeployedBy, find_deployer};

/// The name of another deployer of an object. The variants go from the strongest evidence to the weakest.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum OtherDeployer {
    /// The deployer's inventory lists the object.
    Lists(String),
    /// The deployer's field manager wrote the object after the set last applied it.
    WroteLast(String),
    /// The object has the deployer's labels or annotations, and the deployer's inventory could not be read.
    Unverified(String),
}

impl OtherDeployer {
    /// Finds another deployer from the inventories and from the object's labels and annotations. A label is
    /// stale, and does not count, if the deployer that it names does not list the object.
    fn of(deployed_by: &DeployedBy) -> Option<Self> {
        let deployers =
            deployed_by.manager.iter().chain(&deployed_by.conflicts).filter_map(|it| match it.check {
                None => Some(Self::Lists(it.manager.to_string())),
                Some(Check::Unreadable | Check::Withheld | Check::Unchecked) => {
                    Some(Self::Unverified(it.manager.to_string()))
                }
                Some(Check::Omitted | Check::Remote | Check::NoSuchManager) => None,
            });
        deployers.min()
    }

    /// As [`Self::of`], for an object that would only be deleted along with another, and whose field managers are not
    /// known. Flux and Argo CD often deploy from another cluster, so their marks count even if what they name is not here.
    pub(super) fn of_dependent(view: &mut View<'_>, object: &Object) -> Option<Self> {
        let deployed_by = find_deployer(view, object);
        Self::of(&deployed_by).or_else(|| {
            let claimed = deployed_by.manager.filter(|it| !helm::is_release(&it.manager))?;
            (claimed.check != Some(Check::Omitted)).then(|| Self::Unverified(claimed.manager.to_string()))
        })
    }

    /// As [`Self::of`], for a member of the set, whose field managers are known too. They add two facts. A
    /// deployer writes an object before it updates its inventory, so a recent write counts even if no
    /// inventory lists the object yet. And labels that only the set wrote came with the manifest, so they
    /// prove nothing.
    pub(super) fn of_member(view: &mut View<'_>, object: &Object, membership: &Membership) -> Option<Self> {
        match (Self::of(&find_deployer(view, object)), &membership.other_writer) {
            (listed @ Some(Self::Lists(_)), _) => listed,
            (_, Some(writer)) if writer.wrote_last => {
                let claimed = object.claims.first().map(|claim| claim.manager.to_string());
                Some(Self::WroteLast(claimed.unwrap_or_else(|| writer.manager.clone())))
            }
            (unverified, writer) => unverified.filter(|_| writer.is_some()),
        }
    }

    /// The reason that a plan gives for not pruning the object.
    pub(super) fn keep_reason(&self) -> String {
        match self {
            Self::Lists(name) => format!("{name} deploys it now"),
            Self::WroteLast(name) | Self::Unverified(name) => {
                format!("{name} may deploy it now, going by its labels or annotations")
            }
        }
    }

    pub(super) fn name(&self) -> &str {
        let (Self::Lists(name) | Self::WroteLast(name) | Self::Unverified(name)) = self;
        name
    }
}

/// Returns one warning for each other deployer that also deploys some of the `live` objects.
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
    // The server reads an empty list as "leave the managed fields alone", and one empty entry as "clear
    // them".
    if entries.is_empty() {
        entries.push(json!({}));
    }
    let replace = |key| json!({"op": "replace", "path": format!("/metadata/{key}"), "value": metadata[key]});
    Some(json!(["labels", "managedFields", "resourceVersion"].map(replace)).to_string())
}
