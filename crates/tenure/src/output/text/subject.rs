//! Text that `why`, `tree`, `impact` and `status` share about their subject, the object that they were asked about.

use tenure_core::ObjectRef;
use tenure_core::ownership::End;
use tenure_core::questions::{Heading, OwnerLink, Presence, Subject};

use super::style::{BAD, CAUTION, paint, plain};

/// The answer if the subject exists, or else why there is no answer. Any gaps follow.
pub fn framed(heading: &Heading, answer: impl FnOnce() -> String) -> String {
    let Heading { subject, coverage, .. } = heading;
    let name = super::name(&subject.object);
    match subject.read {
        Presence::Present if coverage.gaps.is_empty() => answer(),
        Presence::Present => format!("{}\n{}", answer(), super::gaps(&coverage.gaps)),
        Presence::Absent => format!("{name}  {}\n", not_found(subject)),
        Presence::Unobserved => format!("{name}  {}", super::gaps(&coverage.gaps)),
    }
}

pub fn not_found(subject: &Subject) -> String {
    let hint = subject.suggestion.as_ref().map(|meant| {
        let flag = if meant.namespace == subject.object.namespace {
            String::new()
        } else {
            format!(" -n {}", meant.namespace)
        };
        format!("; did you mean {}{}?", plain(&meant.name), plain(&flag))
    });
    paint(BAD, "not found") + &hint.unwrap_or_default()
}

/// Names `object`, leaving out its namespace if `other`, under which it is shown, has the same one.
pub fn beside(object: &ObjectRef, other: &ObjectRef) -> String {
    if object.namespace == other.namespace {
        format!("{} {}", object.kind, object.name)
    } else {
        object.to_string()
    }
}

/// An owner, and what became of it.
pub fn owner(link: &OwnerLink) -> String {
    let fate = match link.outcome {
        None => return plain(&beside(&link.owner, &link.of)).into_owned(),
        Some(End::Absent) => "which no longer exists".to_owned(),
        Some(End::Replaced) => "which was deleted and made again".to_owned(),
        Some(End::Invalid) if link.of.in_namespace().is_none() => {
            "which a cluster-scoped object cannot refer to".to_owned()
        }
        Some(End::Invalid) => "by a malformed reference".to_owned(),
        Some(End::Withheld) => "which you may not read".to_owned(),
        Some(_) => format!("which is unknown: {}", link.detail.as_deref().unwrap_or("Events are left out")),
    };
    format!("{}, {}", plain(&beside(&link.owner, &link.of)), paint(CAUTION, &fate))
}
