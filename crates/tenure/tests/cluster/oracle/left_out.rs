//! The edits on which the server is no oracle, or Tenure differs from it by design.

use super::edit::{Action, Edit};
use super::fixture::Specimen;
use super::trial::Side;

pub fn is_left_out(side: Side, edit: &Edit, specimen: &Specimen) -> bool {
    let kind = specimen.declared["kind"].as_str().unwrap();
    let declared = specimen.declared.pointer(&edit.pointer);
    let at = |start| edit.pointer.starts_with(start);
    match (side, kind, edit.action) {
        // An update silently keeps what these were created with. The manifest still differs from it.
        (Side::Declared, "CertificateSigningRequest" | "Namespace", _) => at("/spec"),
        // These outlive an apply that drops them, so Tenure reports them as left over.
        (Side::Declared, "Service", Action::Zero) => declared.is_some_and(|value| value == "None"),
        (Side::Declared, "PodTemplate", Action::Zero) => at("/template/spec/serviceAccountName"),
        (Side::Declared, "Node", Action::Zero) => at("/spec/podCIDR"),
        // Applying an export takes a share in these, so their owner says nothing about who chose them.
        (Side::Live, "Service", _) => declared.is_none() && (at("/spec/clusterIP") || at("/spec/ipFamilies")),
        // The server drops the connection when an indexed Job loses its count.
        (Side::Live, "Job", Action::Remove) => declared.is_some() && at("/spec/completions"),
        _ => false,
    }
}
