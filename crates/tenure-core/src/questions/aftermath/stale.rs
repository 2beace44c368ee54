//! The Pods that go on with the old values of a ConfigMap or Secret.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::losses::Gone;
use super::{Aftermath, Found, Written, is_of_workload};
use crate::questions::Inquiry;
use crate::questions::profiles::{Activity, Profiled};
use crate::questions::selection::pod_kind;
use crate::{Namespaces, ObjectRef};

pub(super) fn find(inquiry: &mut Inquiry<'_>, written: &[Written], gone: &Gone, aftermath: &mut Aftermath) {
    let mut changed = BTreeMap::from_iter(
        written.iter().filter(|it| !it.changed_keys.is_empty()).map(|it| (it.id(), &it.changed_keys)),
    );
    let replaced =
        HashMap::<&ObjectRef, bool>::from_iter(written.iter().map(|it| (it.id(), it.replaces_pods)));
    // A Job's next Pod reads the new values, and a ReplicaSet's Deployment stands for it.
    let mut workloads = inquiry.workload_kinds();
    workloads.retain(|kind| kind.group != "batch" && !kind.kind.starts_with("Replica"));
    // Pods are many, so they are read only for what no workload uses.
    for kinds in [workloads, vec![pod_kind()]] {
        let places = Vec::from_iter(BTreeSet::from_iter(changed.keys().map(|id| Namespaces::around(id))));
        let (mut users, unread) = inquiry.list(&kinds, &places);
        aftermath.add_optional(unread);
        users.retain(|user| !is_of_workload(user));
        let keeps_pods = |user: &Profiled| {
            matches!(user.profile.activity, Activity::Active | Activity::Started)
                && !(user.profile.is_reloaded
                    || gone.contains_key(user.id())
                    || replaced.get(user.id()) == Some(&true))
        };
        let mut readers = BTreeMap::<&ObjectRef, BTreeSet<String>>::new();
        for (user, reference) in users.iter().flat_map(Profiled::with_each_reference) {
            let Some((id, keys)) = reference.named().and_then(|target| changed.get_key_value(target)) else {
                continue;
            };
            let reads_changed =
                reference.keys.is_empty() || reference.keys.iter().any(|key| keys.contains(key));
            let is_stale = reference.is_read_once && reads_changed && keeps_pods(user);
            readers
                .entry(id)
                .or_default()
                .extend(is_stale.then(|| format!("{} {}", user.id().kind, user.id().name)));
        }
        for (id, readers) in readers {
            changed.remove(id);
            let detail = format!(
                "the Pods of {} read it at start, and keep the old values until they are restarted",
                crate::questions::missing::shortened(Vec::from_iter(readers.clone())).join(", ")
            );
            aftermath.stale.extend((!readers.is_empty()).then(|| Found {
                object: id.clone(),
                cause: id.clone(),
                path: "data".to_owned(),
                detail,
            }));
        }
    }
}
