//! The values that the server does not let an update change.

use serde::Deserialize;
use serde_json::Value;

use super::level::{Level, items};
use super::{Edit, REFUSALS};
use crate::path::Step;
use crate::schema::{Type, is_zero};

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum When {
    Always,
    OnceSet,
    Never,
}

const IMMUTABLE: &str = "it cannot be changed";

/// Why the server refuses to make the live value at the edit's path the declared one, as a phrase. `status` is the live
/// object's, or null.
pub(crate) fn refusal(edit: &Edit<'_>, root: Type<'_>, status: &Value) -> Option<&'static str> {
    let levels = Level::along(edit, root);
    if !root.is_go() {
        return breaks_own_rule(&levels).then_some("its definition does not let it change");
    }
    let fields = Vec::from_iter(levels.iter().filter(|level| level.ty.is_struct()));
    let mut names = Vec::from_iter(fields.iter().map(|level| level.field()));
    if let Some(refusal) = by_state(&names, &levels, edit, status) {
        return refusal;
    }
    // To add or remove an item is to change its key.
    if let Some(Step::Item(keys)) = edit.path.last() {
        names.extend(keys.first().map(|key| key.name));
    }
    let table = REFUSALS.immutable.get(root.name())?;
    let (depth, when) =
        (0..names.len()).rev().find_map(|depth| Some((depth, table.get(&names[..=depth].join("."))?)))?;
    let is_set = || fields.get(depth).is_some_and(|level| level.live_child().is_some_and(|it| !it.is_null()));
    (*when == When::Always || *when == When::OnceSet && is_set()).then_some(IMMUTABLE)
}

/// The rules that depend on the object's state or on the new value, which the generated table cannot hold. `None`
/// leaves the decision to the table.
fn by_state(
    names: &[&str],
    levels: &[Level<'_>],
    edit: &Edit<'_>,
    status: &Value,
) -> Option<Option<&'static str>> {
    let (new, old, last) = (&edit.declared["spec"], &edit.live["spec"], levels.last()?);
    let unless = |is_allowed: bool, refusal| Some((!is_allowed).then_some(refusal));
    let [after, before] = [last.declared_child(), last.live_child()].map(|value| (edit.amount)(value?));
    match (levels.first()?.type_name(), names) {
        ("ConfigMap" | "Secret", ["data" | "binaryData" | "immutable", ..]) => {
            unless(edit.live["immutable"] != true, "the object is marked `immutable`")
        }
        ("PersistentVolumeClaim", ["spec", "resources", "requests"]) if last.field() == "storage" => {
            let has_grown =
                (edit.amount)(&status["capacity"]["storage"]).is_none_or(|capacity| after <= Some(capacity));
            match after < before {
                // A request that has not been met yet can be taken back.
                true => unless(!has_grown, "a claim cannot shrink"),
                false => {
                    unless(status.is_null() || status["phase"] == "Bound", "only a bound claim can grow")
                }
            }
        }
        ("PersistentVolumeClaim", ["spec", "volumeAttributesClassName"]) if status["phase"] != "Pending" => {
            Some(None)
        }
        ("PersistentVolume", ["spec", "volumeAttributesClassName"]) => {
            unless(last.declared_child().is_some(), "it cannot be removed once it is set")
        }
        ("PersistentVolume", ["spec", ..])
            if levels.get(1)?.child_type().name().ends_with("VolumeSource") =>
        {
            Some(Some(IMMUTABLE))
        }
        // An ExternalName Service has no address, and a change of type drops what the new type has no use for.
        ("Service", ["spec", "clusterIP" | "clusterIPs" | "ipFamilies"]) => {
            let keeps_first = new[names[1]].get(0).is_some_and(|first| *first == old[names[1]][0]);
            let is_alias = [new, old].iter().any(|spec| spec["type"] == "ExternalName");
            let has_no_family =
                names[1] == "ipFamilies" && old["clusterIP"] == "None" && old["selector"].is_null();
            unless(is_alias || keeps_first || has_no_family, IMMUTABLE)
        }
        ("Service", ["spec", "loadBalancerClass" | "healthCheckNodePort"]) => {
            let has_it = |spec: &Value| {
                spec["type"] == "LoadBalancer"
                    && (names[1] == "loadBalancerClass" || spec["externalTrafficPolicy"] == "Local")
            };
            unless(!has_it(new) || !has_it(old), IMMUTABLE)
        }
        ("CustomResourceDefinition", ["spec", "versions", ..]) => {
            let is_kept = |stored: &Value| items(&new["versions"]).any(|version| version["name"] == *stored);
            unless(
                items(&status["storedVersions"]).all(is_kept),
                "a version that is in `status.storedVersions` cannot be dropped",
            )
        }
        ("Job", ["spec", "completions"]) => {
            unless(new["completionMode"] == "Indexed" && new["completions"] == new["parallelism"], IMMUTABLE)
        }
        // Where its Pods may run can change until a suspended Job first starts.
        (
            "Job",
            ["spec", "template", "metadata", "annotations" | "labels"]
            | ["spec", "template", "spec", "nodeSelector" | "schedulingGates" | "tolerations", ..]
            | ["spec", "template", "spec", "affinity", "nodeAffinity", ..],
        ) => unless(old["suspend"] == true && status["startTime"].is_null(), IMMUTABLE),
        ("Pod", ["spec", "activeDeadlineSeconds"]) => unless(
            after.is_some() && before.is_none_or(|before| after <= Some(before)),
            "it can only be shortened",
        ),
        ("Pod", ["spec", "tolerations"]) => {
            let is_alike = |one: &Value, other: &Value| {
                let given = |item: &Value, key| {
                    Some(item.get(key)?.clone()).filter(|it| !is_zero(it) && it != "Equal")
                };
                ["key", "operator", "value", "effect"]
                    .into_iter()
                    .all(|key| given(one, key) == given(other, key))
            };
            let stays = |old: &Value| items(&new["tolerations"]).any(|new| is_alike(old, new));
            unless(items(&old["tolerations"]).all(stays), "a Pod can only gain tolerations")
        }
        ("Pod", ["spec", "schedulingGates", ..]) => unless(last.declared_child().is_none(), IMMUTABLE),
        ("Pod", ["spec", "nodeSelector" | "affinity", ..]) if old["schedulingGates"].is_array() => Some(None),
        _ => None,
    }
}

/// Whether the edit changes a value of which a CustomResourceDefinition says `self == oldSelf`. The server tests such a
/// rule only where there is both an old and a new value.
fn breaks_own_rule(levels: &[Level<'_>]) -> bool {
    let at_end = levels.last().map(|last| (last.child_type(), last.declared_child(), last.live_child()));
    let holders = levels.iter().map(|level| (level.ty, Some(level.declared), Some(level.live))).chain(at_end);
    holders.enumerate().any(|(depth, (ty, new, old))| {
        ty.unchanging().any(|fields| {
            let is_on_path =
                fields.iter().zip(levels.iter().skip(depth)).all(|(name, level)| name == level.field());
            let [new, old] = [new.or(ty.default()), old].map(|side| {
                fields.iter().try_fold(side?, |value, name| value.get(name)).filter(|value| !value.is_null())
            });
            is_on_path && new.zip(old).is_some_and(|(new, old)| new != old)
        })
    })
}
