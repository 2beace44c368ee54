//! `tenure plan`: what deploying would create, update and delete, and what follows from that.
//!
//! The comparison predicts each update (`drift/update/`). A [`Plan`] collects those, and the deletions. `effects` finds
//! what follows for one object, and `questions/aftermath.rs` what follows for the objects around it.

mod effects;
mod report;

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

pub use self::report::{
    Action, Effect, EffectKind, FieldAction, PlanReport, PlannedField, PlannedObject, Summary,
};
use crate::declaration::{DeclaredObject, Declarer};
use crate::deployers::{self, Applying, Dropped, Method, apply_set};
use crate::drift::update::deployer::{choose, claimed_deployment};
use crate::drift::{Deployments, Findings, Label, ObjectDiff, Verdict};
use crate::manifest::Manifest;
use crate::metadata::Metadata;
use crate::questions::{self, Inquiry, Written};
use crate::report::{Coverage, Observed};
use crate::secrets::{SecretNames, Substituted};
use crate::{Gap, GroupKind, ObjectRef};

/// A plan that is being made. Unlike its report, it holds whole objects, with Secret values.
#[derive(Default)]
pub struct Plan {
    objects: BTreeMap<ObjectRef, PlannedObject>,
    pub writes: BTreeMap<ObjectRef, Write>,
    /// The hooks, which run again at each deploy and are no part of the plan.
    hooks: Vec<ObjectRef>,
    /// The hooks and new objects that may make what nothing declares.
    makers: Vec<ObjectRef>,
    pub gaps: Vec<Gap>,
    pub unsearched: Vec<Gap>,
    pub remarks: Vec<String>,
}

/// An object that is created or updated.
pub struct Write {
    pub manifest: Manifest,
    pub before: Option<Box<RawValue>>,
    pub after: Box<RawValue>,
    changes_pod_template: bool,
    applying: Applying,
    substituted: Option<Arc<Substituted>>,
}

impl Write {
    /// The field manager of a server-side apply, with whether it forces. `None` for any other write.
    pub fn server_side(&self) -> Option<(&str, bool)> {
        if let Method::ServerSide { manager, forces, .. } = &self.applying.method {
            Some((manager, *forces))
        } else {
            None
        }
    }

    /// Whether a field that the kind lacks fails the write.
    pub fn is_strict(&self) -> bool {
        self.applying.is_strict
    }

    /// Whether the deployer gets round a refused update by making the object again.
    pub fn recreates(&self) -> bool {
        self.applying.recreates
    }
}

impl Plan {
    /// `findings` must come from comparing `declared` with these `deployments`. Its extra objects are left to
    /// [`Self::add_dropped`].
    pub fn new(declared: &[DeclaredObject<'_>], findings: &Findings, deployments: &dyn Deployments) -> Self {
        let by_id = BTreeMap::from_iter(declared.iter().map(|it| (&it.object, it)));
        let mut plan = Self { gaps: findings.gaps.clone(), ..Self::default() };
        plan.hooks =
            declared.iter().filter(|it| it.declaration.is_hook()).map(|it| it.object.clone()).collect();
        let missing =
            findings.objects.iter().filter(|it| it.verdict == Verdict::Missing).map(|it| &it.object);
        let new =
            missing.chain(&plan.hooks).filter_map(|id| Some((id, by_id.get(id)?.declaration.manifest()?)));
        plan.makers =
            new.filter(|(id, it)| questions::may_make_objects(id, it)).map(|it| it.0.clone()).collect();
        for diff in findings.objects.iter().filter(|diff| diff.verdict != Verdict::Extra) {
            match by_id.get(&diff.object) {
                Some(declared) if declared.declaration.is_hook() => {}
                Some(declared) => plan.add_declared(declared, diff, deployments),
                None if diff.verdict == Verdict::Missing => {
                    plan.remarks.push(format!("{} is not installed.", diff.object))
                }
                None => plan.add(PlannedObject::of(diff, Action::Unobserved)),
            }
        }
        let pending = findings.releases.iter().filter(|release| release.blocks_upgrades());
        plan.remarks.extend(pending.map(|it| {
            format!("{} is {}. Unless Helm is still at work, that blocks the upgrade.", it.release, it.status)
        }));
        plan
    }

    fn add(&mut self, object: PlannedObject) {
        self.objects.insert(object.object.clone(), object);
    }

    fn add_declared(
        &mut self,
        declared: &DeclaredObject<'_>,
        diff: &ObjectDiff,
        deployments: &dyn Deployments,
    ) {
        let (id, declaration) = (&declared.object, &declared.declaration);
        let (Some(manifest), substituted) = (declaration.manifest(), declaration.substituted.clone()) else {
            return;
        };
        let changes_pod_template =
            diff.update.iter().flat_map(|it| &it.fields).any(|it| it.is_in_pod_template);
        let write = |before, after, applying| Write {
            changes_pod_template,
            manifest: manifest.clone(),
            before,
            after,
            applying,
            substituted,
        };
        match (&diff.update, diff.verdict) {
            (Some(update), _) => {
                let planned = effects::of_update(diff, update);
                if planned.action == Action::Update || changes_pod_template {
                    self.writes.insert(
                        id.clone(),
                        write(Some(update.before.clone()), update.after.clone(), update.applying.clone()),
                    );
                }
                self.gaps.extend(update.gap.clone());
                self.add(planned);
            }
            (None, Verdict::Missing) if !declaration.is_not_to_be_applied() => {
                let mut object = manifest.value();
                object["metadata"]["namespace"] = id.namespace.as_str().into();
                let applying = choose(deployments, id, declaration, &object, None).applying;
                let mut planned = PlannedObject {
                    deployer: Some(applying.tool),
                    ..PlannedObject::of(diff, Action::Create)
                };
                planned.already = deployments.base(id).is_some_and(|base| {
                    base.json.get() == manifest.json.get() || declaration.random.is_some()
                });
                if !diff.deleted_by.is_empty() && diff.label != Label::Ignored {
                    planned.add_effect(Effect {
                        by: diff.deleted_by.clone(),
                        ..Effect::new(EffectKind::Overwrites, "", "it undoes a deletion")
                    });
                }
                self.writes.extend(
                    to_raw_value(&object).ok().map(|after| (id.clone(), write(None, after, applying))),
                );
                self.add(planned);
            }
            (None, _) if diff.gap.is_some() && diff.verdict != Verdict::InSync => {
                self.add(PlannedObject::of(diff, Action::Unobserved))
            }
            (None, _) => self.add(PlannedObject::of(diff, Action::Unchanged)),
        }
    }

    pub fn has(&self, object: &ObjectRef) -> bool {
        self.objects.contains_key(object) || self.hooks.contains(object)
    }

    /// Adds a live object that is no longer declared. `listed_by` is the deployment that is known to have deployed it.
    /// `is_by_this_change` says whether the base revision still declares it, if there is one.
    pub fn add_dropped(
        &mut self,
        object: &ObjectRef,
        live: &RawValue,
        listed_by: Option<&ObjectRef>,
        is_by_this_change: Option<bool>,
        deployments: &dyn Deployments,
    ) {
        let metadata = Metadata::of(live.get()).unwrap_or_default();
        let writes = metadata.writes();
        let deployment = listed_by
            .cloned()
            .or_else(|| claimed_deployment(object, &metadata, writes.iter().map(|it| it.manager.as_str())));
        let deployment = deployment
            .or_else(|| apply_set::ApplySet::written_by(writes.iter().map(|it| it.manager.as_str()), object));
        let dropped = deployment.as_ref().and_then(|id| {
            let manager = deployments.manager(id).map(|it| it.1).unwrap_or_default();
            Some(deployers::of(id)?.on_drop(&manager, &metadata))
        });
        let (action, note) = match dropped.unwrap_or(Dropped::Kept("kubectl apply does not prune")) {
            _ if metadata.is_terminating() => return,
            Dropped::Deleted(how) => (Action::Delete, how.map(str::to_owned)),
            Dropped::Kept(why) => {
                (Action::Unchanged, Some(format!("no longer declared, but it stays: {why}")))
            }
        };
        let declared_by = deployment.as_ref().map(Declarer::from);
        let at = deployments.base(object).map(|manifest| manifest.at.clone());
        self.add(PlannedObject {
            note,
            declared_by,
            at,
            already: is_by_this_change == Some(false),
            ..PlannedObject::new(object, action)
        });
    }

    /// Adds a deletion that has been decided elsewhere.
    pub fn add_deletion(&mut self, object: &ObjectRef) {
        self.add(PlannedObject::new(object, Action::Delete));
    }

    pub fn add_unobserved(&mut self, object: &ObjectRef, gap: Gap) {
        self.add(PlannedObject {
            gap: Some(Box::new(gap)),
            ..PlannedObject::new(object, Action::Unobserved)
        });
    }

    /// Says that the server refuses a write, in words that may quote the object.
    pub fn reject(&mut self, object: &ObjectRef, effect: Effect) {
        let effect = self.scrubbed(object, effect);
        if let Some(planned) = self.objects.get_mut(object) {
            planned.add_effect(effect);
            planned.effects.retain(|it| it.effect != EffectKind::Restarts);
        }
    }

    /// A client-side apply keeps the manifest in an annotation, and annotations have a limit.
    pub fn reject_overlong(&mut self) {
        let is_overlong = |write: &Write| {
            write.applying.method == Method::ClientSide && write.manifest.json.get().len() > 256 << 10
        };
        let detail =
            "it is over 256 KiB, which is too much for the last-applied annotation; apply it server-side";
        for id in Vec::from_iter(self.writes.iter().filter(|it| is_overlong(it.1)).map(|it| it.0.clone())) {
            self.reject(&id, Effect::new(EffectKind::Rejected, "", detail));
        }
    }

    pub fn is_rejected(&self, object: &ObjectRef) -> bool {
        self.objects
            .get(object)
            .is_some_and(|it| it.effects.iter().any(|effect| effect.effect == EffectKind::Rejected))
    }

    /// Takes back what was predicted of the changed fields, since the server has accepted the result. `has_seen_manifest`
    /// says that it has accepted the manifest too, so that the faults of that go as well.
    pub fn accept(&mut self, object: &ObjectRef, has_seen_manifest: bool) {
        let stands = |it: &Effect| {
            it.effect != EffectKind::Rejected || it.path.is_empty() || it.line.is_some() && !has_seen_manifest
        };
        self.objects.get_mut(object).into_iter().for_each(|it| it.effects.retain(stands));
    }

    fn scrubbed(&self, object: &ObjectRef, mut effect: Effect) -> Effect {
        if let Some(substituted) = self.writes.get(object).and_then(|write| write.substituted.as_ref()) {
            [&mut effect.path, &mut effect.detail].into_iter().for_each(|text| substituted.scrub(text));
        }
        effect
    }

    /// Whether the plan makes a Kustomization, HelmRelease or Application, which may bring kinds and namespaces unseen.
    pub fn creates_a_manager(&self) -> bool {
        let is_manager = |kind: &GroupKind| deployers::inventory_kinds().contains(kind);
        self.writes.iter().any(|(id, write)| write.before.is_none() && is_manager(&id.group_kind()))
    }

    /// The namespaces in which objects are created, and that the plan does not make, each with those objects.
    pub fn needed_namespaces(&self) -> BTreeMap<ObjectRef, Vec<ObjectRef>> {
        let mut needed = BTreeMap::<_, Vec<_>>::new();
        for (id, _) in self
            .writes
            .iter()
            .filter(|(_, write)| write.before.is_none() && !write.applying.may_create_namespace)
        {
            let namespace = id
                .in_namespace()
                .map(|name| ObjectRef::new("", "Namespace", "", name))
                .filter(|it| !self.has(it));
            namespace.into_iter().for_each(|namespace| needed.entry(namespace).or_default().push(id.clone()));
        }
        needed
    }

    /// Adds what the writes and deletions mean for the objects around them.
    pub fn add_aftermath(&mut self, inquiry: &mut Inquiry<'_>) {
        let written = |(id, write): (&ObjectRef, &Write)| {
            let parse = |json: &RawValue| serde_json::from_str::<Value>(json.get()).unwrap_or_default();
            // A write that is refused will be mended, and then replace the Pods.
            let mut effects = self.objects.get(id).into_iter().flat_map(|it| &it.effects);
            let replaces_pods = write.changes_pod_template
                && effects.any(|it| it.effect == EffectKind::Restarts || it.effect.is_refusal());
            Written::new(
                inquiry,
                id,
                write.before.as_deref().map(parse).as_ref(),
                &write.after,
                replaces_pods,
            )
        };
        let written = Vec::from_iter(self.writes.iter().filter_map(written));
        let deleted = Vec::from_iter(
            self.objects.values().filter(|it| it.action == Action::Delete).map(|it| it.object.clone()),
        );
        let unread = self.objects.values().filter(|it| it.action == Action::Unobserved).map(|it| &it.object);
        let expected: HashSet<&ObjectRef> = self.hooks.iter().chain(unread).collect();
        let aftermath = questions::aftermath(inquiry, &written, &deleted, &expected, &self.makers);

        for (root, object) in aftermath.also_deleted {
            let already = self.objects.get(&root).is_some_and(|it| it.already);
            match self.objects.get_mut(&object) {
                Some(planned) if planned.action == Action::Delete => {}
                Some(planned) => {
                    let (declared_by, at, note) =
                        (planned.declared_by.take(), planned.at.take(), Some(format!("along with {root}")));
                    *planned = PlannedObject {
                        declared_by,
                        at,
                        note,
                        already,
                        ..PlannedObject::new(&object, Action::Delete)
                    };
                }
                None => self
                    .objects
                    .get_mut(&root)
                    .into_iter()
                    .for_each(|it| it.also_deletes.push(object.clone())),
            }
        }
        let kinds = [
            (EffectKind::LosesData, aftermath.losses),
            (EffectKind::Breaks, aftermath.breaks),
            (EffectKind::Stale, aftermath.stale),
        ];
        for (kind, found) in
            kinds.into_iter().flat_map(|(kind, all)| all.into_iter().map(move |it| (kind, it)))
        {
            let already = self.objects.get(&found.cause).is_some_and(|it| it.already);
            let effect = self
                .scrubbed(&found.object, Effect { already, ..Effect::new(kind, &found.path, found.detail) });
            let object = self.objects.entry(found.object.clone());
            object
                .or_insert_with(|| PlannedObject::new(&found.object, Action::Unchanged))
                .effects
                .push(effect);
        }
        self.remarks.extend(aftermath.remarks);
        self.gaps.extend(aftermath.gaps);
        self.unsearched.extend(aftermath.unsearched);
    }

    /// `base` names the base revision, if there is one.
    pub fn into_report(self, cluster: Observed, base: Option<String>, names: &SecretNames) -> PlanReport {
        let Self { objects, hooks, gaps, unsearched, mut remarks, .. } = self;
        let mut objects = Vec::from_iter(objects.into_values());
        objects.iter_mut().for_each(|object| object.effects.sort_by_key(|effect| effect.effect));
        let gaps = objects.iter().filter_map(|object| object.gap.as_deref().cloned()).chain(gaps);
        remarks.dedup();
        let summary = Summary::of(&objects, hooks.len());
        let mut report = PlanReport {
            coverage: Coverage::new(gaps),
            cluster,
            base,
            summary,
            remarks,
            unsearched,
            objects,
        };
        if !names.is_empty() {
            report.mask_names(names);
        }
        report
    }
}
