//! Joins what the sources know into one list, in which one change, and one deploy, is one entry.

use std::cmp::Reverse;
use std::collections::HashMap;

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use super::{Deploy, Entry, Scope, Source};
use crate::drift::Actor;
use crate::report::{Coverage, Observed, Outcome, Ranked, Severities, Severity};
use crate::{Gap, ObjectRef};

/// Most sources give whole seconds, and a controller acts a moment after a write.
const SAME_CHANGE: SignedDuration = SignedDuration::from_secs(2);
/// How long after its start, or its end if that is known, a deploy may still write. Helm runs its hooks first.
const DEPLOYING: SignedDuration = SignedDuration::from_secs(120);

/// Its JSON form is a public interface.
#[derive(Clone, Debug, Serialize)]
pub struct HistoryReport {
    #[serde(flatten)]
    pub coverage: Coverage,
    #[serde(flatten)]
    pub cluster: Observed,
    pub covers: Vec<Cover>,
    /// Whether older entries were left out, to keep to the limit.
    pub truncated: bool,
    /// Newest first.
    pub entries: Vec<Entry>,
}

/// A span of time for which a source's record is whole.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Cover {
    pub source: Source,
    pub from: Timestamp,
    pub to: Timestamp,
    /// Of what it is a whole record.
    pub detail: &'static str,
}

impl HistoryReport {
    pub fn outcome(&self) -> Outcome {
        self.coverage.outcome(false)
    }
}

impl Ranked for HistoryReport {
    fn severities(&self) -> Severities {
        let gaps = Severities::default().with("gaps", &self.coverage.gaps, |_| Severity::Wrong);
        gaps.with("covers", &self.covers, |_| Severity::Wrong)
    }
}

#[derive(Default)]
pub struct Timeline {
    pub entries: Vec<Entry>,
    pub deploys: Vec<Deploy>,
    /// The deployments that each object says it belongs to.
    pub deployments: HashMap<ObjectRef, Vec<ObjectRef>>,
    pub covers: Vec<Cover>,
    pub gaps: Vec<Gap>,
}

impl Timeline {
    pub fn add(&mut self, other: Self) {
        self.entries.extend(other.entries);
        self.deploys.extend(other.deploys);
        self.deployments.extend(other.deployments);
        self.covers.extend(other.covers);
        self.gaps.extend(other.gaps);
    }

    /// `may_see` says of which objects the caller may know.
    pub fn into_report(
        mut self,
        cluster: Observed,
        scope: Scope<'_>,
        may_see: &dyn Fn(&ObjectRef) -> bool,
    ) -> HistoryReport {
        let mut entries = joined(std::mem::take(&mut self.entries));
        self.deploys.retain(|deploy| may_see(&deploy.entry.object));
        self.deploys.sort_by_key(|deploy| Reverse(deploy.entry.time));
        entries.retain(|entry| !self.add_to_its_deploy(entry));
        for Deploy { mut entry, .. } in self.deploys {
            entry.objects.retain(|member| may_see(&member.object));
            entry.objects.sort_by(|a, b| a.object.cmp(&b.object));
            if scope.holds(&entry.object)
                || scope.object.is_none() && entry.objects.iter().any(|it| scope.holds(&it.object))
            {
                entries.push(entry);
                continue;
            }
            // In the history of one object, a deploy is told as what it did to that.
            for member in entry.objects.into_iter().filter(|member| scope.holds(&member.object)) {
                let summary = format!("{}, by {} {}", member.summary, entry.object, entry.summary);
                entries.push(Entry {
                    summary,
                    source: entry.source,
                    by: if member.by.is_empty() { entry.by.clone() } else { member.by },
                    ..member
                });
            }
        }
        entries.retain(|entry| may_see(&entry.object) && scope.is_recent(entry.time));
        entries.reverse();
        entries.sort_by_key(|entry| Reverse(entry.time));
        let truncated = entries.len() > scope.limit;
        entries.truncate(scope.limit);

        let start = entries.last().map(|entry| entry.time).filter(|_| truncated).or(scope.since);
        self.covers.retain(|cover| Some(cover.to) >= start);
        self.covers
            .iter_mut()
            .for_each(|cover| cover.from = start.into_iter().fold(cover.from, Timestamp::max));
        self.covers.sort_by_key(|cover| (Reverse(cover.source == Source::Store), cover.source, cover.from));
        HistoryReport { coverage: Coverage::new(self.gaps), cluster, covers: self.covers, truncated, entries }
    }

    /// Returns whether some deploy has made this change.
    fn add_to_its_deploy(&mut self, entry: &Entry) -> bool {
        let is_by_deployer = entry.by.iter().any(|writer| writer.actor == Actor::Deployer);
        if !is_write(entry)
            || entry.since.is_some() && entry.source == Source::Store
            || !is_by_deployer && !entry.by.is_empty()
        {
            return false;
        }
        let claimed = self.deployments.get(&entry.object).map_or(&[][..], Vec::as_slice);
        // Argo CD's marks may leave out its namespace.
        let is_claimed = |id: &ObjectRef| {
            claimed.iter().any(|it| {
                (&it.kind, &it.name) == (&id.kind, &id.name) && (it.namespace.is_empty() || it == id)
            })
        };
        let has_made_it = |deploy: &&mut Deploy| {
            let member = deploy.entry.objects.iter().find(|it| it.object == entry.object);
            let shares_a_field = |member: &Entry| {
                member.fields.is_empty()
                    || entry.fields.is_empty()
                    || member.fields.iter().any(|it| entry.fields.iter().any(|own| own.path == it.path))
            };
            // With no writer on record, only a change in the same moment counts.
            let patience = if is_by_deployer { DEPLOYING } else { SAME_CHANGE };
            entry.time.duration_since(deploy.entry.time) > -SignedDuration::from_secs(1)
                && entry.time.duration_since(deploy.ended.unwrap_or(deploy.entry.time)) <= patience
                && (member.is_some_and(|it| is_by_deployer || shares_a_field(it))
                    || is_by_deployer && is_claimed(&deploy.entry.object))
        };
        let Some(deploy) = self.deploys.iter_mut().find(has_made_it) else { return false };
        match deploy.entry.objects.iter_mut().find(|it| it.object == entry.object) {
            Some(member) => member.learn(entry),
            None => deploy.entry.objects.push(entry.clone()),
        }
        let users = entry.by.iter().filter_map(|writer| writer.user.as_ref());
        deploy
            .entry
            .by
            .iter_mut()
            .zip(users)
            .for_each(|(writer, user)| _ = writer.user.get_or_insert(user.clone()));
        true
    }
}

fn is_write(entry: &Entry) -> bool {
    (Source::Manager..=Source::Store).contains(&entry.source)
}

/// Folds each entry into the nearest one of a better source, if that can be about the same change.
fn joined(mut entries: Vec<Entry>) -> Vec<Entry> {
    entries.sort_by_key(|entry| (Reverse(entry.source), entry.time));
    // For each object, its entries so far, each with the sources that it has learnt from.
    let (mut kept, mut by_object) =
        (Vec::<Entry>::new(), HashMap::<ObjectRef, Vec<(usize, Vec<Source>)>>::new());
    for entry in entries {
        let known = by_object.entry(entry.object.clone()).or_default();
        let distance = |index: usize| {
            let Entry { time, since, source, .. } = kept[index];
            let earliest = since.filter(|_| source == Source::Store).unwrap_or(time).min(time);
            entry.time.clamp(earliest, time).duration_since(entry.time).abs()
        };
        let fits = |(index, sources): &&mut (usize, Vec<Source>)| {
            !sources.contains(&entry.source) && distance(*index) <= SAME_CHANGE && kept[*index].may_be(&entry)
        };
        match known.iter_mut().filter(fits).min_by_key(|it| distance(it.0)).filter(|_| is_write(&entry)) {
            Some((index, sources)) => {
                sources.push(entry.source);
                kept[*index].learn(&entry);
            }
            None => {
                known.extend(is_write(&entry).then(|| (kept.len(), vec![entry.source])));
                kept.push(entry);
            }
        }
    }
    kept
}

impl Entry {
    /// Whether nothing shows that the two are about different changes.
    fn may_be(&self, other: &Self) -> bool {
        let [own, theirs] = [self, other]
            .map(|it| Vec::from_iter(it.by.iter().map(|by| &by.manager).filter(|name| !name.is_empty())));
        let is_under = |one: &str, other: &str| one.starts_with(other) || other.starts_with(one);
        let shares_a_field =
            self.fields.iter().any(|own| other.fields.iter().any(|it| is_under(&own.path, &it.path)));
        let [is_deletion, is_other_deletion] = [self, other].map(|it| it.summary.starts_with("deleted"));
        let [is_first, is_other_first] =
            [self, other].map(|it| it.summary == "created" || it.summary == "revision 1");
        let lacks_fields = self.fields.is_empty() || other.fields.is_empty();
        (own.is_empty() || theirs.is_empty() || own.iter().any(|name| theirs.contains(name)))
            && (shares_a_field
                || lacks_fields
                    && (is_first == is_other_first || other.source == Source::Manager && !is_first))
            && is_deletion == is_other_deletion
            && !(other.source == Source::Rollout && self.summary == "scaled")
    }

    /// Takes from another source's entry for the same change what this one lacks.
    fn learn(&mut self, other: &Self) {
        if self.by.is_empty() {
            self.by.clone_from(&other.by);
        }
        if let Some((writer, user)) = self.by.first_mut().zip(other.by.iter().find_map(|it| it.user.as_ref()))
        {
            writer.user.get_or_insert(user.clone());
        }
        if self.fields.is_empty() && self.summary != "created" {
            self.fields.clone_from(&other.fields);
        }
        for field in self.fields.iter_mut().filter(|_| self.source == Source::Guard) {
            if let Some(with_value) = other.fields.iter().find(|it| it.path == field.path) {
                field.clone_from(with_value);
            }
        }
        if matches!(other.source, Source::Rollout | Source::Guard) || other.summary.contains("revision") {
            let said = ["changed", "created", "edited", "deleted"];
            let rest = said.iter().find_map(|word| other.summary.strip_prefix(word));
            self.summary += &rest.map_or_else(|| format!("; {}", other.summary), str::to_owned);
        }
    }
}
