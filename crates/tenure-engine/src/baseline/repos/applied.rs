//! Tells a change of the checkout from an edit of the cluster, by comparing drifted objects with what was last applied.

use std::collections::{BTreeSet, HashMap};

use tenure_cluster::{ClusterReader, at_once};
use tenure_core::ObjectRef;
use tenure_core::checkout::{LiveManager, Placement};
use tenure_core::declaration::{DeclaredObject, Declarer, first_of_each};
use tenure_core::drift::{ObjectDiff, Verdict};
use tenure_repo::At;

use super::hub::Hub;
use super::{Compared, declarations};
use crate::judging::Judge;

impl Compared {
    /// This only refines findings, so a commit that git lacks is no gap.
    pub fn settle_origins(&self, judge: &Judge<'_>, diffs: &mut [ObjectDiff]) {
        let mut in_doubt = HashMap::new();
        for diff in diffs {
            let Declarer::Object(manager) = diff.declared_by.clone() else { continue };
            let is_new = || {
                self.live.get(&manager).is_none_or(|live| live.has_inventory() && !live.lists(&diff.object))
            };
            match diff.verdict {
                Verdict::Missing if diff.note.is_none() && self.rendered.contains(&manager) && is_new() => {
                    diff.note = Some("new in the checkout, and not applied yet");
                }
                Verdict::Drifted if self.rendered.contains(&manager) => {
                    _ = in_doubt.insert(diff.object.clone(), (manager, diff))
                }
                _ => {}
            }
        }
        let hub = Hub::new(self.repos.hub_or(judge.reader), &self.live);
        let managers = BTreeSet::from_iter(in_doubt.values().map(|(manager, _)| &**manager));
        let applied = at_once(&Vec::from_iter(managers), |manager| {
            let mut objects = self.applied(&hub, judge.reader, manager).unwrap_or_default();
            objects.retain(|it| in_doubt.get(&it.object).is_some_and(|(own, _)| **own == **manager));
            objects
        });
        let applied = first_of_each(applied.into_iter().flatten().collect());
        // The cluster holds what was applied, and that may take more from Secrets than the checkout does.
        for earlier in &applied {
            if let Some((_, diff)) = in_doubt.get_mut(&earlier.object) {
                diff.mask_as(&earlier.declaration);
            }
        }
        for earlier in Judge::new(judge.reader, judge.classes).all(&applied, &|_, _| {}) {
            if let Some((manager, diff)) = in_doubt.get_mut(&earlier.object) {
                diff.settle_origins(
                    &earlier,
                    self.live.get(manager).is_some_and(LiveManager::has_applied_its_spec),
                );
            }
        }
    }

    fn applied<'r>(
        &self,
        hub: &Hub<'_>,
        reader: &'r dyn ClusterReader,
        manager: &ObjectRef,
    ) -> Option<Vec<DeclaredObject<'r>>> {
        if manager.kind == "HelmRelease" {
            return Some(declarations::recorded(reader, self.live.get(manager)).ok()?.1);
        }
        let rendering =
            hub.with_live_job(manager, At::Applied, reader, |job| self.repos.renderer.render(job))?;
        let placement = Placement {
            manager,
            namespace: &rendering.namespace,
            secrets: &rendering.secrets,
            lacks_secret: false,
        };
        Some(
            rendering
                .objects
                .ok()?
                .into_iter()
                .filter_map(|it| placement.place(it, reader.discovery()))
                .collect(),
        )
    }
}
