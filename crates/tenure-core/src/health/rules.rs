//! One object's own verdict: that of the first rule which applies.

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
    // A Pod that has finished is never ready, which is no complaint.
    if !(health.course.finished && health.state == State::Healthy) {
        health.conditions = conditions::unhappy(object, id.is("apps", "Deployment"));
    }
    health.facts = facts(id, object);
    let metadata = &object["metadata"];
    health.course.revision = text(&metadata["annotations"]["deployment.kubernetes.io/revision"]).parse().ok();
    health.course.created = text(&metadata["creationTimestamp"]).parse().ok();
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

/// It comes before the test for staleness, as a controller may never look at what is suspended.
fn suspended(id: &ObjectRef, object: &Value) -> Option<Health> {
    let (field, reason) =
        if id.is("apps", "Deployment") { ("paused", "Paused") } else { ("suspend", "Suspended") };
    (object["spec"][field] == true).then(|| Health::new(State::Suspended, reason, ""))
}

/// An old verdict, good or bad, says nothing of a spec that the controller has not seen.
fn stale(object: &Value, observed: Option<i64>) -> Option<Health> {
    let generation = object["metadata"]["generation"].as_i64()?;
    (observed? < generation).then(|| {
        let message = format!("the controller has not seen generation {generation}");
        let mut health = Health::new(State::Progressing, "NotObservedYet", message);
        health.course.stale = true;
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
    // That time ran out says less than why.
    let health = decided_by(object, *faults.iter().min_by_key(|fault| overdue(fault))?, State::Failing);
    let lasting = given_up && health.state == State::Failing;
    Some(health.lasting(lasting))
}

fn by_kind(id: &ObjectRef, object: &Value) -> Option<Health> {
    let status = &object["status"];
    let phase = text(&status["phase"]);
    Some(match (id.group.as_str(), id.kind.as_str(), phase) {
        ("batch", "Job", _) => Health::new(State::Progressing, "Running", ""),
        ("", "PersistentVolumeClaim", "Bound") => Health::new(State::Healthy, phase, ""),
        ("", "PersistentVolumeClaim", "Lost") => {
            Health::new(State::Failing, phase, "its volume is gone").lasting(true)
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

fn without_signal(resource: &Resource, object: &Value) -> Health {
    let phase = text(&object["status"]["phase"]);
    let is_written = object["status"].as_object().is_some_and(|status| !status.is_empty());
    if resource.is_built_in() || !(resource.has_status() || is_written) {
        Health::new(State::Healthy, phase, "")
    } else if is_written {
        Health::new(State::Unknown, phase, "its status has no condition that tells its health").lasting(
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
