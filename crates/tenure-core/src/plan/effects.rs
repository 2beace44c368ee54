//! What follows from one update for the object itself.

use serde_json::Value;

use super::{Action, Effect, EffectKind, FieldAction, PlannedField, PlannedObject};
use crate::ObjectRef;
use crate::drift::update::{FieldUpdate, Refusal, Update};
use crate::drift::{Actor, Change, Label, ObjectDiff, Origin, Writer};
use crate::updates::rollout::Rollout;

pub(super) fn of_update(diff: &ObjectDiff, update: &Update) -> PlannedObject {
    let changes = Vec::from_iter(update.fields.iter().filter(|it| !it.is_random));
    let action = if changes.is_empty() && !update.is_foreign { Action::Unchanged } else { Action::Update };
    let mut planned = PlannedObject {
        deployer: Some(update.applying.tool),
        already: !changes.is_empty() && changes.iter().all(|it| it.is_in_base),
        fields: update.fields.iter().map(field).collect(),
        ..PlannedObject::of(diff, action)
    };
    if update.is_foreign {
        let detail =
            "it exists and is not part of the release, so Helm refuses it; `--take-ownership` adopts it";
        planned.add_effect(Effect::new(EffectKind::Rejected, "", detail));
    }
    let is_remade = update.applying.recreates && changes.iter().any(|it| it.refusal.is_some());
    for change in &changes {
        let rejected =
            change.refusal.filter(|_| !is_remade).map(|it| rejected(&diff.object, change, it, update));
        let effects = rejected.into_iter().chain(conflict(change).or_else(|| overwrites(change, diff)));
        planned.effects.extend(effects.map(|effect| Effect { already: change.is_in_base, ..effect }));
    }
    if !planned.effects.iter().any(|it| it.effect.is_refusal()) {
        let [before, after] =
            [&update.before, &update.after].map(|json| serde_json::from_str(json.get()).unwrap_or_default());
        let is_cause =
            |it: &&FieldUpdate| if is_remade { it.refusal.is_some() } else { it.is_in_pod_template };
        let causes = Vec::from_iter(update.fields.iter().filter(is_cause));
        add_aftereffects(&mut planned, &causes, &before, &after, is_remade);
    }
    planned
}

fn field(update: &FieldUpdate) -> PlannedField {
    let FieldUpdate { field, is_random, .. } = update;
    // A difference is seen from the declaration, and a plan from the cluster.
    let action = match field.change {
        Change::Removed => FieldAction::Add,
        Change::Added => FieldAction::Remove,
        Change::Changed | Change::Edited => FieldAction::Change,
    };
    let [before, after] = [&field.live, &field.declared].map(|value| value.clone().filter(|_| !is_random));
    let (path, masked, already) = (field.path.clone(), field.masked, update.is_in_base && !is_random);
    PlannedField { path, action, before, after, masked, random: *is_random, already, note: field.note }
}

fn rejected(object: &ObjectRef, change: &FieldUpdate, refusal: Refusal, update: &Update) -> Effect {
    let rejected = |detail: &str| Effect::new(EffectKind::Rejected, &change.field.path, detail);
    let cause = match refusal {
        Refusal::Immutable(cause) => cause,
        Refusal::Clash => {
            return rejected(
                "it clashes with a neighbouring value that stays in the live object, perhaps a default; declare that one as null",
            );
        }
        Refusal::NoKey => {
            return rejected("the list item has no name, so no patch can add it; remove the item");
        }
    };
    let way = match (object.group.as_str(), object.kind.as_str()) {
        ("", "PersistentVolume" | "PersistentVolumeClaim") => {
            "Making it again may lose its data: copy that to a new one instead"
        }
        ("apiextensions.k8s.io", _) => "Making it again would delete all its objects",
        ("apps", "StatefulSet") => {
            "Delete it with `--cascade=orphan`, which keeps its Pods and claims, and deploy again"
        }
        ("apps", "DaemonSet" | "Deployment" | "ReplicaSet") => {
            "Delete it and deploy again, which stops its Pods meanwhile"
        }
        ("", "Service") => "Delete it and deploy again, which gives it a new address",
        (group, _) if !crate::discovery::is_built_in(group) => {
            "Deleting it and deploying again works, but may delete what it stands for"
        }
        _ => "Delete it and deploy again",
    };
    let is_plain = way.starts_with("Delete it and");
    let other = update
        .applying
        .recreate_with
        .filter(|_| is_plain)
        .map(|how| format!(", or {how}"))
        .unwrap_or_default();
    rejected(&format!("{cause}. {way}{other}"))
}

fn conflict(change: &FieldUpdate) -> Option<Effect> {
    let detail = format!(
        "an earlier write by {} owns it, so the apply fails without `--force-conflicts`",
        who(&change.holders)?
    );
    Some(Effect {
        by: change.holders.clone(),
        ..Effect::new(EffectKind::Conflict, &change.field.path, detail)
    })
}

/// Accepted drift counts, as it is the likeliest to be a fix that somebody means to keep.
fn overwrites(change: &FieldUpdate, diff: &ObjectDiff) -> Option<Effect> {
    let is_edit = |origin| origin == Origin::Cluster || origin == Origin::Unknown && change.was_deployed;
    let mut edits = diff
        .fields
        .iter()
        .filter(|it| matches!(it.label, Label::Drift | Label::Accepted) && is_edit(it.origin));
    let (by, what) = match edits.find(|it| it.path.overlaps(&change.field.path)) {
        Some(edit) => (
            edit.by.iter().filter(|it| it.actor != Actor::Deployer).cloned().collect(),
            if edit.change == Change::Removed { "a removal" } else { "an edit" },
        ),
        None if change.editors.is_empty() || change.field.label == Label::Ignored => return None,
        None => (change.editors.clone(), "an edit"),
    };
    let detail = who(&by).map_or_else(
        || format!("it undoes {what} in the cluster"),
        |who| format!("it undoes {what} by {who}"),
    );
    Some(Effect { by, ..Effect::new(EffectKind::Overwrites, &change.field.path, detail) })
}

fn who(writers: &[Writer]) -> Option<String> {
    let one = |writer: &Writer| {
        let name = match &writer.user {
            Some(user) if writer.manager.is_empty() => user.clone(),
            Some(user) => format!("{user} with {}", writer.manager),
            None => writer.manager.clone(),
        };
        name + &writer
            .time
            .map(|time| time.strftime(" (last write %F %R UTC)").to_string())
            .unwrap_or_default()
    };
    (!writers.is_empty()).then(|| Vec::from_iter(writers.iter().map(one)).join(" and "))
}

/// What a write that succeeds does to Pods and to data.
fn add_aftereffects(
    planned: &mut PlannedObject,
    causes: &[&FieldUpdate],
    before: &Value,
    after: &Value,
    is_remade: bool,
) {
    let id = planned.object.clone();
    planned.note = is_remade.then(|| "its deployer deletes it and makes it again".to_owned());
    if let Some(first) = causes.iter().min_by_key(|it| (it.is_random, it.is_in_base)) {
        let effect = |kind, detail| Effect {
            already: first.is_in_base,
            ..Effect::new(kind, &first.field.path, detail)
        };
        match Rollout::of(&id, before, after, is_remade) {
            Some(Rollout::Replaces(how)) => {
                let more = if causes.len() > 1 {
                    format!(" ({} fields change)", causes.len())
                } else {
                    String::new()
                };
                let when = if first.is_random {
                    ", at each upgrade, as the chart makes the value at random"
                } else {
                    ""
                };
                planned.effects.push(effect(EffectKind::Restarts, how + when + &more));
            }
            Some(Rollout::Waits(why)) => planned.note = Some(why.to_owned()),
            None if is_remade && crate::apply::ProtectedKind::of(&id.group, &id.kind).is_some() => {
                planned.effects.push(effect(
                    EffectKind::LosesData,
                    "it cannot be changed, so its deployer deletes it with all that it holds".to_owned(),
                ));
            }
            None => {}
        }
    }
    let [had, has] = [before, after].map(|it| it["spec"]["replicas"].as_u64().unwrap_or(1));
    let deletes_claims = after["spec"]["persistentVolumeClaimRetentionPolicy"]["whenScaled"] == "Delete";
    if id.is("apps", "StatefulSet")
        && has < had
        && deletes_claims
        && after["spec"]["volumeClaimTemplates"][0].is_object()
    {
        let detail = format!(
            "scaling from {had} to {has} deletes the claims of the Pods that go, as `whenScaled` is Delete"
        );
        planned.add_effect(Effect::new(EffectKind::LosesData, "spec.replicas", detail));
    }
}
