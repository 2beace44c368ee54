//! Plans `tenure scan`, which has no manifests: finds what the cluster itself says each object should be, and
//! who deploys it.
//!
//! An object is compared with its manifest if a Helm release deploys it, and otherwise with its last-applied
//! annotation. With neither, only what people wrote to it is reported. `listed` finds the objects on some deployer's
//! list, and this file adds the rest.

mod listed;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::declaration::{Basis, Declaration, DeclaredObject, Declarer};
use crate::deployers::helm::{self, Release};
use crate::deployers::{precedence, runs_helm};
use crate::discovery::Discovery;
use crate::drift::{DeployedObject, Findings, ObjectDiff, Unmanaged};
use crate::ownership::Object;
use crate::{ApiVersion, Gap, Namespaces, ObjectRef};

/// What a scan has listed from the cluster.
pub struct ScanInput<'s> {
    pub namespaces: Namespaces<'s>,
    pub releases: Vec<Release>,
    /// Where Helm's release records could not be listed.
    pub hidden_storage: Vec<Gap>,
    /// The namespaces in which they could be listed all the same, where a gap covers the whole cluster.
    pub listed_storage: BTreeSet<String>,
    /// The Kustomizations, HelmReleases and Applications, sorted.
    pub managers: Vec<Object>,
    pub deployed: Vec<&'s DeployedObject>,
}

/// What a scan compares. Each object appears once, under its deployer.
#[derive(Default)]
pub struct ScanPlan<'d> {
    pub declared: Vec<DeclaredObject<'d>>,
    /// What is known without a comparison, such as that a release cannot be read.
    pub findings: Findings,
}

type ById<'s> = HashMap<&'s ObjectRef, &'s DeployedObject>;

impl ScanInput<'_> {
    /// The releases that may deploy to the scanned namespace, but are stored in another and have not been read.
    pub fn releases_elsewhere(&self) -> BTreeSet<ObjectRef> {
        let known = self.known_releases();
        let claimed = self.deployed.iter().filter(|it| it.release().is_some_and(|it| !known.contains(it)));
        let inventories = self.managers.iter().filter_map(|manager| manager.inventory.as_deref());
        let targeted = inventories.filter(|list| {
            !list.is_remote
                && list.target_namespace.is_some()
                && list.target_namespace.as_deref() == self.namespaces.only()
        });
        let releases = claimed.flat_map(|object| self.storage_places(object));
        let releases = releases.chain(targeted.filter_map(|list| list.release.clone()));
        releases.filter(|release| self.namespaces != Namespaces::All && !known.contains(release)).collect()
    }

    /// The namespaces that would store the releases which objects name, and which were not found.
    pub fn namespaces_of_unknown_releases(&self) -> BTreeSet<String> {
        let known = self.known_releases();
        let claimed = self.deployed.iter().filter(|it| it.release().is_some_and(|it| !known.contains(it)));
        claimed.flat_map(|object| self.storage_places(object)).map(|release| release.namespace).collect()
    }

    pub fn plan<'d>(&mut self, discovery: &'d Discovery) -> ScanPlan<'d> {
        let mut findings = Findings::default();
        let deployed: ById<'_> = self.deployed.iter().map(|it| (&it.id, *it)).collect();
        let mut declared = self.listed(discovery, &deployed, &mut findings);

        let known = self.known_releases();
        let unreadable: HashMap<&str, &Gap> = self
            .releases
            .iter()
            .filter_map(|release| Some((&*release.report.release.name, release.gap()?)))
            .collect();
        let reported: HashSet<ObjectRef> = findings.objects.iter().map(|diff| diff.object.clone()).collect();
        let mut unlisted = Vec::new();
        for object in self.deployed.iter().filter(|object| !reported.contains(&object.id)) {
            let position = declared.binary_search_by(|it| it.object.cmp(&object.id)).ok();
            let listed = position.and_then(|position| declared.get_mut(position));
            // Unless a HelmRelease lists the object, whoever lists it has settled what it is compared with.
            let is_settled = |it: &DeclaredObject<'_>| {
                it.declaration.has_values()
                    || !matches!(&it.declaration.by, Declarer::Object(by) if runs_helm(by))
            };
            if listed.as_deref().is_some_and(is_settled) {
                continue;
            }
            let places = self.storage_places(object);
            let corrupt =
                places.iter().find(|it| reported.contains(it)).and_then(|it| unreadable.get(&*it.name));
            let unlisted_places = || places.iter().filter(|it| !self.listed_storage.contains(&it.namespace));
            let hidden = self
                .hidden_storage
                .iter()
                .filter(|gap| unlisted_places().any(|it| gap.namespaces().holds(it)));
            // Helm nearly always stores its records in Secrets, so that is the right to name.
            let hidden = hidden.min_by_key(|gap| gap.kind != "Secret");
            let hidden = hidden.filter(|_| object.release().is_some_and(|release| !known.contains(release)));
            match (object.release().zip(corrupt.copied().or(hidden)), listed) {
                (Some((_, gap)), Some(listed)) => listed.declaration.gap = Some(Box::new(gap.clone())),
                // A last-applied annotation may be older than the release, so only hand edits can be told.
                (Some((release, gap)), None) if object.is_touched => {
                    let mut edits =
                        without_manifest(object.id.clone(), None, release.into(), false, discovery);
                    edits.declaration.gap = Some(Box::new(gap.clone()));
                    unlisted.push(edits);
                }
                (Some((release, gap)), None) if corrupt.is_none() => {
                    findings.objects.push(ObjectDiff::unobserved(
                        object.id.clone(),
                        release.into(),
                        gap.clone(),
                    ));
                }
                (Some(_), None) | (None, Some(_)) => {}
                (None, None) => match deployer_of_unlisted(object) {
                    Some(by) => {
                        unlisted.push(without_manifest(object.id.clone(), Some(object), by, false, discovery))
                    }
                    None if object.made_by.is_empty() => {}
                    None => findings
                        .unmanaged
                        .push(Unmanaged { object: object.id.clone(), by: object.made_by.clone() }),
                },
            }
        }
        declared.append(&mut unlisted);
        ScanPlan { declared, findings }
    }

    /// The releases that have been read, by where they are stored and by where they are installed.
    fn known_releases(&self) -> HashSet<&ObjectRef> {
        self.releases.iter().flat_map(|release| [&release.report.release, &release.installed_as]).collect()
    }

    /// Where the release that the object names may be stored: in the namespace that it names, or where Flux puts it.
    fn storage_places(&self, object: &DeployedObject) -> Vec<ObjectRef> {
        let Some(release) = object.release() else { return Vec::new() };
        let flux = object.claims.iter().find(|claim| !claim.is_plain_helm() && runs_helm(&claim.manager));
        let by_flux = flux.map(|claim| {
            let manager = self.managers.binary_search_by(|it| it.id().cmp(&claim.manager)).ok();
            let stated =
                manager.and_then(|index| self.managers.get(index)?.inventory.as_ref()?.release.clone());
            stated.unwrap_or_else(|| helm::release_ref(&claim.manager.namespace, &release.name))
        });
        Vec::from_iter(by_flux.or(Some(release.clone())))
    }
}

/// Who applied an object that is on no list. A release that was read and does not list the object has not deployed it.
fn deployer_of_unlisted(object: &DeployedObject) -> Option<Declarer> {
    let applied = object.applied.as_ref()?;
    let claimed = object.claims.iter().filter(|claim| !claim.is_plain_helm()).map(|claim| &claim.manager);
    let claimed = claimed.min_by_key(|manager| precedence(manager, false, &object.claims));
    Some(claimed.map_or_else(|| Declarer::FieldManager(applied.manager.as_str().into()), Declarer::from))
}

fn without_manifest<'d>(
    object: ObjectRef,
    deployed: Option<&DeployedObject>,
    by: Declarer,
    may_be_absent: bool,
    discovery: &'d Discovery,
) -> DeclaredObject<'d> {
    let applied = deployed.and_then(|deployed| deployed.applied.as_ref());
    let preferred = || Some(discovery.preferred(&object.group_kind()).present()?.api.clone());
    let api = applied.and_then(|applied| applied.api.clone()).or_else(preferred);
    let api = api.unwrap_or_else(|| ApiVersion::new(&object.group, ""));
    let basis = applied.map_or(Basis::Writers, |applied| applied.basis);
    DeclaredObject::of_object(object, Declaration::without_manifest(api, by, basis, may_be_absent), discovery)
}
