use serde_json::{Value, json};

use super::*;
use crate::ApiVersion;
use crate::discovery::Resource;

fn id(kind: &str, name: &str) -> ObjectRef {
    let (kind, group) = kind.split_once('.').unwrap_or((kind, ""));
    ObjectRef::new(group, kind, "shop", name)
}

fn own(kind: &str, object: Value) -> Health {
    let id = id(kind, "x");
    let resource = Resource {
        api: ApiVersion::new(&id.group, "v1"),
        kind: id.kind.clone(),
        plural: String::new(),
        singular: String::new(),
        short_names: Vec::new(),
        namespaced: true,
        verbs: Vec::new(),
        subresources: Vec::from_iter((id.kind != "Setting").then(|| "status".to_owned())),
    };
    assess(&[], &resource, &id, &object)
}

fn conditions(conditions: &[(&str, &str, &str)]) -> Value {
    let one = |(kind, status, reason): &(&str, &str, &str)| json!({"type": kind, "status": status, "reason": reason});
    json!({"status": {"conditions": conditions.iter().map(one).collect::<Value>()}})
}

fn waiting(reason: &str) -> Health {
    own(
        "Pod",
        json!({"status": {"phase": "Pending", "containerStatuses": [{"name": "app", "state": {"waiting": {"reason": reason}}}]}}),
    )
}

#[test]
fn the_first_rule_that_applies_decides() {
    use State::*;
    let sts = |strategy: Value, updated: u8| {
        let status =
            json!({"replicas": 3, "readyReplicas": 3, "availableReplicas": 3, "updatedReplicas": updated});
        json!({"spec": {"replicas": 3, "updateStrategy": strategy}, "status": status})
    };
    let stale_fault = json!({"metadata": {"generation": 2}, "status": {"conditions": [{"type": "Stalled", "status": "True", "observedGeneration": 1}]}});
    let surplus =
        json!({"status": {"replicas": 2, "updatedReplicas": 1, "readyReplicas": 1, "availableReplicas": 1}});
    for (kind, object, state, reason) in [
        (
            "Job.batch",
            json!({"metadata": {"deletionTimestamp": "now"}, "spec": {"suspend": true}}),
            Terminating,
            "Terminating",
        ),
        ("Job.batch", json!({}), Progressing, "Running"),
        ("Deployment.apps", json!({"spec": {"paused": true}}), Suspended, "Paused"),
        ("Deployment.apps", json!({"spec": {"replicas": 0}}), Healthy, ""),
        ("Deployment.apps", surplus, Progressing, "Updating"),
        (
            "ReplicaSet.apps",
            conditions(&[("ReplicaFailure", "True", "FailedCreate")]),
            Failing,
            "FailedCreate",
        ),
        ("StatefulSet.apps", sts(json!({"rollingUpdate": {"partition": 2}}), 1), Healthy, ""),
        ("StatefulSet.apps", sts(json!({"rollingUpdate": {"partition": 1}}), 1), Progressing, "Updating"),
        ("StatefulSet.apps", sts(json!({"type": "OnDelete"}), 0), Healthy, ""),
        (
            "DaemonSet.apps",
            json!({"status": {"desiredNumberScheduled": 1, "updatedNumberScheduled": 1}}),
            Progressing,
            "PodsNotReady",
        ),
        ("Pod", conditions(&[("PodScheduled", "False", "SchedulingGated")]), Progressing, "SchedulingGated"),
        ("Pod", json!({"status": {"phase": "Failed", "reason": "Evicted"}}), Failing, "Evicted"),
        ("PersistentVolumeClaim", json!({"status": {"phase": "Lost"}}), Failing, "Lost"),
        ("Node", conditions(&[("Ready", "Unknown", "NodeStatusUnknown")]), Unknown, "NodeStatusUnknown"),
        ("Namespace", json!({"status": {"phase": "Active"}}), Healthy, "Active"),
        ("Application.argoproj.io", json!({"status": {"health": {"status": "Missing"}}}), Failing, "Missing"),
        ("Widget.example.com", stale_fault, Progressing, "NotObservedYet"),
        (
            "Widget.example.com",
            conditions(&[("Ready", "False", "No"), ("Reconciling", "True", "Retrying")]),
            Progressing,
            "Retrying",
        ),
        (
            "Widget.example.com",
            conditions(&[("Ready", "True", "Yes"), ("Odd", "False", "No")]),
            Healthy,
            "Yes",
        ),
        ("Widget.example.com", json!({}), Unknown, "NoStatus"),
        (
            "Widget.example.com",
            json!({"status": {"conditions": "odd", "phase": "Baking"}}),
            Unknown,
            "Baking",
        ),
        ("Setting.example.com", json!({}), Healthy, ""),
    ] {
        let health = own(kind, object.clone());
        assert_eq!((health.state, health.reason.as_str()), (state, reason), "{kind} {object}");
    }
}

#[test]
fn a_custom_resource_is_judged_by_the_worst_signal_in_its_status() {
    use State::*;
    let ready = json!([{"type": "Ready", "status": "True"}]);
    for (kind, status, state, reason) in [
        ("Database", json!({"phase": "Running"}), Healthy, "Running"),
        ("DatabaseBackup", json!({"phase": "Running"}), Progressing, "Running"),
        ("Database", json!({"state": "CREATE_FAILED", "conditions": ready}), Failing, "CREATE_FAILED"),
        ("Database", json!({"phase": "PartiallyFailed"}), Failing, "PartiallyFailed"),
        ("Database", json!({"phase": "NotReady"}), Failing, "NotReady"),
        ("Database", json!({"phase": "ScalingDown"}), Progressing, "ScalingDown"),
        (
            "Database",
            json!({"phase": "Another one is already running here"}),
            Unknown,
            "Another one is already running here",
        ),
        ("Database", json!({"members": {"a": {"state": "Rejected"}}}), Failing, "Rejected"),
        (
            "Database",
            json!({"members": [{"health": "Unhealthy"}], "conditions": ready}),
            Unknown,
            "MixedStatus",
        ),
        ("Database", json!({"history": [{"status": "failed"}], "conditions": ready}), Healthy, "Ready"),
        (
            "Database",
            json!({"replicas": 2, "readyReplicas": 1, "conditions": ready}),
            Progressing,
            "PodsNotReady",
        ),
        ("Database", json!({"conditions": [{"type": "Ready", "status": "False"}]}), Failing, "Ready=False"),
        (
            "Database",
            json!({"conditions": [{"type": "Ready", "status": "False", "reason": "Creating"}]}),
            Progressing,
            "Creating",
        ),
        (
            "Database",
            conditions(&[("ErrorOccurred", "False", "No"), ("ResourcesUpToDate", "True", "Yes")])["status"]
                .take(),
            Healthy,
            "Yes",
        ),
        ("Database", conditions(&[("ErrorOccurred", "True", "Why")])["status"].take(), Failing, "Why"),
    ] {
        let health = own(&format!("{kind}.example.com"), json!({"status": status}));
        assert_eq!((health.state, health.reason.as_str()), (state, reason), "{kind} {status}");
    }
    let unready =
        json!({"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "False"}]}});
    assert_eq!(own("Pod", unready).reason, "Ready=False");
}

#[test]
fn every_unhappy_condition_is_listed_without_its_empty_parts() {
    let conditions = json!([
        {"type": "Available", "status": "False", "reason": "Few", "message": "0/3 nodes"},
        {"type": "DiskPressure", "status": "False"},
        {"type": "Progressing", "status": "False", "reason": "Resting"},
        {"type": "ComparisonError", "message": "no such path"},
        {"type": "Silent"},
        {"type": "SyncFailed", "status": "True"},
    ]);
    let listed = |kind| own(kind, json!({"status": {"conditions": conditions}})).conditions;
    assert_eq!(
        listed("Widget.example.com"),
        ["Available=Few: 0/3 nodes", "ComparisonError: no such path", "SyncFailed"]
    );
    assert_eq!(listed("Deployment.apps")[1], "Progressing=Resting");
}

#[test]
fn a_crash_loop_tells_how_the_container_last_ended() {
    let container = json!({"name": "init", "state": {"waiting": {"reason": "CrashLoopBackOff"}}, "lastState": {"terminated": {"exitCode": 137, "reason": "OOMKilled"}}});
    let health = own("Pod", json!({"status": {"initContainerStatuses": [container]}}));
    assert_eq!(
        (health.container.as_deref(), health.message.as_str()),
        (Some("init"), "exited with code 137 (OOMKilled)")
    );
}

/// The health of `top` after propagation. Each entry of `below` starts with the index of its owner, where
/// `top` is 0.
fn propagated(top: (&str, Health), below: Vec<(usize, &str, Health)>) -> Health {
    let (mut graph, mut ids) = (Graph::default(), vec![id(top.0, "0")]);
    let mut healths = std::collections::BTreeMap::from([(ids[0].clone(), top.1)]);
    for (owner, kind, health) in below {
        ids.push(id(kind, &ids.len().to_string()));
        graph.link(&ids[owner], &ids[ids.len() - 1]);
        healths.insert(ids[ids.len() - 1].clone(), health);
    }
    graph.set_healths(healths);
    graph.propagated(&ids[..1]).remove(&ids[0]).unwrap()
}

#[test]
fn the_deepest_failure_propagates_unless_an_owner_is_terminating() {
    let vague = || own("ReplicaSet.apps", conditions(&[("ReplicaFailure", "True", "FailedCreate")]));
    let below = |middle| vec![(0, "ReplicaSet.apps", middle), (1, "Pod", waiting("ImagePullBackOff"))];
    let top = propagated(("Deployment.apps", vague()), below(vague()));
    assert_eq!((top.reason.as_str(), top.from), ("ImagePullBackOff", Some(id("Pod", "2"))));
    assert_eq!(
        propagated(("Deployment.apps", Health::by_existing()), below(Health::terminating(&[]))).state,
        State::Healthy
    );
}

#[test]
fn a_failure_that_has_been_superseded_does_not_propagate() {
    let evicted = || vec![(0, "Pod", own("Pod", json!({"status": {"phase": "Failed"}})))];
    assert_eq!(propagated(("ReplicaSet.apps", Health::by_existing()), evicted()).state, State::Healthy);
    assert_eq!(
        propagated(("ReplicaSet.apps", own("ReplicaSet.apps", json!({}))), evicted()).state,
        State::Failing
    );

    let newer = own("Pod", json!({"metadata": {"creationTimestamp": "2030-01-01T00:00:00Z"}}));
    let scaling = own("ReplicaSet.apps", json!({}));
    assert_eq!(
        propagated(("ReplicaSet.apps", scaling), [evicted(), vec![(0, "Pod", newer)]].concat()).state,
        State::Progressing
    );

    let run = |end, day: u8| {
        let mut job = conditions(&[(end, "True", "Why")]);
        job["metadata"] = json!({"creationTimestamp": format!("2030-01-0{day}T00:00:00Z")});
        (0, "Job.batch", own("Job.batch", job))
    };
    let cron_job = |runs| propagated(("CronJob.batch", Health::by_existing()), runs).state;
    assert_eq!(cron_job(vec![run("Failed", 1), run("Complete", 2)]), State::Healthy);
    assert_eq!(cron_job(vec![run("Complete", 1), run("Failed", 2)]), State::Failing);
}

#[test]
fn only_a_failure_of_the_current_revision_ends_a_wait() {
    let at_revision = |kind, revision: &str| {
        own(kind, json!({"metadata": {"annotations": {"deployment.kubernetes.io/revision": revision}}}))
    };
    let is_settled = |revision, reason| {
        let below = vec![
            (0, "ReplicaSet.apps", at_revision("ReplicaSet.apps", revision)),
            (1, "Pod", waiting(reason)),
        ];
        propagated(("Deployment.apps", at_revision("Deployment.apps", "2")), below).is_settled()
    };
    assert!(is_settled("2", "InvalidImageName"));
    assert!(!is_settled("1", "InvalidImageName"));
    assert!(!is_settled("2", "ImagePullBackOff"));
}

#[test]
fn a_release_takes_the_worst_state_of_its_objects() {
    let member = id("Service", "web");
    let with = |own: State, states: &[Option<State>]| {
        let healths =
            Vec::from_iter(states.iter().map(|state| state.map(|state| Health::new(state, "its", ""))));
        let members = healths.iter().map(|health| (&member, health.as_ref()));
        let health = Health::new(own, "Helm's", "").with_members(members);
        format!("{:?} {}", health.state, health.reason)
    };
    assert_eq!(with(State::Healthy, &[None, Some(State::Failing)]), "Failing its");
    assert_eq!(with(State::Healthy, &[Some(State::Unknown), None]), "Unknown NotFound");
    assert_eq!(with(State::Healthy, &[Some(State::Suspended)]), "Healthy Helm's");
    assert_eq!(with(State::Failing, &[Some(State::Failing)]), "Failing Helm's");
}
