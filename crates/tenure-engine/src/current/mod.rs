//! Answers that are kept current, by judging again only what has changed.

mod health;
mod records;

use std::collections::{HashMap, HashSet};

pub use health::Healths;
use records::Records;
use tenure_cluster::{Form, Source};
use tenure_core::apply::Set;
use tenure_core::drift::{Classes, Findings, ObjectReport, Subject};
use tenure_core::helm::{self, ReleaseReport};
use tenure_core::{Gap, ObjectRef};

use crate::diff::add_extras;
use crate::judging::{Judging, judge_all};
use crate::listing::read_as;
use crate::{Declared, DiffOptions, Error};

/// What the cluster is compared with.
#[derive(Clone)]
pub enum Standard {
    /// Its own records, as for `scan`.
    Records { all_namespaces: bool },
    /// As for `diff`.
    Sources(Declared, DiffOptions),
}

/// The findings of `scan` or `diff` on a source that changes, for as long as its kinds and gaps stay the same.
pub struct Drift<'s> {
    source: &'s dyn Source,
    declaring: Declaring<'s>,
    classes: &'s Classes,
    subjects: Vec<Subject<'s>>,
    judged: Vec<ObjectReport>,
    /// What is known without judging a subject.
    rest: Findings,
    extras: Findings,
}

/// A [`Standard`], with what has been read for it.
enum Declaring<'s> {
    Records(Box<Records>),
    Sources(&'s Declared, &'s DiffOptions),
}

impl<'s> Drift<'s> {
    pub fn new(source: &'s dyn Source, standard: &'s Standard, classes: &'s Classes) -> Result<Self, Error> {
        let declaring = match standard {
            Standard::Records { all_namespaces } => {
                Declaring::Records(Box::new(Records::new(source, *all_namespaces, classes)))
            }
            Standard::Sources(declared, options) => Declaring::Sources(declared, options),
        };
        let (subjects, judged, rest, extras) = Default::default();
        let mut drift = Self { source, declaring, classes, subjects, judged, rest, extras };
        drift.plan()?;
        drift.judged = drift.judge(&drift.subjects);
        drift.find_extras()?;
        Ok(drift)
    }

    /// Returns the declared objects that were judged again or dropped, or `None` if the findings are as they were.
    pub fn update(&mut self, changed: &HashSet<ObjectRef>) -> Result<Option<HashSet<ObjectRef>>, Error> {
        let is_replanned = match &mut self.declaring {
            Declaring::Records(records) => records.update(self.source, changed, self.classes),
            Declaring::Sources(declared, _) => declared.has_releases() && changed.iter().any(helm::is_record),
        };
        let mut stale = if is_replanned { self.plan()? } else { HashSet::new() };
        let is_stale =
            |subject: &&Subject<'_>| changed.contains(&subject.object) || stale.contains(&subject.object);
        let again: Vec<Subject<'s>> = self.subjects.iter().filter(is_stale).cloned().collect();
        stale.extend(again.iter().map(|subject| subject.object.clone()));
        if !stale.is_empty() {
            self.judged.retain(|report| !stale.contains(&report.object));
            self.judged.extend(self.judge(&again));
        }
        let has_new_extras = is_replanned
            || changed.iter().any(|object| !stale.contains(object) && self.bears_on_extras(object));
        if has_new_extras {
            self.find_extras()?;
        }
        Ok((has_new_extras || !stale.is_empty()).then_some(stale))
    }

    pub fn findings(&self) -> Findings {
        let mut findings = self.rest.clone();
        findings.objects.extend(self.judged.iter().chain(&self.extras.objects).cloned());
        findings.gaps.extend(self.extras.gaps.iter().cloned());
        crate::edits::attribute(self.source, &mut findings.objects);
        findings
    }

    /// Those that belong to no one object.
    pub fn gaps(&self) -> &[Gap] {
        &self.rest.gaps
    }

    pub fn releases(&self) -> &[ReleaseReport] {
        &self.rest.releases
    }

    /// The set that the sources make up.
    pub fn set(&self) -> Option<Set> {
        self.options()?.whole_set(self.source)
    }

    /// The verdicts on what is declared, before any policy.
    pub fn judged(&self) -> &[ObjectReport] {
        &self.judged
    }

    pub fn subjects(&self) -> &[Subject<'s>] {
        &self.subjects
    }

    /// Returns the objects whose declaration came, went or changed.
    fn plan(&mut self) -> Result<HashSet<ObjectRef>, Error> {
        let (subjects, rest) = match &mut self.declaring {
            Declaring::Records(records) => records.plan(self.source),
            Declaring::Sources(declared, _) => Declared::clone(declared).plan(self.source)?,
        };
        let before = std::mem::replace(&mut self.subjects, subjects);
        self.rest = rest;
        let mut before: HashMap<&ObjectRef, &Subject<'_>> =
            before.iter().map(|subject| (&subject.object, subject)).collect();
        let is_new =
            |subject: &&Subject<'_>| before.remove(&subject.object).is_none_or(|old| !old.is_like(subject));
        let mut stale: HashSet<ObjectRef> =
            self.subjects.iter().filter(is_new).map(|subject| subject.object.clone()).collect();
        stale.extend(before.into_keys().cloned());
        Ok(stale)
    }

    fn judge(&self, subjects: &[Subject<'_>]) -> Vec<ObjectReport> {
        judge_all(
            self.source,
            subjects,
            &Judging { classes: self.classes, dry_runs: &[], owner: None },
            &|_, _| {},
        )
    }

    fn find_extras(&mut self) -> Result<(), Error> {
        self.extras = Findings::default();
        let set = self.set().filter(|_| self.rest.objects.is_empty());
        set.map_or(Ok(()), |set| add_extras(self.source, &set, &self.subjects, &mut self.extras))
    }

    fn bears_on_extras(&self, object: &ObjectRef) -> bool {
        let Some(set) = self.set() else {
            return false;
        };
        *object == set.parent
            || self.extras.objects.iter().any(|extra| extra.object == *object)
            || read_as(self.source, object, Form::Metadata)
                .present()
                .is_some_and(|json| json.get().contains(&set.id))
    }

    fn options(&self) -> Option<&'s DiffOptions> {
        match self.declaring {
            Declaring::Sources(_, options) => Some(options),
            Declaring::Records(_) => None,
        }
    }
}
