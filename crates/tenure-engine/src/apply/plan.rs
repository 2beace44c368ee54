//! What an apply would do, by the same comparison as `diff`, and a dry run of each write.

use std::collections::HashSet;
use std::sync::OnceLock;

use serde_json::value::RawValue;
use tenure_cluster::{Source, Write, at_once};
use tenure_core::apply::{self, Action, ApplyReport, Conflict, Set, SetName, Standing, Step, StepState};
use tenure_core::drift::{self, Classes, Declaration, Evidence, Subject, Verdict};
use tenure_core::report::Coverage;
use tenure_core::{Lookup, ObjectRef};

use super::{ApplyOptions, Item, Plan, validate};
use crate::diff::read_all;
use crate::listing::read_one;
use crate::target::observed;
use crate::{Declared, Error, sets};

/// A declared object beside the live one.
struct Compared {
    step: Step,
    standing: Standing,
    /// Kept only if it may need a write.
    live: Option<Box<RawValue>>,
}

pub fn plan<'s>(
    source: &'s dyn Source,
    declared: Declared,
    name: &SetName,
    classes: &Classes,
    options: ApplyOptions,
) -> Result<Plan<'s>, Error> {
    let (manifests, findings) = declared.manifests(Some(source))?;
    if let Some(gap) = findings.objects.iter().find_map(|release| release.gap.as_ref()) {
        return Err(Error::NotApplied(format!("a chart's release is not known: {}", gap.detail)));
    }
    let set = Set::new(name, &source.about().namespace);
    let discovery = apply::with_definitions(source.discovery(), &manifests);
    validate::against_schemas(source, &manifests)?;
    let subjects =
        drift::plan(manifests.into_iter().map(Declaration::from), &discovery, &source.about().namespace)?;
    let (hooks, mut subjects): (Vec<_>, Vec<_>) =
        subjects.into_iter().partition(|subject| subject.declaration.manifest.hook);
    if subjects.is_empty() {
        return Err(Error::NotApplied("no object is declared, hooks apart".to_owned()));
    }
    subjects.sort_by_cached_key(|it| (apply::wave(&it.object.group, &it.object.kind), it.object.clone()));
    let resources =
        subjects.iter().map(|subject| validate::resource(subject, &set)).collect::<Result<Vec<_>, _>>()?;
    let recorded = match sets::recorded(source, &set)? {
        Lookup::Present(extent) => Some(extent),
        Lookup::Absent => None,
        Lookup::Unavailable(gap) => {
            return Err(Error::NotApplied(format!(
                "the set's parent, {}, is not known: {}",
                set.parent, gap.detail
            )));
        }
    };

    let compared = compare(source, &subjects, &set, classes);
    let takes_over: Vec<bool> = compared.iter().map(|it| !it.standing.predecessors.is_empty()).collect();
    let rehearsal = Rehearsal::new(source, &set, options.force, &compared)?;
    let jobs: Vec<_> = subjects.iter().zip(&compared).collect();
    let mut steps = at_once(&jobs, |(subject, compared)| rehearsal.run(subject, compared));
    steps.extend(hooks.into_iter().map(|hook| Step::new(hook.object, Action::Skip)));

    let items = subjects.into_iter().zip(resources).zip(takes_over);
    let items = items
        .map(|((subject, resource), takes_over)| Item {
            manifest: subject.declaration.manifest,
            resource,
            takes_over,
        })
        .collect();
    let report = ApplyReport {
        coverage: Coverage::new([]),
        cluster: observed(source),
        set: set.id_ref(),
        objects: steps,
        status: None,
    };
    let mut plan = Plan { source, set, options, report, items, leftovers: Vec::new(), recorded };
    plan.add_leftovers();
    Ok(plan)
}

fn compare(source: &dyn Source, subjects: &[Subject<'_>], set: &Set, classes: &Classes) -> Vec<Compared> {
    let slots: Vec<OnceLock<Compared>> = subjects.iter().map(|_| OnceLock::new()).collect();
    read_all(source, subjects, &|index, read| {
        let subject = &subjects[index];
        let standing = read.clone().present().map(|live| Standing::of(live, set)).unwrap_or_default();
        let evidence = Evidence { schemas: &|api| source.schemas(api), classes, dry_run: None, owner: None };
        let (verdict, fields) = subject
            .judge(read.clone(), evidence)
            .map_or((Verdict::Missing, Vec::new()), |it| (it.verdict, it.fields));
        let action = match verdict {
            Verdict::Missing => Action::Create,
            Verdict::InSync if standing.is_member() => Action::Unchanged,
            _ => Action::Update,
        };
        let live = read.present().filter(|_| action.writes()).map(ToOwned::to_owned);
        _ = slots[index].set(Compared {
            step: Step { fields, ..Step::new(subject.object.clone(), action) },
            standing,
            live,
        });
    });
    let unread = |subject: &Subject<'_>| Compared {
        step: Step::new(subject.object.clone(), Action::Update),
        standing: Standing::default(),
        live: None,
    };
    slots
        .into_iter()
        .zip(subjects)
        .map(|(slot, subject)| slot.into_inner().unwrap_or_else(|| unread(subject)))
        .collect()
}

struct Rehearsal<'r> {
    source: &'r dyn Source,
    set: &'r Set,
    force: bool,
    /// A dry run cannot see these, so it says nothing of what depends on them.
    new_namespaces: HashSet<&'r str>,
    changing_definitions: HashSet<&'r str>,
}

impl<'r> Rehearsal<'r> {
    /// Fails if something would be made in a namespace that neither exists nor is declared.
    fn new(
        source: &'r dyn Source,
        set: &'r Set,
        force: bool,
        compared: &'r [Compared],
    ) -> Result<Self, Error> {
        let written = || compared.iter().map(|it| &it.step).filter(|step| step.action.writes());
        let named = |kind, actions: &[Action]| -> HashSet<&str> {
            written()
                .filter(|step| step.object.kind == kind && actions.contains(&step.action))
                .map(|step| step.object.name.as_str())
                .collect()
        };
        let new_namespaces = named("Namespace", &[Action::Create]);
        let needed = written()
            .filter(|step| step.action == Action::Create)
            .map(|step| &step.object)
            .chain([&set.parent]);
        let needed: std::collections::BTreeSet<&str> = needed
            .map(|it| it.namespace.as_str())
            .filter(|it| !it.is_empty() && !new_namespaces.contains(it))
            .collect();
        let is_absent = |name: &&str| {
            matches!(read_one(source, &ObjectRef::new("", "Namespace", "", *name)), Lookup::Absent)
                .then(|| (*name).to_owned())
        };
        if let Some(name) = at_once(&Vec::from_iter(needed), is_absent).into_iter().flatten().next() {
            return Err(Error::NotApplied(format!(
                "the namespace {name} does not exist, and is not declared"
            )));
        }
        Ok(Self {
            source,
            set,
            force,
            new_namespaces,
            changing_definitions: named("CustomResourceDefinition", &[Action::Create, Action::Update]),
        })
    }

    fn run(&self, subject: &Subject<'_>, Compared { step, standing, live }: &Compared) -> Step {
        let (step, manifest) = (step.clone(), &subject.declaration.manifest);
        let Some(resource) = subject.resource.as_ref().present().filter(|_| step.action.writes()) else {
            return step;
        };
        if standing.is_in_another_set && !self.force {
            return step.ending(StepState::Blocked, "it belongs to another set");
        }
        if standing.is_terminating {
            return step.ending(StepState::Blocked, "it is being deleted");
        }
        let definition = format!("{}.{}", resource.plural, resource.api.group);
        if self.new_namespaces.contains(step.object.namespace.as_str())
            || self.changing_definitions.contains(definition.as_str())
        {
            return step;
        }
        let object = self.set.outgoing(manifest);
        let send = |force| {
            self.source.write(
                resource,
                &subject.object,
                Write::Apply { object: &object, manager: &self.set.manager, force, dry_run: true },
            )
        };
        let mut result = send(false);
        let mut conflicts: Vec<Conflict> =
            result.as_ref().err().map(|rejection| rejection.conflicts()).unwrap_or_default();
        if !conflicts.is_empty() {
            conflicts.retain(|conflict| !standing.predecessors.contains(&conflict.manager));
            if !conflicts.is_empty() && !self.force {
                return Step { conflicts, ..step }
                    .ending(StepState::Blocked, "other managers own declared fields");
            }
            result = send(true);
        }
        match result {
            // What others added stays through an apply.
            Ok(stored)
                if standing.is_member()
                    && live.as_ref().is_some_and(|live| apply::same_content(live, &stored)) =>
            {
                Step { fields: step.fields, ..Step::new(step.object, Action::Unchanged) }
            }
            Err(rejection) if !rejection.lacks_something() => {
                step.ending(StepState::Blocked, rejection.explain(manifest))
            }
            _ => Step { conflicts, ..step },
        }
    }
}
