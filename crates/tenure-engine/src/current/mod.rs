//! Answers that are kept current for `serve` and the guard, by judging again only what has changed.

mod health;
mod record_cache;

use std::collections::HashSet;

use tenure_cluster::{ClusterReader, Form};
use tenure_core::declaration::DeclaredObject;
use tenure_core::deployers::apply_set::ApplySet;
use tenure_core::deployers::helm::{self, ReleaseReport};
use tenure_core::deployers::ignore_rules::IgnoreRules;
use tenure_core::drift::{Findings, ObjectDiff, Policy};
use tenure_core::{Gap, ObjectRef};

pub use self::health::Healths;
use self::record_cache::RecordCache;
use crate::baseline::Resolved;
use crate::comparison::Comparison;
use crate::reads::read_as;
use crate::{Baseline, Declared, DiffOptions, Error};

/// The findings of `scan` or `diff` on a cluster that changes. When a gap opens or closes, or the cluster serves other
/// kinds, make a new one.
pub struct Drift<'r> {
    reader: &'r dyn ClusterReader,
    resolver: Resolver<'r>,
    comparison: Comparison<'r>,
}

/// A [`Baseline`] that can be resolved again and again.
enum Resolver<'r> {
    Records(Box<RecordCache<'r>>),
    Sources(&'r Declared),
}

impl<'r> Resolver<'r> {
    fn resolve(&mut self, reader: &'r dyn ClusterReader) -> Result<Resolved<'r>, Error> {
        match self {
            Self::Records(records) => Ok(records.resolve()),
            Self::Sources(declared) => Declared::clone(declared).resolve(reader),
        }
    }

    /// Whether what is declared may have changed with these objects.
    fn update(&mut self, changed: &HashSet<ObjectRef>) -> bool {
        match self {
            Self::Records(records) => records.update(changed),
            Self::Sources(declared) => declared.has_releases() && changed.iter().any(helm::is_record),
        }
    }
}

impl<'r> Drift<'r> {
    pub fn new(
        reader: &'r dyn ClusterReader,
        baseline: &'r Baseline,
        policy: &'r Policy,
    ) -> Result<Self, Error> {
        let (mut resolver, options) = match baseline {
            Baseline::Records { all_namespaces } => {
                let records = RecordCache::new(reader, *all_namespaces, &policy.classes);
                (Resolver::Records(Box::new(records)), DiffOptions::default())
            }
            Baseline::Sources(declared, options) => (Resolver::Sources(declared), options.clone()),
        };
        let mut comparison = Comparison::run(reader, resolver.resolve(reader)?, options, policy, &|_, _| {})?;
        // The guard needs the rules before anything has drifted.
        comparison.read_ignore_rules();
        Ok(Self { reader, resolver, comparison })
    }

    /// Returns the declared objects that were judged again or dropped, or `None` if the findings are as they were.
    pub fn update(&mut self, changed: &HashSet<ObjectRef>) -> Result<Option<HashSet<ObjectRef>>, Error> {
        let checkouts = self.comparison.resolved.checkouts.as_ref();
        let is_redeclared = self.resolver.update(changed)
            || checkouts.is_some_and(|it| changed.iter().any(|object| it.depends_on(object)));
        let mut stale = HashSet::new();
        if is_redeclared {
            stale = self.comparison.replace(self.resolver.resolve(self.reader)?);
        } else if changed.iter().any(IgnoreRules::depend_on) {
            stale = self.comparison.read_ignore_rules();
        }
        stale.extend(self.declared().iter().map(|it| &it.object).filter(|it| changed.contains(it)).cloned());
        if !stale.is_empty() {
            self.comparison.judge_again(&stale);
        }
        let has_new_extras = is_redeclared
            || changed.iter().any(|object| !stale.contains(object) && self.bears_on_extras(object));
        if has_new_extras {
            self.comparison.find_extras()?;
        }
        Ok((has_new_extras || !stale.is_empty()).then_some(stale))
    }

    pub fn findings(&self) -> Findings {
        self.comparison.findings()
    }

    /// The gaps from resolving the baseline, such as a kind that could not be listed. A gap about one object is in that
    /// object's verdict instead.
    pub fn gaps(&self) -> &[Gap] {
        &self.comparison.resolved.findings.gaps
    }

    pub fn releases(&self) -> &[ReleaseReport] {
        &self.comparison.resolved.findings.releases
    }

    /// The ApplySet that the sources declare, unless they declare only a part of it.
    pub fn set(&self) -> Option<ApplySet> {
        self.comparison.whole_set()
    }

    /// The verdict on each declared object, before the policy labels it.
    pub fn judged(&self) -> &[ObjectDiff] {
        &self.comparison.judged
    }

    /// The verdicts that needed no read of an object, such as on a Helm release whose record is unreadable.
    pub fn unjudged(&self) -> &[ObjectDiff] {
        &self.comparison.resolved.findings.objects
    }

    /// Both [`Self::judged`] and [`Self::unjudged`].
    pub fn verdicts(&self) -> impl Iterator<Item = &ObjectDiff> {
        self.judged().iter().chain(self.unjudged())
    }

    /// The objects that people made, and that nothing declares.
    pub fn unmanaged(&self) -> impl Iterator<Item = &ObjectRef> {
        self.comparison.resolved.findings.unmanaged.iter().map(|it| &it.object)
    }

    pub fn declared(&self) -> &[DeclaredObject<'r>] {
        &self.comparison.resolved.objects
    }

    /// Whether the object is the set's parent, was an extra, or may have become one.
    fn bears_on_extras(&self, object: &ObjectRef) -> bool {
        let Some(set) = self.set() else {
            return false;
        };
        *object == set.parent
            || self.comparison.extras.objects.iter().any(|extra| extra.object == *object)
            || read_as(self.reader, object, Form::Metadata)
                .present()
                .is_some_and(|json| json.get().contains(&set.id))
    }
}
