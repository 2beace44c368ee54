//! The baseline of `scan`: what is declared by Helm's release records, last-applied annotations, and the inventories of
//! Flux and Argo CD.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::value::RawValue;
use tenure_cluster::{ClusterReader, Form, at_once, no_such_namespace, records_at_once};
use tenure_core::deployers::helm::{self, History, Release, Revision};
use tenure_core::deployers::inventory_kinds;
use tenure_core::discovery::Resource;
use tenure_core::drift::{Classes, DeployedObject};
use tenure_core::ownership::Object;
use tenure_core::scan::{ScanInput, ScanPlan};
use tenure_core::{Gap, Lookup, Namespaces, ObjectRef, Reason};

use super::Resolved;
use crate::reads::{Search, chosen_namespaces, list_everywhere};
use crate::releases;

/// A mark that a deployer left in the metadata of a live object, such as Helm's release annotation. `scan` has no
/// manifests, so it follows these marks to find what each object should be compared with.
#[derive(PartialEq)]
pub(crate) enum DeployMarker {
    /// The object is the Secret or ConfigMap in which Helm stores one revision of a release.
    HelmRevision(Revision),
    Deployed(DeployedObject),
    Unreadable,
}

impl DeployMarker {
    pub fn of(object: &ObjectRef, json: &RawValue, classes: &Classes) -> Option<Self> {
        let kind = object.group_kind();
        let revision =
            helm::storage_kinds().contains(&kind).then(|| Revision::from_metadata(&kind, json)).flatten();
        let deployed = || {
            DeployedObject::of(object, json, classes)
                .map_or(Some(Self::Unreadable), |it| it.map(Self::Deployed))
        };
        revision.map(Self::HelmRevision).or_else(deployed)
    }
}

pub(crate) struct DeployMarkers<'r> {
    pub within: Namespaces<'r>,
    pub by_object: BTreeMap<ObjectRef, DeployMarker>,
    pub gaps: Vec<Gap>,
}

/// The kinds that [`DeployMarkers::sweep`] lists.
pub(crate) fn swept_kinds<'r>(reader: &'r dyn ClusterReader, within: Namespaces<'_>) -> Vec<&'r Resource> {
    reader
        .discovery()
        .collectable()
        .filter(|resource| resource.namespaced || within == Namespaces::All)
        .collect()
}

/// Reads and decodes the record of a release.
type ReadRelease<'f> = &'f (dyn Fn(&History) -> Release + Sync);

impl<'r> DeployMarkers<'r> {
    /// Lists the metadata of every object, which finds both Helm's release records and the objects that a deployer has
    /// marked.
    pub fn sweep(reader: &'r dyn ClusterReader, all_namespaces: bool, classes: &Classes) -> Self {
        let within = chosen_namespaces(reader, all_namespaces);
        let search = Search { reader, within, labels: "", form: Form::Metadata };
        let (markers, gaps) = search.run(&swept_kinds(reader, within), |kind, item| {
            let object = ObjectRef::new(&kind.group, &kind.kind, item.namespace, item.name);
            DeployMarker::of(&object, &item.json, classes).map(|marker| (object, marker))
        });
        Self { within, by_object: markers.into_iter().collect(), gaps }
    }

    pub fn resolve(&self, reader: &'r dyn ClusterReader, read: ReadRelease<'_>) -> Resolved<'r> {
        let (mut input, mut gaps) = self.read_deployers(reader, read);
        let ScanPlan { declared, mut findings } = input.plan(reader.discovery());
        if declared.is_empty() {
            gaps.extend(no_such_namespace(reader, self.within));
        }
        findings.gaps.extend(gaps);
        findings.queried = vec![releases::query(self.within, helm::RECORD_LABELS)];
        Resolved { objects: declared, findings, managers: Some(input.managers), checkouts: None }
    }

    /// Reads the releases that the markers point to, and the objects of Flux and Argo CD.
    fn read_deployers(&self, reader: &dyn ClusterReader, read: ReadRelease<'_>) -> (ScanInput<'_>, Vec<Gap>) {
        let mut gaps = self.gaps.clone();
        let is_storage = |gap: &&Gap| helm::storage_kinds().iter().any(|kind| kind.is(&gap.group, &gap.kind));
        let hidden_storage: Vec<Gap> = gaps.iter().filter(is_storage).cloned().collect();
        let (mut revisions, mut deployed) = (Vec::new(), Vec::new());
        for (object, marker) in &self.by_object {
            match marker {
                DeployMarker::HelmRevision(revision) => revisions.push(revision.clone()),
                DeployMarker::Deployed(object) => deployed.push(object),
                DeployMarker::Unreadable => gaps.push(Gap::malformed(object)),
            }
        }
        let mut histories = helm::histories(revisions);
        histories.retain(|history| !history.is_uninstalled());
        let releases = records_at_once(&histories, read);

        let (managers, mut unlisted) = list_managers(reader);
        // A snapshot of one namespace lacks the managers of the others, but counts as complete for a scan of that
        // namespace.
        unlisted.retain(|gap| {
            self.within == Namespaces::All
                || gap.reason != Reason::NotCollected
                || reader.about().taken.is_none()
        });
        gaps.extend(unlisted.into_iter().chain(reader.discovery().gaps()));

        let mut input = ScanInput {
            namespaces: self.within,
            releases,
            hidden_storage,
            listed_storage: BTreeSet::new(),
            managers,
            deployed,
        };
        if self.within == Namespaces::All && !input.hidden_storage.is_empty() {
            input.listed_storage = releases::listable_among(reader, &input.namespaces_of_unknown_releases());
        }
        let wanted = Vec::from_iter(input.releases_elsewhere());
        let mut elsewhere = BTreeMap::new();
        for found in at_once(&wanted, |release| releases::find_claimed(reader, release)) {
            match found {
                Lookup::Present(history) => _ = elsewhere.insert(history.release.clone(), history),
                Lookup::Unavailable(gap) => input.hidden_storage.push(gap),
                Lookup::Absent => {}
            }
        }
        input.releases.extend(records_at_once(&Vec::from_iter(elsewhere.into_values()), read));
        (input, gaps)
    }
}

/// The Kustomizations, HelmReleases and Applications of every namespace, since any may deploy to any other. They are
/// sorted.
pub(crate) fn list_managers(reader: &dyn ClusterReader) -> (Vec<Object>, Vec<Gap>) {
    let (mut managers, gaps) = list_everywhere(reader, inventory_kinds(), |kind, item| {
        Object::from_json(kind, item.json.get()).ok()
    });
    managers.sort_by(|a, b| a.id().cmp(b.id()));
    (managers, gaps)
}
