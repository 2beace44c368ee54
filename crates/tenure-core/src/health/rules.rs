//! Judges one object by its own status. The first rule in [`assess`] that applies decides.

use serde_json::Value;

use super::conditions::{self, Condition};
use super::{Health, HealthRule, State, custom, items, kinds, pods, table, text, workloads};
use crate::ObjectRef;
use crate::discovery::Resource;

/// Whether objects of this kind can have a status. One that has a rule is read even if discovery names no such subresource.
pub fn has_own_health(resource: &Resource) -> bool {
    !resource.is_built_in() || resource.has_status() || kinds::BUILT_IN.contains(&resource.kind.as_str())
}

/// `own` are the user's rules.
pub fn assess(own: &[HealthRule], resource: &Resource, id: &ObjectRef, object: &Value) -> Health {
    let by_convention = || match resource.is_built_in() {
        true => fault(id, object)
            .or_else(|| workloads::assess(id, object))
            .or_else(|| kinds::assess(id, object))
            .or_else(|| readiness(id, object)),
        false => kinds::assess(id, object).or_else(|| custom::assess(id, object)),
    };
    let mut health = terminating(object)
        .or_else(|| finished_job(id, object))
        .or_else(|| suspended(object))
        .or_else(|| table::assess(own, id, object))
        .or_else(|| id.is("", "Pod").then(|| pods::assess(id, object)))
        .or_else(|| stale(object, observed_generation(object)))
        .or_else(by_convention)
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
fn suspended(object: &Value) -> Option<Health> {
    let fields = [("suspend", "Suspended"), ("suspended", "Suspended"), ("paused", "Paused")];
    let (_, reason) = fields.into_iter().find(|(field, _)| object["spec"][field] == true)?;
    Some(Health::new(State::Suspended, reason, ""))
}

/// Some controllers write it as text.
pub(super) fn observed_generation(object: &Value) -> Option<i64> {
    let observed = &object["status"]["observedGeneration"];
    observed.as_i64().or_else(|| observed.as_str()?.parse().ok())
}

/// Progressing, if the controller has not seen the current generation. An older status, good or bad, says
/// nothing of the current spec.
pub(super) fn stale(object: &Value, observed: Option<i64>) -> Option<Health> {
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

fn readiness(id: &ObjectRef, object: &Value) -> Option<Health> {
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
        // Many controllers publish none, so this is no state.
        (id.is("networking.k8s.io", "Ingress") && !kinds::has_address(object))
            .then(|| "no address".to_owned()),
        fact("applied", applied),
        fact("attempted", attempted).filter(|_| attempted != applied),
    ]
    .into_iter()
    .flatten()
    .collect()
}
