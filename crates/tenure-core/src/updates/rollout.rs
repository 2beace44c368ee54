//! What a workload's controller does when its Pod template changes.

use serde_json::Value;

use crate::ObjectRef;

pub(crate) enum Rollout {
    /// A phrase on how many Pods are replaced, and what that means for those who use them.
    Replaces(String),
    /// A phrase on why the Pods stay for now.
    Waits(&'static str),
}

impl Rollout {
    /// `None` for a kind whose Pods do not follow its template. `is_remade` says that the workload itself is replaced.
    pub fn of(id: &ObjectRef, before: &Value, after: &Value, is_remade: bool) -> Option<Self> {
        let spec = &after["spec"];
        let replicas =
            [before, after].map(|it| it["spec"]["replicas"].as_u64().unwrap_or(1)).into_iter().min()?;
        let strategy =
            if spec["updateStrategy"].is_object() { &spec["updateStrategy"] } else { &spec["strategy"] };
        let amount = |key: &str, default: &str| {
            let given = &strategy["rollingUpdate"][key];
            let text = given.as_str().unwrap_or(default);
            let percent = text.strip_suffix('%').and_then(|number| number.parse::<u64>().ok());
            given
                .as_u64()
                .or(percent.map(|percent| replicas.saturating_mul(percent) / 100))
                .or(text.parse().ok())
                .unwrap_or(0)
        };
        let is_zero =
            |key: &str| matches!(strategy["rollingUpdate"][key].to_string().as_str(), "0" | "\"0%\"");
        // Without a surge, Kubernetes lets at least one Pod be unavailable.
        let unavailable = amount("maxUnavailable", "25%").max(is_zero("maxSurge").into());
        let (count, how) = match (id.group.as_str(), id.kind.as_str()) {
            ("apps", "Deployment" | "StatefulSet") if is_remade => {
                (replicas, "all at once, which means downtime")
            }
            ("apps", "Deployment") | ("argoproj.io", "Rollout") if spec["paused"] == true => {
                return Some(Self::Waits("it is paused, so its Pods are replaced only once it is resumed"));
            }
            ("apps", "DaemonSet" | "StatefulSet") if strategy["type"] == "OnDelete" && !is_remade => {
                return Some(Self::Waits(
                    "its strategy is OnDelete, so each Pod is replaced only when somebody deletes it",
                ));
            }
            ("apps", "Deployment") if strategy["type"] == "Recreate" => {
                (replicas, "all at once, which means downtime: the strategy is Recreate")
            }
            ("apps", "Deployment") if unavailable >= replicas => {
                (replicas, "all at once, which means downtime: its `rollingUpdate` allows that")
            }
            ("apps", "Deployment") => (replicas, "in a rolling update, with no downtime"),
            ("apps", "StatefulSet") => match replicas.saturating_sub(amount("partition", "0")) {
                0 if replicas > 0 => return Some(Self::Waits("its partition keeps every Pod as it is")),
                count if replicas == 1 => (count, "with no other to stand in, which means downtime"),
                count => (count, "one after another, with no downtime"),
            },
            ("apps", "DaemonSet") => {
                let count = before["status"]["currentNumberScheduled"].as_u64().unwrap_or(0);
                let surges = !strategy["rollingUpdate"]["maxSurge"].is_null() && !is_zero("maxSurge");
                let how = if surges && !is_remade {
                    "with no downtime"
                } else {
                    "which means downtime on that node"
                };
                return Some(Self::Replaces(format!(
                    "the Pod on each node is replaced ({count} now), {how}"
                )));
            }
            ("argoproj.io", "Rollout") => (replicas, "by the steps of its strategy"),
            _ => return None,
        };
        Some(Self::Replaces(match count {
            0 => "it gets a new revision, but has no Pod to replace".to_owned(),
            1 => format!("1 Pod is replaced {how}"),
            _ => format!("{count} Pods are replaced {how}"),
        }))
    }
}
