//! The edits on which the server is no oracle, or Tenure differs from it by design.

use tenure_lab::fixtures::{Action, Edit, Specimen};

use super::trial::Side;

pub fn is_left_out(side: Side, edit: &Edit, specimen: &Specimen) -> bool {
    let kind = specimen.declared["kind"].as_str().unwrap();
    let declared = specimen.declared.pointer(&edit.pointer);
    let at = |start| edit.pointer.starts_with(start);
    let named = |name| edit.pointer.rsplit('/').next() == Some(name);
    match (side, kind, edit.action) {
        // An update silently keeps what these were created with. The manifest still differs from it.
        (Side::Declared, "CertificateSigningRequest" | "Namespace", _) => at("/spec"),
        // These outlive an apply that drops them, so Tenure reports them as left over.
        (Side::Declared, "Service", Action::Zero) => declared.is_some_and(|value| value == "None"),
        (Side::Declared, "PodTemplate", Action::Zero) => at("/template/spec/serviceAccountName"),
        (Side::Declared, "Node", Action::Zero) => at("/spec/podCIDR"),
        // Admission puts the default class in place of an empty one, which a reader cannot tell from a leftover.
        (Side::Declared, "Pod", Action::Zero) => named("priorityClassName"),
        // An empty name asks for any volume, and charts declare one for claims that are then bound.
        (Side::Declared, "PersistentVolumeClaim", Action::Zero) => {
            named("volumeName") && declared.is_some_and(|name| name != "")
        }
        // The manifest never asked for these, such as the labels that the server gives a Job.
        (Side::Live, _, Action::Remove) if at("/metadata") => declared.is_none(),
        // Applying an export takes a share in these, so their owner says nothing about who chose them.
        (Side::Live, "Service", _) if at("/spec/clusterIP") || at("/spec/ipFamilies") => declared.is_none(),
        // A declared 0 asks for any port.
        (Side::Live, "Service", _) if named("nodePort") => declared.is_some_and(|port| port == 0),
        // The edit spells out, in a template, the default that the Pod or Job would be given anyway.
        (Side::Live, "PodTemplate", Action::Add) => named("enableServiceLinks"),
        (Side::Live, "CronJob", Action::Add) => {
            ["completions", "completionMode", "parallelism"].into_iter().any(named)
        }
        // How long admission's own tolerations last is a setting of the server, which a reader cannot see.
        (Side::Live, "Pod", Action::Change) => declared.is_none() && named("tolerationSeconds"),
        _ => false,
    }
}
