//! A short row for each declared object and Helm release. The overview lists all rows, and the event stream sends the
//! rows that changed.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use jiff::Timestamp;
use serde::Serialize;
use tenure_core::declaration::Declarer;
use tenure_core::deployers::helm::ReleaseReport;
use tenure_core::discovery::Discovery;
use tenure_core::drift::{DriftReport, ObjectReport, Verdict, Writer};
use tenure_core::health::{Health, State};
use tenure_core::{GroupKind, ObjectRef};

use crate::latest_report::LatestReport;

type Healths = HashMap<ObjectRef, Arc<Health>>;

#[derive(Clone, Hash, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Row {
    #[serde(flatten)]
    object: ObjectRef,
    verdict: Verdict,
    fields: usize,
    /// The latest writer of a field that differs.
    #[serde(skip_serializing_if = "Option::is_none")]
    by: Option<Box<Writer>>,
    /// The other writers of such fields.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    also_by: Box<[Writer]>,
    /// What could not be observed.
    #[serde(skip_serializing_if = "Option::is_none")]
    detail: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<&'static str>,
    declared_by: Declarer,
    #[serde(skip_serializing_if = "Option::is_none")]
    health: Option<HealthSummary>,
    #[serde(skip_serializing_if = "Option::is_none")]
    release: Option<Box<ReleaseSummary>>,
    /// Set if the row only sums up this many other rows, and so is none of the objects that `scan` counts.
    #[serde(skip_serializing_if = "Option::is_none")]
    members: Option<usize>,
    /// Changes whenever the drift or the health does.
    #[serde(serialize_with = "hexadecimal")]
    digest: u64,
}

#[derive(Clone, Hash, Serialize)]
struct HealthSummary {
    state: State,
    reason: String,
    /// For a release, the member that its state comes from.
    #[serde(skip_serializing_if = "Option::is_none")]
    from: Option<Box<ObjectRef>>,
}

/// What Helm says of a release. The keys are those of [`ReleaseReport`].
#[derive(Clone, Hash, Serialize)]
#[serde(rename_all = "camelCase")]
struct ReleaseSummary {
    healthy: bool,
    status: String,
    revision: u64,
    compared_revision: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    updated: Option<Timestamp>,
    chart: String,
    description: String,
}

fn hexadecimal<S: serde::Serializer>(digest: &u64, out: S) -> Result<S::Ok, S::Error> {
    out.collect_str(&format_args!("{digest:x}"))
}

impl Row {
    fn of_object(report: &ObjectReport, healths: &Healths) -> Self {
        let health = healths.get(&report.object).map(|health| &**health);
        let mut writers = Vec::<Writer>::new();
        for writer in report.fields.iter().flat_map(|field| &field.by).chain(&report.by) {
            if !writers.contains(writer) {
                writers.push(writer.clone());
            }
        }
        writers.sort_by_key(|writer| writer.time);
        Self {
            object: report.object.clone(),
            verdict: report.verdict,
            fields: report.fields.len(),
            by: writers.pop().map(Box::new),
            also_by: writers.into(),
            detail: report.gap.as_ref().map(|gap| gap.detail.clone()),
            note: report.note,
            declared_by: report.declared_by.clone(),
            health: health.map(HealthSummary::from),
            release: None,
            members: None,
            digest: digest(report, health),
        }
    }

    /// A release has the worst verdict and the worst health of its objects.
    fn of_release(release: &ReleaseReport, members: &[&ObjectReport], healths: &Healths) -> Self {
        let verdicts = members.iter().map(|member| member.verdict);
        let verdict = verdicts.min_by_key(|verdict| verdict.severity()).unwrap_or(Verdict::InSync);
        let health = Health::of_release(release).with_members(members.iter().filter_map(|member| {
            let health = healths.get(&member.object).map(|health| &**health);
            (health.is_some() || member.verdict == Verdict::Missing).then_some((&member.object, health))
        }));
        let summary = ReleaseSummary::from(release);
        let mut hasher = DefaultHasher::new();
        (verdict, health.state, &health.reason, &health.from, &summary).hash(&mut hasher);
        Self {
            object: release.release.clone(),
            verdict,
            fields: 0,
            by: None,
            also_by: Box::default(),
            detail: None,
            note: None,
            declared_by: Declarer::from(&release.release),
            health: Some(HealthSummary { from: health.from.clone().map(Box::new), ..(&health).into() }),
            release: Some(summary.into()),
            members: Some(members.len()),
            digest: hasher.finish(),
        }
    }
}

impl From<&Health> for HealthSummary {
    fn from(health: &Health) -> Self {
        Self { state: health.state, reason: health.reason.clone(), from: None }
    }
}

impl From<&ReleaseReport> for ReleaseSummary {
    fn from(release: &ReleaseReport) -> Self {
        Self {
            healthy: release.healthy,
            status: release.status.clone(),
            revision: release.revision,
            compared_revision: release.compared_revision,
            updated: release.updated,
            chart: release.chart.clone(),
            description: release.description.clone(),
        }
    }
}

fn digest(report: &ObjectReport, health: Option<&Health>) -> u64 {
    let mut hasher = DefaultHasher::new();
    (report.verdict, &report.gap, report.ignored, report.accepted).hash(&mut hasher);
    if !report.fields.is_empty() {
        serde_json::to_vec(&report.fields).ok().hash(&mut hasher);
    }
    health.map(|health| (&health.message, &health.from, &health.conditions, &health.facts)).hash(&mut hasher);
    health.map(|health| (health.state, &health.reason)).hash(&mut hasher);
    hasher.finish()
}

/// Stands for one row of a report. An object's row is made again when it is sent, since the rows of a large cluster
/// would take as much memory as its report.
pub(crate) struct RowKey {
    source: Source,
    hash: u64,
}

enum Source {
    /// An index into the report's objects.
    Object(usize),
    Release(Box<Row>),
}

impl RowKey {
    /// Sorted by object.
    pub fn all(LatestReport { report, healths, .. }: &LatestReport) -> Vec<Self> {
        let hash = |row: &Row| BuildHasherDefault::<DefaultHasher>::new().hash_one(row);
        let mut keys = Vec::with_capacity(report.objects.len() + report.releases.len());
        let mut members = HashMap::<&ObjectRef, Vec<&ObjectReport>>::new();
        for (index, object) in report.objects.iter().enumerate() {
            keys.push(Self { source: Source::Object(index), hash: hash(&Row::of_object(object, healths)) });
            if let Declarer::Object(deployer) = &object.declared_by {
                members.entry(deployer).or_default().push(object);
            }
        }
        let of_release = |row: Row| Self { hash: hash(&row), source: Source::Release(row.into()) };
        for release in &report.releases {
            let row =
                Row::of_release(release, &members.remove(&release.release).unwrap_or_default(), healths);
            // A release whose record is unreadable is itself one of the objects, and its members are not known.
            match report.objects.binary_search_by(|object| object.object.cmp(&release.release)) {
                Ok(at) => {
                    let health = row.health.filter(|_| !release.healthy);
                    keys[at] = of_release(Row {
                        release: row.release,
                        health,
                        ..Row::of_object(&report.objects[at], healths)
                    });
                }
                Err(_) => keys.push(of_release(row)),
            }
        }
        keys.sort_by(|a, b| a.object(report).cmp(b.object(report)));
        keys
    }

    fn object<'r>(&'r self, report: &'r DriftReport) -> &'r ObjectRef {
        match &self.source {
            Source::Object(index) => &report.objects[*index].object,
            Source::Release(row) => &row.object,
        }
    }

    fn row<'r>(&'r self, LatestReport { report, healths, .. }: &LatestReport) -> Cow<'r, Row> {
        match &self.source {
            Source::Object(index) => Cow::Owned(Row::of_object(&report.objects[*index], healths)),
            Source::Release(row) => Cow::Borrowed(row),
        }
    }
}

/// All rows of a report, as a JSON list.
pub(crate) struct Rows<'r>(pub &'r LatestReport);

impl Serialize for Rows<'_> {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_seq(self.0.row_keys().iter().map(|key| key.row(self.0)))
    }
}

/// The names under which kubectl knows a kind, so that the page's search can understand `deploy/web`.
#[derive(PartialEq, Serialize)]
pub(crate) struct KindNames {
    group: String,
    kind: String,
    names: Vec<String>,
}

impl KindNames {
    pub fn of<'o>(objects: impl Iterator<Item = &'o ObjectRef>, discovery: &Discovery) -> Arc<[Self]> {
        let kinds: BTreeSet<_> = objects.map(|object| (&object.group, &object.kind)).collect();
        let resources = kinds
            .into_iter()
            .filter_map(|(group, kind)| discovery.preferred(&GroupKind::new(group, kind)).present());
        let named = resources.map(|resource| Self {
            group: resource.api.group.clone(),
            kind: resource.kind.clone(),
            names: [&resource.plural].into_iter().chain(&resource.short_names).cloned().collect(),
        });
        named.collect()
    }
}

/// The rows that are new or differ, and the objects whose rows are gone.
pub(crate) fn difference<'r>(
    old: &'r LatestReport,
    new: &'r LatestReport,
) -> (Vec<Cow<'r, Row>>, Vec<&'r ObjectRef>) {
    let (mut changed, mut removed) = (Vec::new(), Vec::new());
    let mut before = old.row_keys().iter().map(|key| (key.object(&old.report), key.hash)).peekable();
    for key in new.row_keys() {
        let object = key.object(&new.report);
        while let Some((gone, _)) = before.next_if(|(old, _)| *old < object) {
            removed.push(gone);
        }
        if before.next_if(|(old, _)| *old == object) != Some((object, key.hash)) {
            changed.push(key.row(new));
        }
    }
    removed.extend(before.map(|(gone, _)| gone));
    (changed, removed)
}
