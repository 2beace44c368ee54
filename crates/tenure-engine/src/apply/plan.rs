//! What an apply would do, by the same comparison as `diff`.

use std::sync::OnceLock;

use tenure_cluster::{Source, at_once};
use tenure_core::Lookup;
use tenure_core::apply::{self, Action, ApplyReport, Parent, Set, SetName, Standing, Step};
use tenure_core::drift::{self, Classes, Declaration, Evidence, Subject, Verdict};
use tenure_core::ownership::Object;
use tenure_core::report::Coverage;
use tenure_declare::Omission;

use super::rehearsal::{Compared, Rehearsal};
use super::{ApplyOptions, Item, Plan, validate};
use crate::judging::read_all;
use crate::ownership::{inquiry, observe};
use crate::target::observed;
use crate::{Declared, Error, sets};

pub fn plan<'s>(
    source: &'s dyn Source,
    declared: Declared,
    name: &SetName,
    classes: &Classes,
    mut options: ApplyOptions,
) -> Result<Plan<'s>, Error> {
    validate::charts_are_stable(source, &declared)?;
    let (manifests, findings) = declared.manifests(Some(source))?;
    if let Some(gap) = findings.objects.iter().find_map(|release| release.gap.as_ref()) {
        return Err(Error::NotApplied(format!("a chart's release is not known: {}", gap.detail)));
    }
    options.omissions.extend(Omission::in_manifests(&manifests));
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
    subjects.sort_by_cached_key(|it| (apply::wave(&it.object), it.object.clone()));
    let resources =
        subjects.iter().map(|subject| validate::resource(subject, &set)).collect::<Result<Vec<_>, _>>()?;
    let parent = match sets::recorded(source, &set)? {
        Lookup::Present(parent) => parent,
        Lookup::Absent => Parent { extent: set.empty_extent(), ..Parent::default() },
        Lookup::Unavailable(gap) => {
            return Err(Error::NotApplied(format!(
                "the set's parent, {}, is not known: {}",
                set.parent, gap.detail
            )));
        }
    };

    let compared = compare(source, &subjects, &set, classes);
    let rehearsal = Rehearsal::new(source, &set, options.force, &compared)?;
    let jobs: Vec<_> = subjects.iter().zip(&compared).collect();
    let mut steps = at_once(&jobs, |(subject, compared)| rehearsal.run(subject, compared));
    steps.extend(hooks.into_iter().map(|hook| Step::new(hook.object, Action::Skip)));

    let contested = compared.iter().filter_map(|it| Some((it.contested.as_ref()?, &it.standing)));
    let warnings = apply::two_deployers(&mut inquiry(source, &observe(source)).view, contested);

    let autoscaled = apply::autoscaled(&subjects);
    let item = |((subject, resource), compared): ((Subject<'_>, _), Compared)| {
        let manifest = subject.declaration.manifest;
        let handover = apply::handover(&manifest, &compared.step.fields)
            .filter(|_| autoscaled.contains(&subject.object));
        Item { manifest, resource, standing: compared.standing, handover }
    };
    let items = subjects.into_iter().zip(resources).zip(compared).map(item).collect();
    let report = ApplyReport {
        coverage: Coverage::new([]),
        cluster: observed(source),
        set: set.id_ref(),
        objects: steps,
        warnings,
        status: None,
    };
    let mut plan = Plan { source, set, options, report, items, leftovers: Vec::new(), parent };
    plan.add_leftovers()?;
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
            Verdict::InSync
                if standing.is_member()
                    && !drift::declares_marks(subject.declaration.manifest.json.get()) =>
            {
                Action::Unchanged
            }
            _ => Action::Update,
        };
        let contested =
            read.clone().present().filter(|_| !standing.is_member() || standing.other_writer.is_some());
        let contested =
            contested.and_then(|live| Object::from_json(&subject.object.group_kind(), live.get()).ok());
        let live = read.present().filter(|_| action.writes()).map(ToOwned::to_owned);
        _ = slots[index].set(Compared {
            step: Step { fields, ..Step::new(subject.object.clone(), action) },
            standing,
            live,
            contested,
        });
    });
    let unread = |subject: &Subject<'_>| Compared {
        step: Step::new(subject.object.clone(), Action::Update),
        standing: Standing::default(),
        live: None,
        contested: None,
    };
    slots
        .into_iter()
        .zip(subjects)
        .map(|(slot, subject)| slot.into_inner().unwrap_or_else(|| unread(subject)))
        .collect()
}
