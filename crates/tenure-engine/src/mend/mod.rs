//! `tenure revert`, `keep` and `fix`: one comparison, a [`Choice`] among its findings, and then a plan for either verb.

mod keep;
mod revert;
mod source;
mod undo;

use std::collections::HashMap;

use tenure_cluster::ClusterReader;
use tenure_core::declaration::DeclaredObject;
use tenure_core::drift::mend::{MendReport, MendedObject, Subject};
use tenure_core::drift::{Findings, ObjectDiff, Policy, SetUse};
use tenure_core::naming::Named;
use tenure_core::pattern::Pattern;
use tenure_core::report::Coverage;
use tenure_core::secrets::SecretNames;
use tenure_core::{Gap, ObjectRef};

pub use self::keep::Kept;
pub use self::revert::Revert;
pub use self::undo::Restore;
use crate::baseline::Resolved;
use crate::comparison::Comparison;
use crate::plan::Deployers;
use crate::{Baseline, DiffOptions, Error, Progress, observed};

/// The findings of one comparison, with what it takes to mend them.
pub struct Found<'r> {
    reader: &'r dyn ClusterReader,
    policy: &'r Policy,
    resolved: Resolved<'r>,
    /// Indices into the declared objects.
    by_id: HashMap<ObjectRef, usize>,
    findings: Findings,
    deployers: Deployers<'r>,
    pub names: SecretNames,
}

/// Some of the findings: those that are still labelled as drift.
#[derive(Default)]
pub struct Choice {
    pub diffs: Vec<ObjectDiff>,
    path: Option<Pattern>,
    gaps: Vec<Gap>,
}

impl Choice {
    pub fn of(diffs: Vec<ObjectDiff>) -> Self {
        Self { diffs, ..Self::default() }
    }

    pub fn coverage(&self) -> Coverage {
        Coverage::new(self.gaps.clone())
    }
}

impl<'r> Found<'r> {
    pub fn new(
        reader: &'r dyn ClusterReader,
        baseline: Baseline,
        policy: &'r Policy,
        progress: Progress<'_>,
    ) -> Result<Self, Error> {
        let (resolved, options) = baseline.resolve(reader, policy)?;
        let mut deployers = Deployers::new(reader, &resolved.objects, resolved.checkouts.as_ref());
        deployers.set = options.apply_set(reader).map(|set| (set, SetUse::Named));
        let options = DiffOptions { keeps_live: true, ..options };
        let (resolved, mut findings) =
            Comparison::run(reader, resolved, options, policy, progress)?.into_parts();
        findings.objects.sort_by(|a, b| a.object.cmp(&b.object));
        let by_id =
            resolved.objects.iter().enumerate().map(|(index, it)| (it.object.clone(), index)).collect();
        let names = resolved.checkouts.as_ref().map(|it| it.secret_names.clone()).unwrap_or_default();
        Ok(Self { reader, policy, resolved, by_id, findings, deployers, names })
    }

    /// Names the field manager that gets the fields of an object which shows no deployer.
    pub fn with_field_manager(mut self, name: Option<String>) -> Self {
        self.deployers.field_manager = name;
        self
    }

    /// The findings of the `named` objects, or of all, at or under `path`. A name is looked for in `namespace`, or in all.
    pub fn choose(
        &self,
        named: &[Named],
        namespace: Option<&str>,
        path: Option<Pattern>,
    ) -> Result<Choice, Error> {
        let all = &self.findings.objects;
        let chosen =
            Named::choose(named, self.reader.discovery(), namespace, all.iter().map(|it| &it.object))?;
        let is_compared = |named: &&Named| {
            let found = Named::choose(
                std::slice::from_ref(named),
                self.reader.discovery(),
                namespace,
                chosen.iter().copied(),
            );
            found.is_ok_and(|it| !it.is_empty())
        };
        let absent = named.iter().find(|it| !is_compared(it));
        if let Some(absent) = absent.filter(|_| self.findings.gaps.is_empty()) {
            return Err(Error::NotCompared(absent.to_string()));
        }
        let diffs = Vec::from_iter(all.iter().filter(|it| named.is_empty() || chosen.contains(&it.object)));
        let general = self.findings.gaps.iter().filter(|_| named.is_empty() || absent.is_some());
        let gaps = diffs.iter().filter_map(|it| it.gap.as_deref()).chain(general).cloned().collect();
        let narrow = |diff: &ObjectDiff| {
            diff.narrowed(|field| {
                path.as_ref().is_none_or(|path| field.is_some_and(|it| path.covers(&it.path)))
            })
        };
        let diffs = diffs.into_iter().filter(|it| it.has_drift() || it.live.is_some()).map(narrow).collect();
        Ok(Choice { diffs, path, gaps })
    }

    fn declared(&self, object: &ObjectRef) -> Option<&DeclaredObject<'r>> {
        self.resolved.objects.get(*self.by_id.get(object)?)
    }

    /// `None` if the object has no declaration or no schema, and so was not compared.
    fn with_subject<T>(&self, diff: &ObjectDiff, ask: impl FnOnce(Subject<'_>) -> T) -> Option<T> {
        self.with_subject_as(self.declared(&diff.object)?, diff, ask)
    }

    fn with_subject_as<T>(
        &self,
        declared: &DeclaredObject<'_>,
        diff: &ObjectDiff,
        ask: impl FnOnce(Subject<'_>) -> T,
    ) -> Option<T> {
        let schemas = self.reader.schemas(declared.declaration.api()).ok()?;
        Some(ask(Subject {
            declared,
            diff,
            root: schemas.kind(&diff.object.kind)?,
            classes: &self.policy.classes,
        }))
    }

    fn report(&self, choice: &Choice, objects: Vec<MendedObject>) -> MendReport {
        MendReport::new(observed(self.reader), choice.coverage(), objects, &self.names)
    }
}
