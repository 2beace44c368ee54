//! The deploys that Helm, Flux and Argo CD remember.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde_json::Value;

use super::{Differ, Entry, Scope, Source, time_of};
use crate::deployers::helm::{self, PastRevision};
use crate::drift::{Actor, Writer};
use crate::secrets::WITHHELD;
use crate::updates::level::items;
use crate::{ObjectRef, deployers};

pub struct Deploy {
    /// Its time is when the deploy began.
    pub entry: Entry,
    /// When it ended, if that is known.
    pub ended: Option<Timestamp>,
}

impl Deploy {
    pub fn touches(&self, scope: Scope<'_>) -> bool {
        self.entry.objects.iter().chain([&self.entry]).any(|it| scope.holds(&it.object))
    }
}

fn deployer(manager: &str, user: Option<&str>) -> Writer {
    Writer {
        manager: manager.to_owned(),
        actor: Actor::Deployer,
        time: None,
        subresource: String::new(),
        user: user.map(str::to_owned),
    }
}

/// `previous` is the revision that was deployed before, if it is still kept.
pub fn of_helm_revision(
    revision: &PastRevision,
    previous: Option<&PastRevision>,
    differ: Differ<'_>,
) -> Deploy {
    let PastRevision { release, number, time, chart, status, description, manifests } = revision;
    let state = if matches!(status.as_str(), "deployed" | "superseded") {
        String::new()
    } else {
        format!(", {status}")
    };
    let unknown =
        if previous.is_none() && *number > 1 { "; the revision before is no longer kept" } else { "" };
    let summary = format!("revision {number}{state}, {chart}: {description}{unknown}");
    let earlier = previous.map(|it| &it.manifests);
    let member = |id: &ObjectRef| {
        let entry = |summary| Entry::new(id, *time, Source::Helm, summary);
        match (earlier.and_then(|it| it.get(id)), manifests.get(id)) {
            (Some(_), Some(new)) if new.json.get().contains(WITHHELD) => {
                Some(entry("may have changed; the snapshot lacks its secret values"))
            }
            (Some(old), Some(new)) if old.json.get() == new.json.get() => None,
            (Some(old), Some(new)) => {
                let fields = differ.between(id, [&old.value(), &new.value()], &[]).0;
                (!fields.is_empty()).then(|| Entry { fields, ..entry("changed") })
            }
            (None, _) => Some(entry(if unknown.is_empty() { "added" } else { "declared" })),
            (_, None) => Some(entry("dropped")),
        }
    };
    let ids = BTreeSet::from_iter(manifests.keys().chain(earlier.into_iter().flat_map(|it| it.keys())));
    let objects = ids.into_iter().filter_map(member).collect();
    Deploy {
        entry: Entry {
            objects,
            by: vec![deployer("helm", None)],
            ..Entry::new(release, *time, Source::Helm, summary)
        },
        ended: None,
    }
}

/// A deploy that a manager remembers, with the Helm release and revision that it made, if it did.
type Remembered = (Deploy, Option<(ObjectRef, u64)>);

/// What a Kustomization, HelmRelease or Application has in its status.
pub fn of_manager(id: &ObjectRef, manager: &Value) -> Vec<Remembered> {
    let alone = |deploy| (deploy, None);
    match id.kind.as_str() {
        "Application" => syncs(id, &manager["status"]).into_iter().map(alone).collect(),
        "HelmRelease" => {
            items(&manager["status"]["history"]).filter_map(|it| helm_action(id, manager, it)).collect()
        }
        _ => reconciliations(id, &manager["status"]).into_iter().map(alone).collect(),
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn entry(id: &ObjectRef, time: Timestamp, source: Source, summary: String, user: Option<&str>) -> Entry {
    let name = deployers::of(id)
        .filter(|_| id.kind != "Kustomization")
        .map_or("kustomize-controller", |it| it.facts().field_manager);
    Entry { by: vec![deployer(name, user)], ..Entry::new(id, time, source, summary) }
}

fn syncs(id: &ObjectRef, status: &Value) -> Vec<Deploy> {
    let sync = |how: &str, to: &Value, initiator: &Value, [began, ended]: [&Value; 2]| {
        let revisions =
            items(&to["revisions"]).chain([&to["revision"]]).map(text).filter(|it| !it.is_empty());
        let when = if initiator["automated"] == true { " automatically" } else { "" };
        let summary = format!("{how}{when} to {}", Vec::from_iter(revisions).join(", "));
        let (began, ended) = (time_of(began).or(time_of(ended))?, time_of(ended));
        Some(Deploy {
            entry: entry(id, began, Source::ArgoCd, summary, initiator["username"].as_str()),
            ended,
        })
    };
    let synced = items(&status["history"])
        .map(|it| sync("synced", it, &it["initiatedBy"], [&it["deployStartedAt"], &it["deployedAt"]]));
    // The history has only the syncs that succeeded.
    let failed = status
        .get("operationState")
        .filter(|it| matches!(text(&it["phase"]), "Failed" | "Error"))
        .map(|it| {
            sync(
                "failed to sync",
                &it["syncResult"],
                &it["operation"]["initiatedBy"],
                [&it["startedAt"], &it["finishedAt"]],
            )
        });
    synced.chain(failed).flatten().collect()
}

fn helm_action(id: &ObjectRef, manager: &Value, record: &Value) -> Option<Remembered> {
    let [chart, version, state] = ["chartName", "chartVersion", "status"].map(|key| text(&record[key]));
    let (number, release) = (record["version"].as_u64()?, deployers::flux::helm_release(id, manager));
    let summary = format!("revision {number}, {state}, {chart}-{version}");
    let release = helm::release_ref(&release.namespace, record["name"].as_str().unwrap_or(&release.name));
    let entry = entry(id, time_of(&record["lastDeployed"])?, Source::Flux, summary, None);
    Some((Deploy { entry, ended: None }, Some((release, number))))
}

/// Flux keeps one record for each set of manifests and result, and names it by the last revision that gave them.
fn reconciliations(id: &ObjectRef, status: &Value) -> Vec<Deploy> {
    let entry = |time, summary| entry(id, time, Source::Flux, summary, None);
    let mut deploys = Vec::new();
    for record in items(&status["history"]) {
        let Some(first) = time_of(&record["firstReconciled"]) else { continue };
        let revision = text(&record["metadata"]["revision"]);
        let summary = match text(&record["lastReconciledStatus"]) {
            "ReconciliationSucceeded" => format!("applied the manifests of {revision}"),
            failure => format!("tried the manifests of {revision}: {failure}"),
        };
        // If other manifests were applied between its first and last time, Flux has returned to these.
        if let Some(last) = time_of(&record["lastReconciled"]) {
            let others = items(&status["history"]).filter_map(|it| time_of(&it["lastReconciled"]));
            let since = others.filter(|time| first < *time && *time < last).max();
            let again = since.map(|_| Entry { since, ..entry(last, format!("again {summary}")) });
            deploys.extend(again.map(|entry| Deploy { entry, ended: None }));
        }
        // Flux notes the time once it is done, which is after its health checks.
        let took =
            text(&record["lastReconciledDuration"]).parse::<jiff::SignedDuration>().unwrap_or_default();
        deploys.push(Deploy {
            entry: entry(first.checked_sub(took).unwrap_or(first), summary),
            ended: Some(first),
        });
    }
    // Before Flux 2.7, a Kustomization remembers only the present.
    let ready = items(&status["conditions"]).find(|it| it["type"] == "Ready" && it["status"] == "True");
    let ready = ready.and_then(|it| time_of(&it["lastTransitionTime"])).filter(|_| deploys.is_empty());
    if let Some((time, revision)) = ready.zip(status["lastAppliedRevision"].as_str()) {
        deploys.push(Deploy { entry: entry(time, format!("last became ready, at {revision}")), ended: None });
    }
    deploys
}
