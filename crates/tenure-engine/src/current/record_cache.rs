//! Keeps the baseline of `scan` between changes, so that a change costs no new sweep and no decoding of unchanged
//! releases.

use std::collections::{HashMap, HashSet};

use parking_lot::Mutex;
use tenure_cluster::{ClusterReader, Form, List};
use tenure_core::deployers::helm::{self, History, Release};
use tenure_core::drift::Classes;
use tenure_core::{GroupKind, Namespaces, ObjectRef};

use crate::baseline::Resolved;
use crate::baseline::records::{DeployMarker, DeployMarkers, swept_kinds};
use crate::reads::read_as;
use crate::releases;

pub(super) struct RecordCache<'r> {
    reader: &'r dyn ClusterReader,
    classes: &'r Classes,
    markers: DeployMarkers<'r>,
    kinds: HashSet<GroupKind>,
    /// Decoded releases. The key is the release records of the compared revision and of the newest one.
    releases: HashMap<[ObjectRef; 2], Release>,
}

impl<'r> RecordCache<'r> {
    pub fn new(reader: &'r dyn ClusterReader, all_namespaces: bool, classes: &'r Classes) -> Self {
        let markers = DeployMarkers::sweep(reader, all_namespaces, classes);
        let kinds =
            swept_kinds(reader, markers.within).iter().map(|resource| resource.group_kind()).collect();
        Self { reader, classes, markers, kinds, releases: HashMap::new() }
    }

    /// Reads the markers of these objects again. Returns whether what is declared may have changed.
    pub fn update(&mut self, changed: &HashSet<ObjectRef>) -> bool {
        let is_namespace = |object: &ObjectRef| object.is("", "Namespace");
        // For a caller who may not list the whole cluster, a new namespace is either more to read or a new gap.
        if changed.iter().any(is_namespace) && self.is_any_kind_refused() {
            self.markers =
                DeployMarkers::sweep(self.reader, self.markers.within == Namespaces::All, self.classes);
        }
        self.releases.retain(|records, _| !records.iter().any(|record| changed.contains(record)));
        let managers = tenure_core::deployers::inventory_kinds();
        let mut is_outdated = false;
        for object in changed {
            let kind = object.group_kind();
            is_outdated |= helm::is_record(object) || managers.contains(&kind) || is_namespace(object);
            if self.kinds.contains(&kind) && self.markers.within.holds(object) {
                let json = read_as(self.reader, object, Form::Metadata).present();
                let marker = json.and_then(|json| DeployMarker::of(object, &json, self.classes));
                is_outdated |= self.markers.by_object.get(object) != marker.as_ref();
                match marker {
                    Some(marker) => self.markers.by_object.insert(object.clone(), marker),
                    None => self.markers.by_object.remove(object),
                };
            }
        }
        is_outdated
    }

    pub fn resolve(&mut self) -> Resolved<'r> {
        let used = Mutex::new(HashMap::new());
        let resolved = self.markers.resolve(self.reader, &|history: &History| {
            let key = [history.compared().record.clone(), history.newest.record.clone()];
            let release =
                self.releases.get(&key).cloned().unwrap_or_else(|| releases::read(self.reader, history));
            used.lock().insert(key, release.clone());
            release
        });
        self.releases = used.into_inner();
        resolved
    }

    fn is_any_kind_refused(&self) -> bool {
        let within = self.markers.within;
        let first =
            |resource| self.reader.page(&List::new(resource, within, Form::Metadata).with_limit(1), None);
        swept_kinds(self.reader, within).into_iter().any(|resource| first(resource).is_err())
    }
}
