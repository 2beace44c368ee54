//! The references that a plan leaves with nothing to refer to.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use serde_json::Value;

use super::losses::Gone;
use super::{Aftermath, Found, Written, is_of_workload};
use crate::manifest::Manifest;
use crate::ownership::Read;
use crate::questions::profiles::{Activity, Profiled};
use crate::questions::selection::{Selectable, pod_kind};
use crate::questions::users::{Candidates, named_uses};
use crate::questions::{Inquiry, missing};
use crate::references::{Need, Reference, Target};
use crate::updates::level::items;
use crate::{Lookup, Namespaces, ObjectRef};

pub(super) fn find(
    inquiry: &mut Inquiry<'_>,
    written: &[Written],
    gone: &Gone,
    expected: &HashSet<&ObjectRef>,
    makers: &[ObjectRef],
    aftermath: &mut Aftermath,
) {
    let by_id = HashMap::from_iter(written.iter().map(|it| (it.id(), it)));
    let shrunk = written
        .iter()
        .filter(|it| it.before.as_ref().is_some_and(|before| !it.after.profile.offer.covers(&before.offer)));
    let shrunk = Vec::from_iter(shrunk.map(|it| Arc::clone(&it.after.object)));
    let going = Vec::from_iter(gone.values().map(|it| Arc::clone(&it.0)));
    let Candidates { objects: mut users, gaps, unsearched, .. } =
        inquiry.candidates(&[&going[..], &shrunk].concat());
    aftermath.gaps.extend(gaps);
    aftermath.unsearched.extend(unsearched);
    users.retain(|it| !by_id.contains_key(it.id()) && !is_of_workload(it));
    users.extend(written.iter().map(|it| it.after.clone()));
    users.retain(|it| !gone.contains_key(it.id()) && it.profile.activity != Activity::Spent);

    let references = || users.iter().flat_map(Profiled::with_each_reference);
    let made = references().filter(|(_, it)| it.need == Need::Makes).filter_map(|(_, it)| it.named());
    let expected = expected.iter().copied().chain(made).collect();
    // The operator of a kind that no rule describes may make anything.
    let makes_unknown =
        |id: &&ObjectRef| !crate::discovery::is_built_in(&id.group) && !inquiry.has_references(id);
    let new = written.iter().filter(|it| it.before.is_none()).map(Written::id);
    let mut plan = Afterwards { written: by_id, gone, expected, maker: None };
    plan.maker = new.chain(plan.expected.iter().copied()).filter(makes_unknown).chain(makers).min();

    for it in named_uses(&users, &going)
        .iter()
        .filter(|it| it.reference.is_needed() && !plan.expected.contains(&it.target))
    {
        let cause = gone.get(&it.target).map_or(&it.target, |it| &it.1);
        aftermath.breaks.push(found(
            it.user,
            it.reference,
            cause,
            format!("it needs {}, which is deleted", it.target),
        ));
    }
    let needed = Vec::from_iter(references().filter(|(_, it)| it.is_needed() && !it.is_uncertain));
    plan.check_names(inquiry, &needed, aftermath);
    plan.check_selectors(inquiry, &needed, aftermath);
    aftermath.breaks.sort_by(|a, b| (&a.object, &a.detail).cmp(&(&b.object, &b.detail)));
    aftermath.breaks.dedup_by(|a, b| (&a.object, &a.detail) == (&b.object, &b.detail));
}

/// Whether the object is a Job with an account of its own, or a Role that lets some Pod create Secrets.
pub(crate) fn may_make_objects(id: &ObjectRef, manifest: &Manifest) -> bool {
    if id.is("batch", "Job") {
        let is_test = manifest.annotation("helm.sh/hook").is_some_and(|events| events.starts_with("test"));
        return !is_test && manifest.value()["spec"]["template"]["spec"]["serviceAccountName"].is_string();
    }
    let has = |list: &Value, word: &str| items(list).any(|it| it == word);
    id.is("rbac.authorization.k8s.io", "Role")
        && items(&manifest.value()["rules"])
            .any(|rule| has(&rule["resources"], "secrets") && has(&rule["verbs"], "create"))
}

fn found(user: &Profiled, reference: &Reference, cause: &ObjectRef, detail: String) -> Found {
    Found { object: user.id().clone(), cause: cause.clone(), path: reference.path.clone(), detail }
}

/// The cluster as the plan leaves it.
struct Afterwards<'a> {
    written: HashMap<&'a ObjectRef, &'a Written>,
    gone: &'a Gone,
    expected: HashSet<&'a ObjectRef>,
    /// A new object that may make what is absent.
    maker: Option<&'a ObjectRef>,
}

impl Afterwards<'_> {
    /// Whether the plan brings the reference, or starts Pods that depend on it. What was broken before is not its doing.
    fn is_new(&self, user: &Profiled, reference: &Reference) -> bool {
        self.written.get(user.id()).is_some_and(|it| {
            let was_there = |before: &Reference| {
                (&before.target, &before.keys, &before.port)
                    == (&reference.target, &reference.keys, &reference.port)
            };
            it.replaces_pods && reference.is_of_pod
                || !it.before.iter().flat_map(|it| &it.references).any(was_there)
        })
    }

    fn check_names(
        &self,
        inquiry: &mut Inquiry<'_>,
        needed: &[(&Profiled, &Reference)],
        aftermath: &mut Aftermath,
    ) {
        let mut to_read = Vec::new();
        for &(user, reference) in needed {
            let Some(target) =
                reference.named().filter(|it| !self.gone.contains_key(it) && !self.expected.contains(it))
            else {
                continue;
            };
            let is_new = self.is_new(user, reference);
            match self.written.get(target) {
                // One with no data at all is a placeholder, which a controller or a person fills.
                Some(it) if it.before.is_none() && it.after.profile.offer.has_no_keys() => {}
                Some(it)
                    if is_new
                        || it
                            .before
                            .as_ref()
                            .is_some_and(|before| before.offer.lack(reference).is_none()) =>
                {
                    let lack = it
                        .after
                        .profile
                        .offer
                        .lack(reference)
                        .map(|lack| format!("afterwards, {target} {lack}"));
                    aftermath.breaks.extend(
                        lack.map(|lack| {
                            found(user, reference, if is_new { user.id() } else { target }, lack)
                        }),
                    );
                }
                None if is_new && inquiry.is_addressed(target) => to_read.push((user, reference, target)),
                _ => {}
            }
        }
        inquiry.view.prefetch(to_read.iter().map(|it| it.2.clone()));
        let reads = HashMap::<_, _>::from_iter(to_read.iter().map(|it| (it.2, inquiry.view.read(it.2))));
        let absences = missing::explain(
            inquiry,
            &reads.iter().filter(|(_, read)| matches!(read, Read::Absent)).map(|it| *it.0).collect(),
        );
        aftermath.add_optional(reads.iter().filter_map(|(id, read)| inquiry.view.gap_of_read(id, read)));
        for (user, reference, target) in to_read {
            match (absences.get(target), self.maker.filter(|maker| *maker != user.id())) {
                (Some(Err(_)), Some(maker)) => aftermath.remarks.push(format!(
                    "{} needs {target}, which does not exist. It may be made through {maker}.",
                    user.id()
                )),
                (Some(Err(message)), None) => {
                    aftermath.breaks.push(found(user, reference, user.id(), message.clone()))
                }
                (None, _)
                    if missing::has_parts(reference)
                        && reads.get(target).is_some_and(|it| it.object().is_some()) =>
                {
                    match inquiry.profile(target).map(|it| it.offer.lack(reference)) {
                        Lookup::Present(Some(lack)) => aftermath.breaks.push(found(
                            user,
                            reference,
                            user.id(),
                            format!("{target} {lack}"),
                        )),
                        Lookup::Unavailable(gap) => aftermath.add_optional([gap]),
                        _ => {}
                    }
                }
                _ => {}
            }
        }
    }

    fn check_selectors(
        &self,
        inquiry: &mut Inquiry<'_>,
        needed: &[(&Profiled, &Reference)],
        aftermath: &mut Aftermath,
    ) {
        let written = Vec::from_iter(self.written.values().map(|it| it.after.clone()));
        let written = Selectable::new(&written, &pod_kind());
        let selects_pods =
            |it: &Reference| matches!(&it.target, Target::Selected { kind, .. } if *kind == pod_kind());
        let is_at_risk =
            |user: &Profiled, it| self.is_new(user, it) || self.has_lost_pods(&user.id().namespace);
        let unmet = Vec::from_iter(
            needed
                .iter()
                .filter(|(user, it)| selects_pods(it) && written.by(it).is_empty() && is_at_risk(user, it)),
        );
        let places =
            Vec::from_iter(BTreeSet::from_iter(unmet.iter().map(|(user, _)| Namespaces::around(user.id()))));
        let (mut live, unread) =
            inquiry.list(&[inquiry.workload_kinds(), vec![pod_kind()]].concat(), &places);
        live.retain(|it| it.profile.activity != Activity::Spent && !it.object.terminating);
        let live = Selectable::new(&live, &pod_kind());
        for (user, reference) in
            unmet.into_iter().filter(|(user, _)| !unread.iter().any(|gap| gap.namespaces().holds(user.id())))
        {
            let selected = live.by(reference);
            // Once a workload no longer matches, its Pods and old revisions are on their way out too.
            let lost = selected.iter().find_map(|it| {
                self.gone.get(it.id()).map(|it| &it.1).or(self.written.get(it.id()).map(|it| it.id()))
            });
            let stays = |it: &&Profiled| {
                !(self.gone.contains_key(it.id())
                    || self.written.contains_key(it.id())
                    || lost.is_some() && is_of_workload(it))
            };
            let cause = lost.or((self.is_new(user, reference) && self.maker.is_none()).then(|| user.id()));
            if let Some(cause) = cause.filter(|_| !selected.iter().any(stays)) {
                aftermath.breaks.push(found(
                    user,
                    reference,
                    cause,
                    "its selector matches no Pod afterwards".to_owned(),
                ));
            }
        }
        aftermath.add_optional(unread);
    }

    /// Whether Pods of the namespace may go, or lose labels.
    fn has_lost_pods(&self, namespace: &str) -> bool {
        let is_relabelled = |it: &&&Written| {
            it.before.as_ref().is_some_and(|before| !it.after.profile.offer.covers(&before.offer))
        };
        self.gone
            .keys()
            .chain(self.written.values().filter(is_relabelled).map(|it| it.id()))
            .any(|id| id.namespace == namespace)
    }
}
