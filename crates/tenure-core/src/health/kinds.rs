//! Judges the kinds that have a way of their own to report, other than Pods and workloads.

use serde_json::Value;

use super::{Health, State, conditions, items, text};
use crate::ObjectRef;
use crate::deployers::argo_cd::APPLICATION;

/// The built-in kinds that [`assess`] has a rule for.
pub(super) const BUILT_IN: [&str; 8] = [
    "CronJob",
    "CustomResourceDefinition",
    "HorizontalPodAutoscaler",
    "Job",
    "PersistentVolume",
    "PersistentVolumeClaim",
    "PodDisruptionBudget",
    "Service",
];

pub(super) fn assess(id: &ObjectRef, object: &Value) -> Option<Health> {
    let status = &object["status"];
    let phase = text(&status["phase"]);
    let is_false = |kind| conditions::find(object, kind).filter(|it| it.status == "False");
    Some(match (id.group.as_str(), id.kind.as_str(), phase) {
        ("batch", "Job", _) => Health::new(State::Progressing, "Running", ""),
        ("batch", "CronJob", _) => failed_run(object)?,
        ("", "PersistentVolumeClaim", "Bound") => Health::new(State::Healthy, phase, ""),
        ("", "PersistentVolumeClaim", "Lost") => {
            Health::new(State::Failing, phase, "its volume is gone").permanent(true)
        }
        ("", "PersistentVolumeClaim", _) => Health::new(State::Progressing, phase, ""),
        ("", "PersistentVolume", "Failed") => Health::new(State::Failing, phase, text(&status["message"])),
        ("", "Service", _) if object["spec"]["type"] == "LoadBalancer" && !has_address(object) => {
            Health::new(State::Progressing, "NoAddress", "its load balancer has no address yet")
        }
        ("autoscaling", "HorizontalPodAutoscaler", _) => {
            // Scaling is disabled while the target is scaled to zero.
            let inactive = is_false("ScalingActive").filter(|it| it.reason != "ScalingDisabled");
            is_false("AbleToScale").or(inactive)?.verdict(State::Failing)
        }
        ("policy", "PodDisruptionBudget", _) => conditions::all(object)
            .find(|it| it.status == "False" && it.reason == "SyncFailed")?
            .verdict(State::Failing),
        ("apiextensions.k8s.io", "CustomResourceDefinition", _) => match is_false("NamesAccepted")
            .or(conditions::find(object, "NonStructuralSchema").filter(|it| it.is_true()))
        {
            Some(refusal) => refusal.verdict(State::Failing),
            None if conditions::find(object, "Established").is_some_and(|it| it.is_true()) => {
                Health::by_existing()
            }
            None => Health::new(State::Progressing, "NotEstablished", ""),
        },
        _ if id.is(APPLICATION.0, APPLICATION.1) => application(object),
        _ => return None,
    })
}

pub(super) fn has_address(object: &Value) -> bool {
    items(&object["status"]["loadBalancer"]["ingress"]).next().is_some()
}

/// The failed Job itself may have been cleaned up.
fn failed_run(cron_job: &Value) -> Option<Health> {
    let status = &cron_job["status"];
    let time = |key: &str| text(&status[key]).parse::<jiff::Timestamp>().ok();
    // A Job that is deleted as soon as it ends can go before its success is noted.
    let is_short_lived = cron_job["spec"]["jobTemplate"]["spec"]["ttlSecondsAfterFinished"]
        .as_u64()
        .is_some_and(|ttl| ttl < 60);
    let has_failed =
        time("lastScheduleTime") > time("lastSuccessfulTime") && items(&status["active"]).next().is_none();
    (has_failed && !is_short_lived).then(|| {
        Health::new(
            State::Failing,
            "LastRunFailed",
            format!("its run of {} did not succeed", text(&status["lastScheduleTime"])),
        )
    })
}

/// An Application that cannot render stays `Healthy`, and reports an error in a condition.
fn application(object: &Value) -> Health {
    if let Some(error) = conditions::all(object).find(|it| it.kind.ends_with("Error")) {
        return error.verdict(State::Failing);
    }
    let health = &object["status"]["health"];
    let state = match text(&health["status"]) {
        "Healthy" => State::Healthy,
        "Progressing" => State::Progressing,
        "Suspended" => State::Suspended,
        "Degraded" | "Missing" => State::Failing,
        _ => State::Unknown,
    };
    Health::new(state, text(&health["status"]), text(&health["message"]))
}
