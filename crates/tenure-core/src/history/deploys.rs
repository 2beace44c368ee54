//! The deploys that Helm, Flux and Argo CD remember.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde_json::Value;

use super::{Differ, Entry, Source, time_of};
use crate::deployers::helm::{self, PastRevision};
use crate::drift::{Actor, Writer};
use crate::updates::level::items;
use crate::{ObjectRef, deployers};

pub struct Deploy {
    /// Its time is when the deploy began.
    pub entry: Entry,
    /// When it ended, if that is known.
    pub ended: Option<Timestamp>,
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

/// What a Kustomization, HelmRelease or Application has in its status. Each comes with the Helm release and revision that
/// it made, if it did.
pub fn of_manager(id: &ObjectRef, manager: &Value) -> Vec<(Deploy, Option<(ObjectRef, u64)>)> {
    let (status, text) = (&manager["status"], |value: &Value| value.as_str().unwrap_or_default().to_owned());
    let name = deployers::of(id)
        .filter(|_| id.kind != "Kustomization")
        .map_or("kustomize-controller", |it| it.facts().field_manager);
    let deploy = |source, time, ended, summary: String, user: Option<&str>| Deploy {
        entry: Entry { by: vec![deployer(name, user)], ..Entry::new(id, time, source, summary) },
        ended,
    };
    let of_record = |record: &Value| match id.kind.as_str() {
        "Application" => {
            let revisions =
                Vec::from_iter(items(&record["revisions"]).chain(record.get("revision")).map(text))
                    .join(", ");
            let how = if record["initiatedBy"]["automated"] == true {
                "synced automatically to"
            } else {
                "synced to"
            };
            let ended = time_of(&record["deployedAt"]);
            let began = time_of(&record["deployStartedAt"]).or(ended)?;
            Some((
                deploy(
                    Source::ArgoCd,
                    began,
                    ended,
                    format!("{how} {revisions}"),
                    record["initiatedBy"]["username"].as_str(),
                ),
                None,
            ))
        }
        "HelmRelease" => {
            let [chart, version, state] =
                ["chartName", "chartVersion", "status"].map(|key| text(&record[key]));
            let (number, release) = (record["version"].as_u64()?, deployers::flux::helm_release(id, manager));
            let summary = format!("revision {number}, {state}, {chart}-{version}");
            let release =
                helm::release_ref(&release.namespace, record["name"].as_str().unwrap_or(&release.name));
            Some((
                deploy(Source::Flux, time_of(&record["lastDeployed"])?, None, summary, None),
                Some((release, number)),
            ))
        }
        _ => {
            let [revision, result] =
                [&record["metadata"]["revision"], &record["lastReconciledStatus"]].map(text);
            let result =
                if result == "ReconciliationSucceeded" { String::new() } else { format!(": {result}") };
            // Flux notes the time once it is done, which is after its health checks.
            let ended = time_of(&record["firstReconciled"])?;
            let took =
                text(&record["lastReconciledDuration"]).parse::<jiff::SignedDuration>().unwrap_or_default();
            Some((
                deploy(
                    Source::Flux,
                    ended.checked_sub(took).ok()?,
                    Some(ended),
                    format!("applied {revision}{result}"),
                    None,
                ),
                None,
            ))
        }
    };
    let mut deploys = Vec::from_iter(items(&status["history"]).filter_map(of_record));
    // Before Flux 2.7, a Kustomization remembers only the present.
    let ready = items(&status["conditions"]).find(|it| it["type"] == "Ready" && it["status"] == "True");
    if let (true, Some(revision), Some(time)) = (
        deploys.is_empty(),
        status["lastAppliedRevision"].as_str(),
        ready.and_then(|it| time_of(&it["lastTransitionTime"])),
    ) {
        deploys.push((
            deploy(Source::Flux, time, None, format!("last became ready, at {revision}"), None),
            None,
        ));
    }
    deploys
}
