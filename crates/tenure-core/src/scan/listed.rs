//! The objects that Helm releases, Flux and Argo CD list, each under the one deployer that counts.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use super::{ById, ScanInput, without_manifest};
use crate::ObjectRef;
use crate::declaration::{DeclaredObject, Declarer};
use crate::deployers::{Inventory, Namesake, Whereabouts, no_current_list, precedence, runs_helm};
use crate::discovery::Discovery;
use crate::drift::{DeployedObject, Findings, ObjectDiff, Verdict};

/// What each deployer that lists one object declares of it.
#[derive(Default)]
struct Candidates<'d> {
    /// Each with the index of its release.
    releases: Vec<(usize, DeclaredObject<'d>)>,
    managers: Vec<DeclaredObject<'d>>,
}

/// How many of a release's objects that exist are still its own, and how many another deployer has taken.
#[derive(Clone, Copy, Default)]
struct Tally {
    kept: usize,
    taken: usize,
}

impl Tally {
    /// Nobody uninstalls a release after moving it to Flux or Argo CD, since that would delete its objects. So its
    /// record stays, and lists objects that the new deployer may since have removed.
    fn is_replaced(self) -> bool {
        self.taken > 0 && self.taken >= self.kept
    }
}

impl ScanInput<'_> {
    /// The listed objects, sorted. It also adds to `findings` the releases, and what their lists show by themselves.
    pub(super) fn listed<'d>(
        &mut self,
        discovery: &'d Discovery,
        deployed: &ById<'_>,
        findings: &mut Findings,
    ) -> Vec<DeclaredObject<'d>> {
        let mut candidates = BTreeMap::new();
        self.in_releases(discovery, &mut candidates, findings);
        self.settle_destinations(discovery, deployed, findings);
        let extras = self.in_inventories(discovery, deployed, &mut candidates, findings);

        let (mut chosen, mut tallies) = (Vec::new(), vec![Tally::default(); self.releases.len()]);
        for (id, candidates) in candidates {
            let (object, listing) =
                (deployed.get(&id).copied(), Vec::from_iter(candidates.releases.iter().map(|it| it.0)));
            let winner = self.choose(candidates, object);
            let release = winner.as_ref().and_then(|(release, _)| *release);
            for index in listing.into_iter().filter(|_| object.is_some()) {
                let Some(tally) = tallies.get_mut(index) else { continue };
                *(if release == Some(index) { &mut tally.kept } else { &mut tally.taken }) += 1;
            }
            chosen.extend(winner);
        }
        let run_by_flux: HashSet<&ObjectRef> =
            self.managers.iter().filter_map(|manager| manager.inventory.as_ref()?.release.as_ref()).collect();
        let is_replaced = |index: usize| {
            tallies.get(index).is_some_and(|tally| tally.is_replaced())
                && self.releases.get(index).is_some_and(|it| !run_by_flux.contains(&it.report.release))
        };
        chosen.retain(|(release, it)| deployed.contains_key(&it.object) || !release.is_some_and(is_replaced));
        let releases =
            self.releases.iter().enumerate().filter(|(index, it)| it.report.healthy || !is_replaced(*index));
        findings.releases.extend(releases.map(|(_, release)| release.report.clone()));

        let declared = Vec::from_iter(chosen.into_iter().map(|(_, declared)| declared));
        let is_undeclared =
            |(id, _): &(ObjectRef, _)| declared.binary_search_by(|it| it.object.cmp(id)).is_err();
        let extras = extras.into_iter().filter(is_undeclared);
        findings.objects.extend(extras.map(|(id, by)| ObjectDiff::new(id, Verdict::Extra, by)));
        declared
    }

    fn in_releases<'d>(
        &mut self,
        discovery: &'d Discovery,
        candidates: &mut BTreeMap<ObjectRef, Candidates<'d>>,
        findings: &mut Findings,
    ) {
        for (index, release) in self.releases.iter_mut().enumerate() {
            // Of a release in another namespace, only its objects in the scanned namespace count.
            let is_here =
                [&release.report.release, &release.installed_as].iter().any(|it| self.namespaces.holds(it));
            match release.take_declared(discovery) {
                Ok(objects) => {
                    for declared in
                        objects.into_iter().filter(|it| is_here || self.namespaces.holds(&it.object))
                    {
                        let releases = &mut candidates.entry(declared.object.clone()).or_default().releases;
                        // If a release declares an object twice, the first counts.
                        if releases.last().is_none_or(|(last, _)| *last != index) {
                            releases.push((index, declared));
                        }
                    }
                }
                Err(gap) => findings.objects.push(ObjectDiff::of_release(&release.report.release, Some(gap))),
            }
        }
    }

    /// Finds the Applications that deploy to this cluster under another name.
    fn settle_destinations(&mut self, discovery: &Discovery, deployed: &ById<'_>, findings: &mut Findings) {
        let kinds = discovery.kinds();
        for manager in &mut self.managers {
            let Some(list) = manager.inventory.as_deref().filter(|it| it.has_unknown_destination()) else {
                continue;
            };
            let namesakes = kinds.members_of(list).into_iter().filter_map(|member| deployed.get(&member));
            let namesakes = namesakes.map(|it| Namesake {
                id: &it.id,
                claims: &it.claims,
                written_for: it.written_for.as_deref(),
            });
            match Inventory::whereabouts(manager.id(), &Vec::from_iter(namesakes)) {
                Whereabouts::Here => manager.settle_as_local(),
                Whereabouts::Elsewhere => {}
                Whereabouts::Unsure(gap) => findings.gaps.push(gap),
            }
        }
    }

    /// Returns the objects that have left their manager's source but still exist, each with that manager.
    fn in_inventories<'d>(
        &self,
        discovery: &'d Discovery,
        deployed: &ById<'_>,
        candidates: &mut BTreeMap<ObjectRef, Candidates<'d>>,
        findings: &mut Findings,
    ) -> HashMap<ObjectRef, Declarer> {
        let (kinds, mut extras) = (discovery.kinds(), HashMap::new());
        for manager in &self.managers {
            let Some(list) = manager.inventory.as_deref().filter(|list| !list.is_remote) else { continue };
            let (is_here, by) = (self.namespaces.holds(manager.id()), Declarer::from(manager.id()));
            // A HelmRelease needs no inventory, since Helm's release record lists its objects.
            if is_here && !list.is_whole && !runs_helm(manager.id()) {
                findings.gaps.push(no_current_list(manager.id()));
            }
            for member in kinds.members_of(list).into_iter().filter(|it| is_here || self.namespaces.holds(it))
            {
                let (object, may_be_absent) = (deployed.get(&member).copied(), list.may_lack(&member));
                if !list.awaits_pruning(&member) {
                    let declared =
                        without_manifest(member.clone(), object, by.clone(), may_be_absent, discovery);
                    candidates.entry(member).or_default().managers.push(declared);
                } else if object.is_some_and(|object| !object.may_be_extra) {
                    extras.insert(member, by.clone());
                }
            }
        }
        extras
    }

    /// The declaration that counts, with the index of its release if it has one. A release counts if no manager lists
    /// the object, or if the best one runs Helm, since only the release has the manifest.
    fn choose<'d>(
        &self,
        candidates: Candidates<'d>,
        object: Option<&DeployedObject>,
    ) -> Option<(Option<usize>, DeclaredObject<'d>)> {
        let claims = object.map_or(&[][..], |object| &object.claims);
        let deployer = |declared: &DeclaredObject<'_>| match &declared.declaration.by {
            Declarer::Object(deployer) => Some(deployer.clone()),
            _ => None,
        };
        let manager = candidates
            .managers
            .into_iter()
            .min_by_key(|it| deployer(it).map(|it| precedence(&it, true, claims)));
        let allows_release = match &manager {
            Some(manager) => deployer(manager).is_some_and(|manager| runs_helm(&manager)),
            None => !object.is_some_and(|object| object.has_left_helm),
        };
        // Two releases can have one name and one target, as when Flux stores its own records beside the HelmRelease.
        let rank = |(index, _): &(usize, _)| {
            self.releases.get(*index).map(|release| {
                (
                    !claims.iter().any(|claim| claim.names(&release.installed_as)),
                    Reverse(release.report.updated),
                )
            })
        };
        let release = candidates.releases.into_iter().filter(|_| allows_release).min_by_key(rank);
        release.map(|(index, declared)| (Some(index), declared)).or(manager.map(|declared| (None, declared)))
    }
}
