//! What a cluster says of itself that it should hold, each object once and under its deployer.
//!
//! The strongest record wins: a Helm release's manifest, then a last-applied annotation, and then the mere fact
//! that a manager lists the object or a server-side apply wrote it.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crate::discovery::Discovery;
use crate::drift::{self, Basis, Declaration, Declarer, ObjectReport, Subject, Trace};
use crate::helm::{self, Release};
use crate::ownership::Object;
use crate::ownership::inventory::{HELM_RELEASE, no_current_list};
use crate::{Gap, ObjectRef};

/// What the lists of a scan brought.
#[derive(Default)]
pub struct Survey<'t> {
    /// Empty for the whole cluster.
    pub namespace: String,
    pub releases: Vec<Release>,
    /// Where release records could not be listed.
    pub hidden_storage: Vec<Gap>,
    pub managers: Vec<Object>,
    pub traces: Vec<&'t Trace>,
}

pub struct Plan<'d> {
    pub subjects: Vec<Subject<'d>>,
    /// Objects and releases that no read can settle.
    pub unobserved: Vec<ObjectReport>,
    pub gaps: Vec<Gap>,
}

impl Survey<'_> {
    pub fn plan<'d>(&mut self, discovery: &'d Discovery) -> Plan<'d> {
        let (mut subjects, mut unobserved) = helm::plan(&mut self.releases, discovery);
        // A release of another namespace is here only for what it has in this one.
        let is_here = |object: &ObjectRef| self.namespace.is_empty() || object.namespace == self.namespace;
        subjects.retain(|it| {
            is_here(&it.object) || matches!(&it.declaration.by, Declarer::Object(release) if is_here(release))
        });
        let traces: HashMap<&ObjectRef, &Trace> =
            self.traces.iter().map(|trace| (trace.object.id(), *trace)).collect();
        // Of two releases that declare one object, the one that it names has adopted it.
        subjects.sort_by_key(|subject| {
            traces.get(&subject.object).is_some_and(|trace| !names(&trace.object, &subject.declaration.by))
        });

        let mut gaps = Vec::new();
        let kinds = discovery.kinds();
        for manager in &self.managers {
            let (id, Some(list)) = (manager.id(), manager.inventory.as_deref()) else { continue };
            let is_in_scope = |namespace: &str| {
                self.namespace.is_empty() || self.namespace == id.namespace || self.namespace == namespace
            };
            // A HelmRelease's objects are in Helm's own record.
            if !list.is_remote && !list.is_whole && is_in_scope("") && !id.is(HELM_RELEASE.0, HELM_RELEASE.1)
            {
                gaps.push(no_current_list(id));
            }
            let by = Declarer::Object(Arc::new(id.clone()));
            for member in list
                .members(&kinds)
                .into_iter()
                .filter(|member| !list.is_remote && is_in_scope(&member.namespace))
            {
                let mut subject = live_subject(&member, traces.get(&member).copied(), by.clone(), discovery);
                subject.declaration.manifest.hook = list.is_hook(&member);
                subjects.push(subject);
            }
        }

        let listed: HashSet<ObjectRef> = subjects.iter().map(|subject| subject.object.clone()).collect();
        let known: HashSet<&ObjectRef> =
            self.releases.iter().map(|release| &release.report.release).collect();
        for trace in self.traces.iter().filter(|trace| !listed.contains(trace.object.id())) {
            let id = trace.object.id();
            let release = trace.release();
            let hidden = release
                .filter(|release| !known.contains(release))
                .and_then(|release| Some((release, self.hiding(release)?)));
            match (hidden, &trace.applied) {
                (Some((release, gap)), _) => {
                    unobserved.push(ObjectReport::unobserved(
                        id.clone(),
                        Declarer::Object(Arc::new(release.clone())),
                        gap.clone(),
                    ));
                }
                (None, Some(applied)) => {
                    let claimed = trace.object.claims.iter().find(|claim| !claim.is_plain_helm());
                    let by_manager = || Declarer::FieldManager(applied.manager.as_str().into());
                    let by = claimed
                        .map_or_else(by_manager, |claim| Declarer::Object(Arc::new(claim.manager.clone())));
                    subjects.push(live_subject(id, Some(trace), by, discovery));
                }
                (None, None) => {}
            }
        }
        Plan { subjects: drift::first_of_each(subjects), unobserved, gaps }
    }

    fn hiding(&self, release: &ObjectRef) -> Option<&Gap> {
        self.hidden_storage.iter().find(|gap| gap.namespace.is_empty() || gap.namespace == release.namespace)
    }
}

fn names(object: &Object, declarer: &Declarer) -> bool {
    matches!(declarer, Declarer::Object(release) if object.claims.iter().any(|claim| claim.names(release)))
}

fn live_subject<'d>(
    object: &ObjectRef,
    trace: Option<&Trace>,
    by: Declarer,
    discovery: &'d Discovery,
) -> Subject<'d> {
    let applied = trace.and_then(|trace| trace.applied.as_ref());
    let preferred = || Some(discovery.preferred(&object.group_kind()).present()?.api.version.clone());
    let version = applied.and_then(|applied| Some(applied.api.as_ref()?.version.clone())).or_else(preferred);
    let basis = applied.map_or(Basis::Writers, |applied| applied.basis);
    drift::place(Declaration::of_live(object, &version.unwrap_or_default(), by, basis), discovery, "")
}
