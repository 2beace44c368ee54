//! The checks that need no schema. Each is one function and one entry of [`RULES`].

mod argo;
mod containers;
mod credentials;
mod flux;
mod pods;
mod ray;
mod references;
mod validation;
mod workloads;

use super::Severity::{self, Error, Warning};
use super::declared::Declared;
use super::field::Field;
use super::object::{Flag, Object};

/// The offending fields, each with a message.
type Hits<'o> = Vec<(Field<'o>, String)>;

#[derive(Clone)]
pub(super) struct Rule {
    pub id: &'static str,
    severity: Severity,
    find: for<'o> fn(&'o Object<'_>, &Declared) -> Hits<'o>,
    hint: &'static str,
}

impl Rule {
    pub fn apply<'m>(&self, object: &Object<'m>, declared: &Declared) -> Vec<Flag<'m>> {
        let flag = |(field, message): (Field<'_>, String)| {
            object.error(self.id, &field.path, message, self.hint.to_owned()).with_severity(self.severity)
        };
        (self.find)(object, declared).into_iter().map(flag).collect()
    }
}

pub(super) const RULES: &[Rule] = &[
    Rule {
        id: "literal-secret",
        severity: Error,
        find: credentials::literal_secret,
        hint: "keep the value in a Secret and read it with `valueFrom.secretKeyRef`",
    },
    Rule {
        id: "api-key-in-env",
        severity: Error,
        find: credentials::api_key_in_env,
        hint: "revoke the key, keep its successor in a Secret and read it with `valueFrom.secretKeyRef`",
    },
    Rule {
        id: "private-key-in-configmap",
        severity: Error,
        find: credentials::private_key_in_configmap,
        hint: "replace the key and keep its successor in a Secret",
    },
    Rule {
        id: "selector-mismatch",
        severity: Error,
        find: workloads::selector_mismatch,
        hint: "give the Pod template every label that the selector asks for",
    },
    Rule {
        id: "unnamed-container",
        severity: Error,
        find: containers::unnamed,
        hint: "give the container a `name`",
    },
    Rule {
        id: "unknown-volume",
        severity: Error,
        find: validation::unknown_volume,
        hint: "add it to `volumes`, or remove the mount",
    },
    Rule {
        id: "restart-policy",
        severity: Error,
        find: validation::restart_policy,
        hint: "give a Job `restartPolicy: Never` or `OnFailure`, and any other workload none",
    },
    Rule {
        id: "request-over-limit",
        severity: Error,
        find: validation::request_over_limit,
        hint: "lower the request, or raise the limit",
    },
    Rule {
        id: "unnamed-port",
        severity: Error,
        find: validation::unnamed_port,
        hint: "give each port a `name`",
    },
    Rule {
        id: "command-is-flag",
        severity: Error,
        find: containers::command_is_flag,
        hint: "`command` replaces the image's entrypoint; put flags in `args`",
    },
    Rule {
        id: "ray-shm-over-memory",
        severity: Error,
        find: ray::shm_over_memory,
        hint: "shared memory counts against the limit; shrink it or raise the limit",
    },
    Rule {
        id: "unpinned-image",
        severity: Warning,
        find: containers::unpinned_image,
        hint: "name a version or a digest, so that every Pod runs the same code",
    },
    Rule {
        id: "privileged-container",
        severity: Warning,
        find: containers::privileged,
        hint: "add only the capabilities that it needs",
    },
    Rule {
        id: "replicas-with-autoscaler",
        severity: Warning,
        find: workloads::replicas_with_autoscaler,
        hint: "remove `replicas`, or each apply undoes the autoscaler's work",
    },
    Rule {
        id: "ingress-port-missing",
        severity: Warning,
        find: references::ingress_port_missing,
        hint: "use the `port` or the `name` of one of the Service's ports, not its `targetPort`",
    },
    Rule {
        id: "service-port-missing",
        severity: Warning,
        find: references::service_port_missing,
        hint: "use the `port` of one of the Service's ports, not its `targetPort`",
    },
    Rule {
        id: "key-missing",
        severity: Warning,
        find: references::key_missing,
        hint: "check the key, or mark the reference `optional`",
    },
    Rule {
        id: "ray-version-mismatch",
        severity: Warning,
        find: ray::version_mismatch,
        hint: "make `rayVersion` and the tags of the images agree",
    },
    Rule {
        id: "argo-appset-single-project",
        severity: Warning,
        find: argo::appset_single_project,
        hint: "name one project, so that a generator cannot choose what its Applications may do",
    },
    Rule {
        id: "argo-prod-auto-prune",
        severity: Warning,
        find: argo::prod_auto_prune,
        hint: "turn `prune` off, or opt in with the annotation `tenure.dev/allow-prune: \"true\"`",
    },
    Rule {
        id: "argo-undeclared-project",
        severity: Warning,
        find: argo::undeclared_project,
        hint: "check the name, or add the AppProject to the input",
    },
    Rule {
        id: "argo-undeclared-cluster",
        severity: Warning,
        find: argo::undeclared_cluster,
        hint: "check the destination, or add its cluster Secret to the input",
    },
    Rule {
        id: "flux-git-without-ref",
        severity: Warning,
        find: flux::git_without_ref,
        hint: "set `spec.ref` to a branch, a tag or a commit",
    },
    Rule {
        id: "flux-undeclared-source",
        severity: Warning,
        find: flux::undeclared_source,
        hint: "check the kind, namespace and name, or add the source to the input",
    },
    Rule {
        id: "flux-undeclared-dependency",
        severity: Warning,
        find: flux::undeclared_dependency,
        hint: "check the namespace and name, or add the dependency to the input",
    },
];
