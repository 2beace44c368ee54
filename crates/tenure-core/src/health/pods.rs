//! A Pod's health. Its phase says little: a crash-looping Pod is `Running`, and an unschedulable one `Pending`.

use serde_json::Value;

use super::{Health, State, conditions, items, text};
use crate::ObjectRef;

const STARTING: [&str; 3] = ["", "ContainerCreating", "PodInitializing"];
/// The waiting reasons that only a change to the spec can fix.
const NEEDS_NEW_SPEC: [&str; 2] = ["ErrImageNeverPull", "InvalidImageName"];

pub(super) fn assess(id: &ObjectRef, pod: &Value) -> Health {
    let status = &pod["status"];
    let containers = || items(&status["initContainerStatuses"]).chain(items(&status["containerStatuses"]));
    let in_container = |health: Health, container: &Value| Health {
        container: Some(text(&container["name"]).to_owned()),
        hint: logs_command(id, container),
        ..health
    };

    let waiting_for =
        |container| text(Value::pointer(container, "/state/waiting/reason").unwrap_or(&Value::Null));
    if let Some(container) = containers().find(|container| !STARTING.contains(&waiting_for(container))) {
        let reason = waiting_for(container);
        let said = [
            text(&container["state"]["waiting"]["message"]).to_owned(),
            any_exit(&container["lastState"]).unwrap_or_default(),
        ];
        let message = said.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("; ");
        return in_container(Health::new(State::Failing, reason, message), container)
            .permanent(NEEDS_NEW_SPEC.contains(&reason));
    }
    if let Some(refusal) =
        conditions::find(pod, "PodScheduled").filter(|scheduled| scheduled.status == "False")
    {
        return refusal.verdict(if refusal.reason == "SchedulingGated" {
            State::Progressing
        } else {
            State::Failing
        });
    }
    let ready = conditions::find(pod, "Ready");
    match text(&status["phase"]) {
        "Succeeded" => Health::new(State::Healthy, "Succeeded", "").finished(),
        "Failed" => {
            let reason = status["reason"].as_str().unwrap_or("Failed");
            let failed = containers().find_map(|container| Some((container, exit(&container["state"])?)));
            match (text(&status["message"]), failed) {
                ("", Some((container, exit))) => {
                    in_container(Health::new(State::Failing, reason, exit), container)
                }
                (message, _) => Health::new(State::Failing, reason, message),
            }
            .finished()
        }
        "Running" if ready.is_some_and(|ready| ready.is_true()) => Health::new(State::Healthy, "Running", ""),
        "Unknown" => Health::new(State::Unknown, "Unknown", text(&status["message"])),
        phase => {
            let starting = containers().map(waiting_for).find(|reason| !reason.is_empty());
            let unready =
                ready.filter(|ready| !ready.reason.is_empty() || phase == "Running").map(|it| it.label());
            let reason = starting.or(unready.as_deref()).unwrap_or(phase);
            // Between two back-offs, a crash loop shows only as a terminated container.
            match containers().find_map(|container| Some((container, exit(&container["state"])?))) {
                Some((container, exit)) => {
                    in_container(Health::new(State::Progressing, reason, exit), container)
                }
                None => Health::new(State::Progressing, reason, ready.map_or("", |ready| ready.message)),
            }
        }
    }
}

/// How a container ended, if it ended badly.
fn exit(state: &Value) -> Option<String> {
    any_exit(state).filter(|_| state["terminated"]["exitCode"] != 0)
}

fn any_exit(state: &Value) -> Option<String> {
    let code = state["terminated"]["exitCode"].as_i64()?;
    Some(match text(&state["terminated"]["reason"]) {
        "" => format!("exited with code {code}"),
        reason => format!("exited with code {code} ({reason})"),
    })
}

/// The command that shows the log of the run that ended. `None` if a name would need quoting in a shell.
fn logs_command(pod: &ObjectRef, container: &Value) -> Option<String> {
    let has_restarted = container["lastState"]["terminated"].is_object()
        || container["state"]["waiting"]["reason"] == "CrashLoopBackOff";
    let flag = match container["state"]["terminated"].is_object() {
        true => "",
        false => has_restarted.then_some(" --previous")?,
    };
    let names @ [namespace, name, container] = [pod.namespace.as_str(), &pod.name, text(&container["name"])];
    let is_plain = |name: &str| {
        name.starts_with(char::is_alphanumeric)
            && name.chars().all(|it| it.is_ascii_alphanumeric() || "-.".contains(it))
    };
    names
        .into_iter()
        .all(is_plain)
        .then(|| format!("kubectl logs{flag} -n {namespace} {name} -c {container}"))
}
