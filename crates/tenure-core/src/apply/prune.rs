//! What a set has left behind, and which of that may be deleted.

use std::sync::Arc;

use serde_json::value::RawValue;

use super::{Set, Standing};
use crate::drift::{Declarer, ObjectReport, Verdict};
use crate::questions::ImpactReport;
use crate::{GroupKind, ObjectRef};

/// A member that is no longer declared.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Leftover {
    pub object: ObjectRef,
    pub uid: String,
    asks_to_stay: bool,
}

/// Deleting these takes more with it than the object, so each needs consent of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Guarded {
    Namespaces,
    Definitions,
    /// PersistentVolumeClaims and PersistentVolumes.
    Volumes,
}

impl Guarded {
    /// As the user writes it.
    pub fn word(self) -> &'static str {
        match self {
            Self::Namespaces => "namespaces",
            Self::Definitions => "crds",
            Self::Volumes => "volumes",
        }
    }
}

impl Leftover {
    /// For an undeclared object with the set's label. Controllers and people copy labels, so that is not enough.
    pub fn of(object: ObjectRef, metadata: &RawValue, set: &Set) -> Option<Self> {
        let standing = Standing::of(metadata, set);
        (standing.is_member() && !standing.is_controlled && !standing.is_terminating).then_some(Self {
            object,
            uid: standing.uid,
            asks_to_stay: standing.asks_to_stay,
        })
    }

    /// Why it must stay, if it must. `needed` are the declared objects and the parent, and `defined` gives the
    /// kind that a definition of some name defines.
    pub fn reason_to_keep(
        &self,
        consent: &[Guarded],
        needed: &[&ObjectRef],
        defined: impl Fn(&str) -> Option<GroupKind>,
    ) -> Option<String> {
        if self.asks_to_stay {
            return Some("its `helm.sh/resource-policy` is `keep`".to_owned());
        }
        let name = &self.object.name;
        let (guarded, dependent) = match (self.object.group.as_str(), self.object.kind.as_str()) {
            ("", "Namespace") => {
                (Guarded::Namespaces, needed.iter().find(|object| object.namespace == *name))
            }
            ("apiextensions.k8s.io", _) => {
                let kind = defined(name).unwrap_or_default();
                (Guarded::Definitions, needed.iter().find(|object| object.is(&kind.group, &kind.kind)))
            }
            ("", "PersistentVolume" | "PersistentVolumeClaim") => (Guarded::Volumes, None),
            _ => return None,
        };
        match dependent {
            Some(object) => Some(format!("{object} would go with it")),
            None => (!consent.contains(&guarded))
                .then(|| format!("pruning it needs --allow-prune {}", guarded.word())),
        }
    }

    /// The same, from all that deleting it would delete.
    pub fn reason_by_impact(
        impact: &ImpactReport,
        consent: &[Guarded],
        staying: &std::collections::HashSet<&ObjectRef>,
    ) -> Option<String> {
        let victims = || impact.deleted.iter().chain(&impact.possible).map(|victim| &victim.object);
        let is_volume =
            |kind: &str| kind.starts_with("PersistentVolume") && !consent.contains(&Guarded::Volumes);
        let needs_consent = format!("which needs --allow-prune {}", Guarded::Volumes.word());
        let volume = victims()
            .find(|victim| is_volume(&victim.kind))
            .map(|volume| format!("{volume} would go with it, {needs_consent}"));
        let unseen = || {
            impact
                .heading
                .coverage
                .gaps
                .iter()
                .any(|gap| gap.kind == "PersistentVolumeClaim" && is_volume(&gap.kind))
        };
        let needed = || {
            victims()
                .find(|victim| staying.contains(victim))
                .map(|object| format!("{object} would go with it"))
        };
        volume.or_else(needed).or_else(|| {
            unseen().then(|| format!("claims that could not be listed may go with it, {needs_consent}"))
        })
    }

    pub fn report(self, set: &Set) -> ObjectReport {
        ObjectReport::new(self.object, Verdict::Extra, Declarer::Object(Arc::new(set.id_ref())))
    }
}
