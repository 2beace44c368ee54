//! Judges one object by its own status. The first rule in [`assess`] that applies decides.

use serde_json::Value;

use super::conditions::{self, Condition};
use super::{Health, State, items, pods, text, workloads};
use crate::ObjectRef;
use crate::deployers::argo_cd::APPLICATION;
use crate::discovery::Resource;

/// Whether objects of this kind can be anything but healthy or terminating, so that they are worth reading.
pub fn can_be_unhealthy(resource: &Resource) -> bool {
    !resource.is_built_in() || resource.has_status()
}

pub fn assess(resource: &Resource, id: &ObjectRef, object: &Value) -> Health {
    let mut health = terminating(object)
        .or_else(|| finished_job(id, object))
        .or_else(|| suspended(id, object))
        .or_else(|| id.is("", "Pod").then(|| pods::assess(object)))
        .or_else(|| stale(object, object["status"]["observedGeneration"].as_i64()))
        .or_else(|| fault(id, object))
        .or_else(|| workloads::assess(id, object))
        .or_else(|| by_kind(id, object))
        .or_else(|| readiness(id, object))
        .unwrap_or_else(|| without_signal(resource, object));
    // A Pod that has succeeded is never ready, which is not a problem.
    if !(health.lifecycle.finished && health.state == State::Healthy) {
        health.conditions = conditions::unhappy(object, id.is("apps", "Deployment"));
    }
    health.facts = facts(id, object);
    let metadata = &object["metadata"];
    health.lifecycle.revision =
        text(&metadata["annotations"]["deployment.kubernetes.io/revision"]).parse().ok();
    health.lifecycle.created = text(&metadata["creationTimestamp"]).parse().ok();
    health
}

fn terminating(object: &Value) -> Option<Health> {
    object["metadata"]["deletionTimestamp"].as_str()?;
    let finalizers = items(&object["metadata"]["finalizers"]).chain(items(&object["spec"]["finalizers"]));
    Some(Health::terminating(&finalizers.map(text).collect::<Vec<_>>()))
}

impl Health {
    pub(crate) fn terminating(finalizers: &[&str]) -> Self {
        let message = match finalizers {
            [] => String::new(),
            [only] => format!("held by the finalizer {only}"),
            several => format!("held by the finalizers {}", several.join(", ")),
        };
        Self::new(State::Terminating, "Terminating", message)
    }
}

fn finished_job(id: &ObjectRef, object: &Value) -> Option<Health> {
    let reached = |kind| conditions::find(object, kind).filter(|end| end.is_true() && id.is("batch", "Job"));
    let complete = reached("Complete").map(|_| Health::new(State::Healthy, "Complete", ""));
    complete.or_else(|| Some(reached("Failed")?.verdict(State::Failing))).map(Health::finished)
}

/// This rule comes before [`stale`], since a controller may never look at a suspended object.
fn suspended(id: &ObjectRef, object: &Value) -> Option<Health> {
    let (field, reason) =
        if id.is("apps", "Deployment") { ("paused", "Paused") } else { ("suspend", "Suspended") };
    (object["spec"][field] == true).then(|| Health::new(State::Suspended, reason, ""))
}

/// Progressing, if the controller has not seen the current generation. An older status, good or bad, says
/// nothing of the current spec.
fn stale(object: &Value, observed: Option<i64>) -> Option<Health> {
    let generation = object["metadata"]["generation"].as_i64()?;
    (observed? < generation).then(|| {
        let message = format!("the controller has not seen generation {generation}");
        let mut health = Health::new(State::Progressing, "NotObservedYet", message);
        health.lifecycle.stale = true;
        health
    })
}

fn decided_by(object: &Value, condition: Condition<'_>, state: State) -> Health {
    stale(object, condition.observed_generation).unwrap_or_else(|| condition.verdict(state))
}

fn fault(id: &ObjectRef, object: &Value) -> Option<Health> {
    let overdue = |condition: &Condition<'_>| {
        id.is("apps", "Deployment") && condition.reason == "ProgressDeadlineExceeded"
    };
    let faults: Vec<Condition<'_>> =
        conditions::all(object).filter(|it| (it.names_a_fault() && it.is_true()) || overdue(it)).collect();
    let given_up = faults.iter().any(|fault| overdue(fault) || fault.kind == "Stalled");
    // Prefer any other fault to an exceeded deadline, which does not say what went wrong.
    let health = decided_by(object, *faults.iter().min_by_key(|fault| overdue(fault))?, State::Failing);
    let permanent = given_up && health.state == State::Failing;
    Some(health.permanent(permanent))
}

fn by_kind(id: &ObjectRef, object: &Value) -> Option<Health> {
    let status = &object["status"];
    let phase = text(&status["phase"]);
    Some(match (id.group.as_str(), id.kind.as_str(), phase) {
        ("batch", "Job", _) => Health::new(State::Progressing, "Running", ""),
        ("", "PersistentVolumeClaim", "Bound") => Health::new(State::Healthy, phase, ""),
        ("", "PersistentVolumeClaim", "Lost") => {
            Health::new(State::Failing, phase, "its volume is gone").permanent(true)
        }
        ("", "PersistentVolumeClaim", _) => Health::new(State::Progressing, phase, ""),
        ("", "PersistentVolume", "Failed") => Health::new(State::Failing, phase, text(&status["message"])),
        ("apiextensions.k8s.io", "CustomResourceDefinition", _) => {
            let established = conditions::find(object, "Established").is_some_and(|it| it.is_true());
            if established {
                Health::by_existing()
            } else {
                Health::new(State::Progressing, "NotEstablished", "")
            }
        }
        _ if id.is(APPLICATION.0, APPLICATION.1) => {
            let word = text(&status["health"]["status"]);
            let state = match word {
                "Healthy" => State::Healthy,
                "Progressing" => State::Progressing,
                "Suspended" => State::Suspended,
                "Degraded" | "Missing" => State::Failing,
                _ => State::Unknown,
            };
            Health::new(state, word, text(&status["health"]["message"]))
        }
        _ => return None,
    })
}

fn readiness(id: &ObjectRef, object: &Value) -> Option<Health> {
    if let Some(reconciling) = conditions::find(object, "Reconciling").filter(Condition::is_true) {
        return Some(decided_by(object, reconciling, State::Progressing));
    }
    let ready = conditions::find(object, "Ready").or_else(|| conditions::find(object, "Available"))?;
    let state = match ready.status {
        "True" => State::Healthy,
        "False" => State::Failing,
        "Unknown" if id.is("", "Node") => State::Unknown,
        "Unknown" => State::Progressing,
        _ => return None,
    };
    Some(decided_by(object, ready, state))
}

/// The last resort, for an object whose status matches no other rule.
fn without_signal(resource: &Resource, object: &Value) -> Health {
    let phase = text(&object["status"]["phase"]);
    let is_written = object["status"].as_object().is_some_and(|status| !status.is_empty());
    if resource.is_built_in() || !(resource.has_status() || is_written) {
        Health::new(State::Healthy, phase, "")
    } else if is_written {
        Health::new(State::Unknown, phase, "its status has no condition that tells its health").permanent(
            conditions::all(object).next().is_some() && conditions::unhappy(object, false).is_empty(),
        )
    } else {
        Health::new(State::Unknown, "NoStatus", "its controller has written no status")
    }
}

fn facts(id: &ObjectRef, object: &Value) -> Vec<String> {
    let status = &object["status"];
    let (applied, attempted) = (text(&status["lastAppliedRevision"]), text(&status["lastAttemptedRevision"]));
    let fact = |label: &str, value: &str| (!value.is_empty()).then(|| format!("{label} {value}"));
    [
        workloads::readiness(id, object),
        fact("phase", text(&status["phase"])).filter(|_| !id.group.is_empty()),
        status["sync"]["status"].as_str().filter(|sync| *sync != "Synced").map(|sync| format!("sync {sync}")),
        fact("applied", applied),
        fact("attempted", attempted).filter(|_| attempted != applied),
    ]
    .into_iter()
    .flatten()
    .collect()
}
