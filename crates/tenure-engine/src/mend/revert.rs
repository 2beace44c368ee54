//! Plans a revert with reads alone, and carries it out.
//!
//! An object takes two writes: one for its values, and one that hands their ownership back. If the run ends between them,
//! the next run finds a person's leftover ownership, and makes the second.

use std::collections::{BTreeSet, HashMap};

use serde_json::value::RawValue;
use tenure_cluster::{ClusterReader, ClusterWriter, Form, Write, at_once};
use tenure_core::apply::{self, Rejection};
use tenure_core::discovery::Resource;
use tenure_core::drift::ObjectDiff;
use tenure_core::drift::mend::{
    MendReport, MendedField, MendedObject, Progress, REVERT_MANAGER, Reversion, Subject, Undo,
};
use tenure_core::{GroupKind, Lookup, Namespaces, ObjectRef};

use super::{Choice, Found};
use crate::reads::Search;

/// A controller's write of the status also changes the resource version, and often comes right after a change.
const MOST_ATTEMPTS: usize = 8;
const CHANGED: &str = "it has changed since the plan was made, so nothing was written";

pub struct Revert<'f> {
    found: &'f Found<'f>,
    choice: &'f Choice,
    steps: Vec<Step<'f>>,
}

struct Step<'f> {
    diff: &'f ObjectDiff,
    mended: MendedObject,
    values: Option<Reversion>,
    /// The object to create.
    missing: Option<String>,
}

impl Found<'_> {
    pub fn plan_revert<'f>(&'f self, choice: &'f Choice, may_create: bool) -> Revert<'f> {
        let diffs = Vec::from_iter(&choice.diffs);
        let mut steps =
            Vec::from_iter(at_once(&diffs, |diff| self.step(diff, choice, may_create)).into_iter().flatten());
        steps.retain(|step| !step.mended.fields.is_empty());
        warn_of_autoscalers(self.reader, &mut steps);
        Revert { found: self, choice, steps }
    }

    fn step<'f>(&self, diff: &'f ObjectDiff, choice: &Choice, may_create: bool) -> Option<Step<'f>> {
        if diff.differs_whole() {
            let (field, missing) = diff.recreation(self.declared(&diff.object), may_create, &self.deployers);
            let mended = MendedObject::new(&diff.object, vec![field]);
            return diff.has_drift().then_some(Step { diff, mended, values: None, missing });
        }
        let live = diff.live.as_deref()?;
        self.with_subject(diff, |subject| {
            let values = subject.revert(live);
            let mut mended = MendedObject {
                rollout: values.rollout.clone(),
                ..MendedObject::new(&diff.object, values.fields.clone())
            };
            let held = subject
                .hand_back(live, choice.path.as_ref(), &self.deployers)
                .map(|it| it.paths)
                .unwrap_or_default();
            mended.fields.extend(held.into_iter().map(|path| MendedField {
                path,
                ownership_only: true,
                ..MendedField::planned(None)
            }));
            if let Some(first) =
                mended.fields.iter_mut().find(|it| it.outcome == Progress::Planned && it.warning.is_none())
            {
                first.warning = subject.doubt_of_heir(live, &self.deployers);
            }
            Step { diff, mended, values: Some(values).filter(|it| it.patch.is_some()), missing: None }
        })
    }
}

/// This is only advice, so a list that is refused is no gap.
fn warn_of_autoscalers(reader: &dyn ClusterReader, steps: &mut [Step<'_>]) {
    let is_count = |it: &MendedField| {
        it.outcome == Progress::Planned && !it.ownership_only && it.path.is(&["spec", "replicas"])
    };
    let scaled = steps.iter().filter(|step| step.mended.fields.iter().any(is_count));
    let namespaces =
        Vec::from_iter(BTreeSet::from_iter(scaled.map(|step| step.diff.object.namespace.as_str())));
    let kind = GroupKind::new("autoscaling", "HorizontalPodAutoscaler");
    let Some(resource) = reader.discovery().preferred(&kind).present() else { return };
    let found = at_once(&namespaces, |namespace| {
        let search = Search { reader, within: Namespaces::Only(namespace), labels: "", form: Form::Whole };
        search
            .run(&[resource], |_, item| {
                Some((apply::scale_target(&item.json.get().parse().ok()?, namespace)?, item.name))
            })
            .0
    });
    let autoscalers = HashMap::<ObjectRef, _>::from_iter(found.into_iter().flatten());
    for step in steps {
        if let Some((name, field)) =
            autoscalers.get(&step.diff.object).zip(step.mended.fields.iter_mut().find(|it| is_count(it)))
        {
            field.warning = Some(format!("the autoscaler {name} will write it again"));
        }
    }
}

impl Revert<'_> {
    pub fn report(&self) -> MendReport {
        self.found.report(self.choice, self.steps.iter().map(|step| step.mended.clone()).collect())
    }

    /// What the writes will replace, and whether a Secret's values were left out of that.
    pub fn undo(&self, with_secrets: bool) -> (Undo, bool) {
        let replaced = || self.steps.iter().filter_map(|step| Some(step.values.as_ref()?.replaced.clone()));
        let objects = replaced()
            .map(|it| if with_secrets { it } else { it.without_secrets() })
            .filter(|it| !it.is_empty());
        let undo = Undo {
            version: Undo::VERSION,
            time: jiff::Timestamp::now(),
            context: self.found.reader.about().context.clone(),
            objects: objects.collect(),
        };
        (undo, !with_secrets && replaced().any(|it| it.has_secrets()))
    }

    /// Writes in the waves of an apply, so that a Namespace or a ConfigMap is back before what needs it.
    pub fn execute(self, writer: &dyn ClusterWriter) -> MendReport {
        let mut mended = Vec::new();
        for wave in 0..apply::WAVES {
            let due = Vec::from_iter(self.steps.iter().filter(|step| apply::wave(&step.diff.object) == wave));
            mended.extend(at_once(&due, |step| {
                let mut mended = step.mended.clone();
                let is_planned = mended.fields.iter().any(|it| it.outcome == Progress::Planned);
                let written = is_planned.then(|| {
                    self.found.with_subject(step.diff, |it| self.write(writer, it, step, &mut mended))
                });
                mended.end(
                    written.flatten().unwrap_or(Err("its kind has no schema".to_owned())).err().as_deref(),
                );
                mended
            }));
        }
        self.found.report(self.choice, mended)
    }

    fn write(
        &self,
        writer: &dyn ClusterWriter,
        subject: Subject<'_>,
        step: &Step<'_>,
        mended: &mut MendedObject,
    ) -> Result<(), String> {
        let resource =
            subject.declared.resource.as_ref().present().ok_or("the cluster serves no such kind")?;
        let target = Target { writer, resource, object: &step.diff.object, manager: REVERT_MANAGER };
        let explain = |rejection: &Rejection| subject.explain(rejection);
        let mut live = match (&step.missing, &step.values, &step.diff.live) {
            (Some(object), ..) => {
                let write = Write::Create { object, manager: REVERT_MANAGER };
                writer.write(resource, target.object, write).map_err(|it| explain(&it))?
            }
            (_, Some(planned), _) => target.write_values(planned, &explain, &|live| {
                let again = subject.revert(live);
                // A write whose answer was lost has been sent twice.
                let is_done =
                    subject.unreverted(&mut planned.fields.clone(), live).is_empty() && again.patch.is_none();
                (again.is_like(planned) || is_done).then_some(again.patch)
            })?,
            (.., live) => live.as_deref().ok_or(CHANGED)?.to_owned(),
        };
        for field in subject.unreverted(&mut mended.fields, &live) {
            field.end(Some("the server, or a webhook, has kept another value"));
        }
        let not_handed =
            |cause| format!("the value is right, but is not handed back to its deployer: {cause}");
        for _ in 0..MOST_ATTEMPTS {
            let Some(hand_back) = subject.hand_back(&live, self.choice.path.as_ref(), &self.found.deployers)
            else {
                return Ok(());
            };
            match target.edit(&hand_back.patch) {
                Err(rejection) if rejection.code == Some(409) => live = target.read().map_err(not_handed)?,
                written => return written.map(drop).map_err(|it| not_handed(explain(&it))),
            }
        }
        Err(not_handed("it keeps changing".to_owned()))
    }
}

/// One live object to write to.
pub(super) struct Target<'t> {
    pub writer: &'t dyn ClusterWriter,
    pub resource: &'t Resource,
    pub object: &'t ObjectRef,
    pub manager: &'t str,
}

/// Plans a write again for a newer state of its object. It gives `None` if that is not the write that the user saw, and
/// otherwise the patch, if one is still needed.
type Replan<'r> = &'r dyn Fn(&RawValue) -> Option<Option<String>>;

impl Target<'_> {
    fn read(&self) -> Result<Box<RawValue>, String> {
        match self.writer.get(self.resource, &self.object.namespace, &self.object.name, Form::Whole) {
            Lookup::Present(live) => Ok(live),
            Lookup::Absent => Err("it has been deleted".to_owned()),
            Lookup::Unavailable(gap) => Err(gap.detail),
        }
    }

    fn edit(&self, patch: &str) -> Result<Box<RawValue>, Rejection> {
        self.writer.write(
            self.resource,
            self.object,
            Write::Edit { patch, manager: self.manager, dry_run: false },
        )
    }

    /// Returns the object as the server then has it.
    pub fn write_values(
        &self,
        planned: &Reversion,
        explain: &dyn Fn(&Rejection) -> String,
        replan: Replan<'_>,
    ) -> Result<Box<RawValue>, String> {
        let mut patch = planned.patch.clone().ok_or(CHANGED)?;
        for _ in 0..MOST_ATTEMPTS {
            match self.edit(&patch) {
                Err(rejection) if rejection.code == Some(409) => {
                    let live = self.read()?;
                    let Some(again) = replan(&live).ok_or(CHANGED)? else { return Ok(live) };
                    patch = again;
                }
                written => return written.map_err(|it| explain(&it)),
            }
        }
        Err(CHANGED.to_owned())
    }
}
