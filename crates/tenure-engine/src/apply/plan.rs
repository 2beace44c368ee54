//! Works out what an apply would do, using the same comparison as `diff`.

use std::sync::OnceLock;

use parking_lot::Mutex;
use tenure_cluster::{ClusterWriter, at_once};
use tenure_core::Lookup;
use tenure_core::apply::{self, Action, ApplyReport, Step};
use tenure_core::declaration::{self, DeclaredObject};
use tenure_core::deployers::apply_set::{ApplySet, Membership, Parent, SetName};
use tenure_core::drift::{self, Findings, Policy, SetUse, Verdict};
use tenure_core::ownership::Object;
use tenure_core::report::Coverage;
use tenure_declare::Omission;

use super::dry_run::{Compared, DryRun};
use super::{ApplyOptions, Item, Plan, validate};
use crate::judging::Judge;
use crate::ownership::{inquiry, observe};
use crate::plan::Deployers;
use crate::target::observed;
use crate::{Declared, Error, apply_sets};

pub fn plan<'s>(
    cluster: &'s dyn ClusterWriter,
    declared: Declared,
    name: &SetName,
    policy: &Policy,
    mut options: ApplyOptions,
) -> Result<Plan<'s>, Error> {
    options.check()?;
    validate::charts_are_stable(cluster, &declared)?;
    let (manifests, findings) = declared.manifests(Some(cluster))?;
    if let Some(gap) = findings.objects.iter().find_map(|release| release.gap.as_ref()) {
        return Err(Error::NotApplied(format!("a chart's release is not known: {}", gap.detail)));
    }
    options.omissions.extend(Omission::in_manifests(&manifests));
    let set = ApplySet::new(name, &cluster.about().namespace);
    let discovery = apply::with_definitions(cluster.discovery(), &manifests);
    validate::against_schemas(cluster, &manifests)?;
    let objects = declaration::place_all(manifests, &discovery, &cluster.about().namespace)?;
    let (hooks, mut objects): (Vec<_>, Vec<_>) =
        objects.into_iter().partition(|declared| declared.declaration.is_hook());
    if objects.is_empty() {
        return Err(Error::NotApplied("no object is declared, other than hooks".to_owned()));
    }
    objects.sort_by_cached_key(|it| (apply::wave(&it.object), it.object.clone()));
    let resources =
        objects.iter().map(|declared| validate::resource(declared, &set)).collect::<Result<Vec<_>, _>>()?;
    let parent = match apply_sets::read_parent(cluster, &set)? {
        Lookup::Present(parent) => parent,
        Lookup::Absent => Parent { scope: set.empty_scope(), ..Parent::default() },
        Lookup::Unavailable(gap) => {
            return Err(Error::NotApplied(format!(
                "the set's parent, {}, is not known: {}",
                set.parent, gap.detail
            )));
        }
    };

    let mut deployers = Deployers::new(cluster, &[], None);
    deployers.set = Some((set.clone(), SetUse::Applying { forces: options.force }));
    let (compared, mut findings) = compare(
        &Judge { deployments: Some(&deployers), ..Judge::new(cluster, &policy.classes) },
        &objects,
        &set,
    );
    _ = crate::edits::add_users(cluster, &mut findings.objects);
    policy.classify(&mut findings.objects);
    let mut forecast = tenure_core::plan::Plan::new(&objects, &findings, &deployers);
    let dry_run = DryRun::new(cluster, &set, options.force, &compared)?;
    let jobs: Vec<_> = objects.iter().zip(&compared).collect();
    let mut steps = at_once(&jobs, |(declared, compared)| dry_run.run(declared, compared));
    steps.extend(hooks.into_iter().map(|hook| Step::new(hook.object, Action::Skip)));

    let contested = compared.iter().filter_map(|it| Some((it.contested.as_ref()?, &it.membership)));
    let warnings = apply::two_deployers(&mut inquiry(cluster, &observe(cluster)).view, contested);

    let autoscaled = apply::autoscaled(&objects);
    let item = |((declared, resource), compared): ((DeclaredObject<'_>, _), Compared)| {
        let manifest = declared.declaration.into_manifest()?;
        let handover = apply::handover(&manifest, &compared.step.fields)
            .filter(|_| autoscaled.contains(&declared.object));
        Some(Item { manifest, resource, membership: compared.membership, handover })
    };
    let items = objects.into_iter().zip(resources).zip(compared).filter_map(item).collect();
    let report = ApplyReport {
        coverage: Coverage::new([]),
        cluster: observed(cluster),
        set: set.id_ref(),
        objects: steps,
        warnings,
        affected: Vec::new(),
        status: None,
    };
    let mut plan = Plan { cluster, set, options, report, items, candidates: Vec::new(), parent };
    plan.add_prune_candidates()?;
    let pruned = plan.report.objects.iter().filter(|step| step.action == Action::Prune);
    pruned.for_each(|step| forecast.add_deletion(&step.object));
    crate::plan::add_aftermath(&mut forecast, cluster, policy);
    plan.report.add_forecast(forecast.into_report(observed(cluster), None, &Default::default()));
    Ok(plan)
}

fn compare(judge: &Judge<'_>, objects: &[DeclaredObject<'_>], set: &ApplySet) -> (Vec<Compared>, Findings) {
    let diffs = Mutex::new(Vec::new());
    let slots: Vec<OnceLock<Compared>> = objects.iter().map(|_| OnceLock::new()).collect();
    judge.each(objects, &|index, read, diff| {
        let declared = &objects[index];
        let membership = read.clone().present().map(|live| Membership::of(live, set)).unwrap_or_default();
        let (verdict, fields) = diff
            .as_ref()
            .map_or((Verdict::Missing, Vec::new()), |it| (it.verdict, it.differences().cloned().collect()));
        let action = match verdict {
            Verdict::Missing => Action::Create,
            Verdict::InSync
                if membership.is_member()
                    && !declared
                        .declaration
                        .manifest()
                        .is_some_and(|it| drift::declares_marks(it.json.get())) =>
            {
                Action::Unchanged
            }
            _ => Action::Update,
        };
        let contested =
            read.clone().present().filter(|_| !membership.is_member() || membership.other_writer.is_some());
        let contested =
            contested.and_then(|live| Object::from_json(&declared.object.group_kind(), live.get()).ok());
        let live = read.present().filter(|_| action.writes()).map(ToOwned::to_owned);
        diffs.lock().extend(diff);
        _ = slots[index].set(Compared {
            step: Step { fields, ..Step::new(declared.object.clone(), action) },
            membership,
            live,
            contested,
        });
    });
    let unobserved = |declared: &DeclaredObject<'_>| Compared {
        step: Step::new(declared.object.clone(), Action::Update),
        membership: Membership::default(),
        live: None,
        contested: None,
    };
    let compared = slots
        .into_iter()
        .zip(objects)
        .map(|(slot, declared)| slot.into_inner().unwrap_or_else(|| unobserved(declared)));
    (compared.collect(), Findings { objects: diffs.into_inner(), ..Findings::default() })
}
