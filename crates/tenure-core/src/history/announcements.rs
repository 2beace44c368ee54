//! When a finding is announced as opened or closed.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::drift::{DriftReport, ObjectReport, Verdict, Writer};
use crate::pattern::Pattern;
use crate::{Namespaces, ObjectRef};

/// An object, and the path of a drifted field. The path is empty if the object is missing or extra.
pub type Finding = (ObjectRef, String);

/// A `[[notify]]` of `tenure.toml`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Route {
    /// Stands for the URL in the store and the log.
    pub name: String,
    /// Empty for everything, cluster-scoped objects too.
    #[serde(default)]
    pub namespaces: Vec<Pattern>,
    /// The URL, or `env:NAME`.
    pub url: String,
    pub format: Option<MessageFormat>,
    pub secret_env: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum MessageFormat {
    Webhook,
    Slack,
}

impl Route {
    pub fn takes(&self, object: &ObjectRef) -> bool {
        self.namespaces.is_empty()
            || object.in_namespace().is_some_and(|own| self.namespaces.iter().any(|it| it.matches(own)))
    }
}

/// Its JSON form is a public interface. It holds no value of the object.
#[derive(Clone, Debug, Serialize)]
pub struct Announcement {
    pub event: Event,
    #[serde(flatten)]
    pub object: ObjectRef,
    pub path: String,
    /// `None` for an object that is no longer declared.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
    /// When this was first seen.
    pub time: Timestamp,
    pub by: Vec<Writer>,
    /// Whether the object was compared with declared values.
    #[serde(skip)]
    pub has_values: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Event {
    Opened,
    Closed,
}

/// How much a report has seen, which decides whether a finding that it lacks has closed.
pub struct Sight<'s> {
    /// Where it looked for declarations.
    pub within: Namespaces<'s>,
    /// Whether an object is known not to exist.
    pub is_gone: &'s dyn Fn(&ObjectRef) -> bool,
    /// Whether an object is compared with declared values. Without them, a removed field does not show.
    pub has_values: &'s dyn Fn(&ObjectRef) -> bool,
}

pub struct Announcer {
    /// Each with whether it was found with declared values.
    announced: BTreeMap<Finding, bool>,
    /// The findings that are not as they were announced, and since when.
    waiting: BTreeMap<Finding, Timestamp>,
    patience: SignedDuration,
}

impl Announcer {
    pub fn new(announced: impl IntoIterator<Item = (Finding, bool)>, patience: SignedDuration) -> Self {
        Self { announced: announced.into_iter().collect(), waiting: BTreeMap::new(), patience }
    }

    /// What has lasted long enough.
    pub fn take(&mut self, report: &DriftReport, sight: &Sight<'_>, now: Timestamp) -> Vec<Announcement> {
        let of = |object: &ObjectRef| {
            report
                .objects
                .binary_search_by(|it| it.object.cmp(object))
                .ok()
                .and_then(|index| report.objects.get(index))
        };
        let open = BTreeMap::from_iter(report.objects.iter().flat_map(findings));
        // What can no longer be seen is not closed.
        let is_seen = |((object, path), had_values): &(&Finding, &bool)| match of(object) {
            Some(it) => {
                it.gap.is_none()
                    && it.verdict != Verdict::Unobserved
                    && (path.is_empty() || it.verdict != Verdict::Missing)
                    && (path.is_empty() || !**had_values || (sight.has_values)(object))
            }
            None => {
                let may_be_hidden = !sight.within.holds(object)
                    || report.coverage.gaps.iter().any(|gap| gap.namespaces().holds(object));
                !may_be_hidden || !path.is_empty() && (sight.is_gone)(object)
            }
        };
        let opened = open.keys().filter(|it| !self.announced.contains_key(it));
        let closed =
            self.announced.iter().filter(|it| !open.contains_key(it.0)).filter(is_seen).map(|it| it.0);
        self.waiting = opened
            .chain(closed)
            .map(|it| (it.clone(), self.waiting.get(it).copied().unwrap_or(now)))
            .collect();

        // A burst is waited for, but not for ever.
        let waits = || self.waiting.values().map(|since| now.duration_since(*since));
        if waits().any(|wait| wait < self.patience) && waits().all(|wait| wait / 2 < self.patience) {
            return Vec::new();
        }
        let due = self.waiting.extract_if(.., |_, since| now.duration_since(*since) >= self.patience);
        let announce = |(finding, time): (Finding, Timestamp)| {
            let by = open.get(&finding).map(|by| by.to_vec());
            let has_values = (sight.has_values)(&finding.0);
            _ = if by.is_some() {
                self.announced.insert(finding.clone(), has_values)
            } else {
                self.announced.remove(&finding)
            };
            let ((object, path), event) = (finding, if by.is_some() { Event::Opened } else { Event::Closed });
            Announcement {
                event,
                verdict: of(&object).map(|it| it.verdict),
                object,
                path,
                time,
                by: by.unwrap_or_default(),
                has_values,
            }
        };
        due.map(announce).collect()
    }
}

fn findings(report: &ObjectReport) -> impl Iterator<Item = (Finding, &[Writer])> {
    let whole =
        matches!(report.verdict, Verdict::Missing | Verdict::Extra).then(|| (String::new(), &report.by[..]));
    let fields = report.fields.iter().map(|field| (field.path.to_string(), &field.by[..]));
    whole.into_iter().chain(fields).map(|(path, by)| ((report.object.clone(), path), by))
}
