//! Gives new Pods safe defaults, and refuses Pods that are privileged, float on a tag or lack limits.

use std::process::ExitCode;

use tenure_guard::k8s_openapi::api::core::v1::{Capabilities, Container, Pod, SeccompProfile};
use tenure_guard::prelude::*;

// A typed Pod is many small strings, so much of a review is spent allocating.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    module().main()
}

fn module() -> Module {
    let mut pods = Capability::new("pods").describe("Pod defaults and rules");
    pods.on::<Pod>().created().alias("defaults").mutate(async |pod, _| {
        set_defaults(pod);
        Ok(())
    });
    forbid(&mut pods, "is privileged", is_privileged);
    forbid(&mut pods, "has a floating tag", has_floating_tag);
    forbid(&mut pods, "lacks limits", lacks_limits);
    Module::new("pod-policy").ignore_namespaces(["kube-system"]).capability(pods)
}

fn set_defaults(pod: &mut Pod) {
    pod.set_label("tenure.example/checked", "true");
    let context = pod.spec.get_or_insert_default().security_context.get_or_insert_default();
    context.run_as_non_root.get_or_insert(true);
    context
        .seccomp_profile
        .get_or_insert_with(|| SeccompProfile { type_: "RuntimeDefault".into(), ..Default::default() });
    pod.edit_containers(|container| {
        let is_privileged = is_privileged(container);
        let context = container.security_context.get_or_insert_default();
        if !is_privileged {
            context.allow_privilege_escalation.get_or_insert(false);
        }
        context
            .capabilities
            .get_or_insert_with(|| Capabilities { drop: Some(vec!["ALL".into()]), add: None });
    });
}

fn forbid(pods: &mut Capability, fault: &'static str, has_fault: fn(&Container) -> bool) {
    pods.on::<Pod>().created_or_updated().validate(async move |pod, _| {
        Ok(match pod.containers().find(|container| has_fault(container)) {
            Some(container) => Verdict::deny(format!("container {} {fault}", container.name)),
            None => Verdict::allow(),
        })
    });
}

fn is_privileged(container: &Container) -> bool {
    container.security_context.as_ref().and_then(|context| context.privileged) == Some(true)
}

fn has_floating_tag(container: &Container) -> bool {
    let image = container.image.as_deref().unwrap_or_default();
    let tag = image.rsplit('/').next().and_then(|name| name.split(':').nth(1));
    !image.contains('@') && tag.is_none_or(|tag| tag == "latest")
}

fn lacks_limits(container: &Container) -> bool {
    let limits = container.resources.as_ref().and_then(|resources| resources.limits.as_ref());
    !limits.is_some_and(|limits| limits.contains_key("cpu") && limits.contains_key("memory"))
}

#[cfg(test)]
mod tests {
    use tenure_guard::testing::{Harness, Submission, object};

    use super::*;

    #[test]
    fn a_sound_pod_gets_defaults() {
        let pod: Pod = object(
            "spec: {containers: [{name: app, image: 'app:1', resources: {limits: {cpu: '1', memory: 1Gi}}}]}",
        );
        let admitted = Harness::new(module()).admit(Submission::create(&pod));
        assert!(admitted.is_allowed());
        assert_eq!(
            admitted.object::<Pod>().spec.unwrap().security_context.unwrap().run_as_non_root,
            Some(true)
        );
    }

    #[test]
    fn every_broken_rule_is_named() {
        let pod: Pod =
            object("spec: {containers: [], ephemeralContainers: [{name: debug, image: 'host:5000/shell'}]}");
        let admitted = Harness::new(module()).admit(Submission::create(&pod));
        assert_eq!(
            admitted.message(),
            Some("container debug has a floating tag; container debug lacks limits")
        );
    }
}
