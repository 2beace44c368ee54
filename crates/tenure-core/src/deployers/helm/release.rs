//! A release as a source of declarations.

use std::collections::HashMap;
use std::sync::Arc;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;

use super::record::{Hook, Record, RecordError, objects};
use super::{History, Revision};
use crate::declaration::{Basis, DeclaredObject, Declarer};
use crate::deployers::Inventory;
use crate::discovery::Discovery;
use crate::manifest::Manifest;
use crate::{Gap, ObjectRef};

#[derive(Clone)]
pub struct Release {
    pub report: ReleaseReport,
    /// See [`Record::installed_as`].
    pub installed_as: ObjectRef,
    /// The manifests of the release, or the gap if its record could not be read. If two declare one object,
    /// the first counts.
    declarations: Result<Vec<(Manifest, Basis)>, Gap>,
}

/// What Helm last deployed for a release, less its hooks.
pub struct Recorded {
    pub is_server_side: bool,
    pub manifests: HashMap<ObjectRef, Manifest>,
}

/// One revision of a release, for its history.
pub struct PastRevision {
    pub release: ObjectRef,
    pub number: u64,
    pub time: Timestamp,
    pub chart: String,
    pub status: String,
    /// Cleared of the user's values and of Secrets' values.
    pub description: String,
    pub manifests: HashMap<ObjectRef, Manifest>,
}

impl PastRevision {
    pub fn new(revision: &Revision, record: Record, discovery: &Discovery) -> Result<Self, Gap> {
        let history = History { release: revision.release_ref(), newest: revision.clone(), deployed: None };
        let description = record.description();
        let release = Release::new(&history, Ok(record), None);
        let (time, chart) = (release.report.updated.unwrap_or_default(), release.report.chart.clone());
        let manifests = release.into_recorded(discovery)?.manifests;
        Ok(Self {
            release: history.release,
            number: revision.number,
            time,
            chart,
            status: revision.status.clone(),
            description,
            manifests,
        })
    }
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ReleaseReport {
    #[serde(flatten)]
    pub release: ObjectRef,
    /// Whether the newest revision is deployed. A pending revision blocks every later upgrade.
    pub healthy: bool,
    /// The status of the newest revision. The fields from here to `description` all describe that revision.
    pub status: String,
    pub revision: u64,
    pub updated: Option<Timestamp>,
    /// The chart, as `name-version`.
    pub chart: String,
    #[serde(skip)]
    pub(super) chart_name: String,
    pub app_version: String,
    /// Helm's explanation of why the release is unhealthy. Empty for a healthy one.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub description: String,
    /// The revision that the cluster was compared with.
    pub compared_revision: u64,
    /// The Secret or ConfigMap that holds the compared revision.
    pub record: ObjectRef,
    pub hooks: Vec<HookReport>,
}

impl ReleaseReport {
    /// Helm refuses to upgrade a release whose last install, upgrade or rollback has not ended.
    pub fn blocks_upgrades(&self) -> bool {
        self.status.starts_with("pending")
    }
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct HookReport {
    pub kind: String,
    pub name: String,
    pub events: Vec<String>,
    pub weight: i64,
    pub delete_policies: Vec<String>,
    pub phase: String,
}

impl Release {
    pub(crate) fn gap(&self) -> Option<&Gap> {
        self.declarations.as_ref().err()
    }

    /// `compared` is the record of [`History::compared`], and `newest` that of a newer revision, if there is one.
    pub fn new(history: &History, compared: Result<Record, Gap>, newest: Option<Record>) -> Self {
        let is_newest = history.compared().number == history.newest.number;
        let newest = newest.as_ref().or(compared.as_ref().ok().filter(|_| is_newest));
        let chart = newest.and_then(|record| record.chart.as_ref()?.metadata.as_ref());
        let healthy = history.newest.is_deployed();
        let mut report = ReleaseReport {
            release: history.release.clone(),
            healthy,
            status: history.newest.status.clone(),
            revision: history.newest.number,
            updated: newest.and_then(|record| record.info.last_deployed).or(history.newest.created),
            chart: chart.map(|chart| format!("{}-{}", chart.name, chart.version)).unwrap_or_default(),
            chart_name: chart.map(|chart| chart.name.clone()).unwrap_or_default(),
            app_version: chart.map(|chart| chart.app_version.clone()).unwrap_or_default(),
            description: newest.filter(|_| !healthy).map(Record::description).unwrap_or_default(),
            compared_revision: history.compared().number,
            record: history.compared().record.clone(),
            hooks: Vec::new(),
        };
        let installed_as = compared
            .as_ref()
            .map_or_else(|_| history.release.clone(), |it| it.installed_as(&history.release));
        let declarations = compared
            .and_then(|record| declare(&record, &mut report).map_err(|error| error.gap(&history.release)));
        Self { report, installed_as, declarations }
    }

    /// What was last deployed.
    pub fn into_recorded(mut self, discovery: &Discovery) -> Result<Recorded, Gap> {
        let declared = self.take_declared(discovery)?;
        let is_server_side =
            declared.iter().any(|it| it.declaration.basis == Basis::Release { server_side: true });
        // The first declaration of an object counts.
        let regular = declared.into_iter().rev().filter(|it| !it.declaration.is_hook());
        Ok(Recorded {
            is_server_side,
            manifests: regular.filter_map(|it| Some((it.object, it.declaration.into_manifest()?))).collect(),
        })
    }

    /// Takes out the objects that the release declares, or gives the gap if its record could not be read.
    pub fn take_declared<'d>(&mut self, discovery: &'d Discovery) -> Result<Vec<DeclaredObject<'d>>, Gap> {
        let (release, by) = (Arc::new(self.installed_as.clone()), Declarer::from(&self.report.release));
        let declarations = self.declarations.as_mut().map_err(|gap| gap.clone())?.drain(..);
        let place = |(manifest, basis)| {
            let mut declared =
                DeclaredObject::of_manifest(manifest, by.clone(), basis, discovery, &release.namespace);
            declared.declaration.installed_as = Some(Arc::clone(&release));
            declared
        };
        Ok(declarations.map(place).collect())
    }
}

/// The manifests that a record declares, those of hooks last. It also adds the hooks to `report`.
fn declare(record: &Record, report: &mut ReleaseReport) -> Result<Vec<(Manifest, Basis)>, RecordError> {
    let basis = Basis::Release { server_side: record.apply_method == "ssa" };
    // If two documents declare one object, Helm applies the later one last. So the later one must come first
    // here.
    let regular =
        objects(&record.manifest)?.into_iter().rev().map(|manifest| Manifest { hook: false, ..manifest });
    let mut declarations: Vec<(Manifest, Basis)> = regular.map(|manifest| (manifest, basis)).collect();
    for hook in record.hooks() {
        for manifest in objects(&hook.manifest)? {
            let Hook { events, weight, delete_policies, last_run, .. } = hook;
            report.hooks.push(HookReport {
                kind: manifest.kind.clone(),
                name: manifest.name.clone(),
                events: events.clone(),
                weight: *weight,
                delete_policies: delete_policies.clone(),
                phase: last_run.phase.clone(),
            });
            // If the hook did not run for this revision, its live object belongs to another revision. The
            // phase alone cannot tell, since a rollback copies the phases of the revision that it restores.
            let ran = !last_run.phase.is_empty()
                && (last_run.started_at.is_none() || last_run.started_at >= record.info.last_deployed);
            if ran && manifest.obstacle.is_none() {
                let basis = Basis::Hook { should_remain: should_remain(hook, &manifest) };
                declarations.push((Manifest { hook: true, ..manifest }, basis));
            }
        }
    }
    Ok(declarations)
}

/// Whether a hook's object is expected to exist after it has run.
fn should_remain(hook: &Hook, manifest: &Manifest) -> bool {
    let deleting_policy = match hook.last_run.phase.as_str() {
        "Succeeded" => "hook-succeeded",
        "Failed" => "hook-failed",
        _ => return false,
    };
    let expires = || {
        serde_json::from_str::<Value>(manifest.json.get())
            .is_ok_and(|job| job["spec"]["ttlSecondsAfterFinished"].is_number())
    };
    !(hook.delete_policies.iter().any(|policy| policy == deleting_policy)
        || (manifest.kind == "Job" && expires()))
}

impl History {
    /// The objects of the release, given the record of its deployed revision, if it has one.
    pub(crate) fn inventory(&self, deployed: Option<&Record>) -> Result<Inventory, RecordError> {
        let id =
            |object: Manifest| ObjectRef::new(object.api.group, object.kind, object.namespace, object.name);
        let entries = deployed
            .map(|record| objects(&record.manifest))
            .transpose()?
            .into_iter()
            .flatten()
            .map(id)
            .collect();
        let installed_as = deployed.map(|record| record.installed_as(&self.release));
        let mut inventory = Inventory::new(entries, installed_as.as_ref().and_then(ObjectRef::in_namespace));
        // An unfinished upgrade may have made objects that no deployed revision lists.
        inventory.is_whole = self.newest.is_deployed();
        Ok(inventory)
    }
}
