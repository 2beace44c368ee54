//! Plans `tenure scan`, which has no manifests: finds what the cluster itself says each object should be, and
//! who deploys it.
//!
//! An object is compared with its manifest if a Helm release deploys it, and otherwise with its last-applied
//! annotation. With neither, only what people wrote to it is reported.

#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};

use crate::declaration::{Basis, Declaration, DeclaredObject, Declarer};
use crate::deployers::helm::{self, Release};
use crate::deployers::{Claim, no_current_list, precedence, runs_helm};
use crate::discovery::Discovery;
use crate::drift::{DeployedObject, ObjectDiff};
use crate::ownership::Object;
use crate::{ApiVersion, Gap, Namespaces, ObjectRef};

/// What a scan has listed from the cluster.
pub struct ScanInput<'s> {
    pub namespaces: Namespaces<'s>,
    pub releases: Vec<Release>,
    /// Where Helm's release records could not be listed.
    pub hidden_storage: Vec<Gap>,
    /// The Kustomizations, HelmReleases and Applications, sorted.
    pub managers: Vec<Object>,
    pub deployed: Vec<&'s DeployedObject>,
}

/// What a scan compares. Each object appears once, under its deployer.
#[derive(Default)]
pub struct ScanPlan<'d> {
    pub declared: Vec<DeclaredObject<'d>>,
    /// The objects and releases whose declarations could not be read.
    pub unobserved: Vec<ObjectDiff>,
    pub gaps: Vec<Gap>,
}

impl ScanInput<'_> {
    pub fn plan<'d>(&mut self, discovery: &'d Discovery) -> ScanPlan<'d> {
        let mut plan = ScanPlan::default();
        let deployed: HashMap<&ObjectRef, &DeployedObject> =
            self.deployed.iter().map(|it| (&it.id, *it)).collect();
        let mut listed = self.in_releases(discovery, &mut plan.unobserved);
        listed.extend(self.in_inventories(discovery, &deployed, &mut plan.gaps));
        listed.sort_by(|a, b| a.object.cmp(&b.object));
        let chosen = listed.chunk_by(|a, b| a.object == b.object).flat_map(|candidates| {
            let claims =
                candidates.first().and_then(|it| deployed.get(&it.object)).map_or(&[][..], |it| &it.claims);
            let winner = choose(candidates, claims);
            (0..candidates.len()).map(move |index| Some(index) == winner)
        });
        let mut chosen = Vec::from_iter(chosen).into_iter();
        listed.retain(|_| chosen.next() == Some(true));

        let known: HashSet<&ObjectRef> = self.releases.iter().map(|it| &it.report.release).collect();
        let is_listed = |id: &ObjectRef| listed.binary_search_by(|it| it.object.cmp(id)).is_ok();
        // An unreadable release is reported for all its objects. A last-applied annotation on one may be older.
        let unreadable: HashSet<ObjectRef> = plan.unobserved.iter().map(|diff| diff.object.clone()).collect();
        let is_in_unreadable =
            |object: &DeployedObject| object.release().is_some_and(|it| unreadable.contains(it));
        for object in self.deployed.iter().filter(|it| !is_listed(&it.id) && !is_in_unreadable(it)) {
            let unknown_release = object.release().filter(|release| !known.contains(release));
            let hidden = unknown_release.and_then(|release| {
                Some((release, self.hidden_storage.iter().find(|gap| gap.namespaces().holds(release))?))
            });
            if let Some((release, gap)) = hidden {
                plan.unobserved.push(ObjectDiff::unobserved(object.id.clone(), release.into(), gap.clone()));
            } else if let Some(applied) = &object.applied {
                // A release that was read and does not list the object has not deployed it.
                let claimed =
                    object.claims.iter().filter(|claim| !claim.is_plain_helm()).map(|claim| &claim.manager);
                let claimed = claimed.min_by_key(|manager| precedence(manager, false, &object.claims));
                let by = claimed
                    .map_or_else(|| Declarer::FieldManager(applied.manager.as_str().into()), Declarer::from);
                plan.declared.push(without_manifest(object.id.clone(), Some(object), by, false, discovery));
            }
        }
        plan.declared.append(&mut listed);
        plan
    }

    fn in_releases<'d>(
        &mut self,
        discovery: &'d Discovery,
        unobserved: &mut Vec<ObjectDiff>,
    ) -> Vec<DeclaredObject<'d>> {
        let mut declared = Vec::new();
        for release in &mut self.releases {
            // Of a release in another namespace, only its objects in the scanned namespace count.
            let is_here = self.namespaces.holds(&release.report.release);
            match release.take_declared(discovery) {
                Ok(objects) => declared
                    .extend(objects.into_iter().filter(|it| is_here || self.namespaces.holds(&it.object))),
                Err(gap) => unobserved.push(ObjectDiff::of_release(&release.report.release, Some(gap))),
            }
        }
        declared
    }

    fn in_inventories<'d>(
        &self,
        discovery: &'d Discovery,
        deployed: &HashMap<&ObjectRef, &DeployedObject>,
        gaps: &mut Vec<Gap>,
    ) -> Vec<DeclaredObject<'d>> {
        let (kinds, mut declared) = (discovery.kinds(), Vec::new());
        for manager in &self.managers {
            let Some(list) = manager.inventory.as_deref().filter(|list| !list.is_remote) else { continue };
            let (is_here, by) = (self.namespaces.holds(manager.id()), Declarer::from(manager.id()));
            // A HelmRelease needs no inventory, since Helm's release record lists its objects.
            if is_here && !list.is_whole && !runs_helm(manager.id()) {
                gaps.push(no_current_list(manager.id()));
            }
            for member in kinds.members_of(list).into_iter().filter(|it| is_here || self.namespaces.holds(it))
            {
                let (deployed, is_hook) = (deployed.get(&member).copied(), list.is_hook(&member));
                declared.push(without_manifest(member, deployed, by.clone(), is_hook, discovery));
            }
        }
        declared
    }
}

/// The index of the declaration that counts, among several of one object. If the best deployer runs Helm, as
/// a HelmRelease does, the Helm release is chosen, since it has the manifest.
fn choose(candidates: &[DeclaredObject<'_>], claims: &[Claim]) -> Option<usize> {
    let best = |is_eligible: fn(&ObjectRef) -> bool| {
        let deployers =
            candidates.iter().enumerate().filter_map(|(index, candidate)| match &candidate.declaration.by {
                Declarer::Object(deployer) if is_eligible(deployer) => Some((index, &**deployer)),
                _ => None,
            });
        deployers.min_by_key(|(_, deployer)| precedence(deployer, true, claims))
    };
    let (index, deployer) = best(|_| true)?;
    Some(best(helm::is_release).filter(|_| runs_helm(deployer)).map_or(index, |(release, _)| release))
}

fn without_manifest<'d>(
    object: ObjectRef,
    deployed: Option<&DeployedObject>,
    by: Declarer,
    is_hook: bool,
    discovery: &'d Discovery,
) -> DeclaredObject<'d> {
    let applied = deployed.and_then(|deployed| deployed.applied.as_ref());
    let preferred = || Some(discovery.preferred(&object.group_kind()).present()?.api.clone());
    let api = applied.and_then(|applied| applied.api.clone()).or_else(preferred);
    let api = api.unwrap_or_else(|| ApiVersion::new(&object.group, ""));
    let basis = applied.map_or(Basis::Writers, |applied| applied.basis);
    DeclaredObject::of_object(object, Declaration::without_manifest(api, by, basis, is_hook), discovery)
}
