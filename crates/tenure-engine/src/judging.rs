//! Reads declared objects from the cluster and judges each as it arrives, so that no live object has to be kept.

use std::collections::BTreeSet;
use std::thread;

use parking_lot::Mutex;
use serde_json::value::RawValue;
use tenure_cluster::{ClusterReader, ClusterWriter, Want, Write, at_once, gather};
use tenure_core::apply::Rejection;
use tenure_core::declaration::DeclaredObject;
use tenure_core::deployers::apply_set::ApplySet;
use tenure_core::drift::{Classes, Deployments, JudgeInputs, ObjectDiff, Verdict, mend};
use tenure_core::manifest::Manifest;
use tenure_core::{ApiVersion, Gap, Lookup, ObjectRef};

use crate::Progress;
use crate::reads::read_one;

/// A field manager that owns nothing.
pub(crate) const DRY_RUN_MANAGER: &str = "tenure-dry-run";

pub(crate) struct Judge<'j> {
    pub reader: &'j dyn ClusterReader,
    pub classes: &'j Classes,
    /// The server to ask for a dry run of each declaration first.
    pub dry_runs: Option<&'j dyn ClusterWriter>,
    /// Leave out the objects that this set has not marked.
    pub only_of_set: Option<&'j ApplySet>,
    /// Set for a plan.
    pub deployments: Option<&'j dyn Deployments>,
    /// Whether [`Self::all`] keeps the live objects that may need mending.
    pub keeps_live: bool,
}

/// Called with the index of a declared object, the live object, and the result of comparing them. The result is `None`
/// for an object that is allowed to be absent, such as a Helm hook.
type Judged<'j> = &'j (dyn Fn(usize, Lookup<&RawValue>, Option<ObjectDiff>) + Sync);

impl<'j> Judge<'j> {
    pub fn new(reader: &'j dyn ClusterReader, classes: &'j Classes) -> Self {
        Self { reader, classes, dry_runs: None, only_of_set: None, deployments: None, keeps_live: false }
    }

    pub fn all(&self, objects: &[DeclaredObject<'_>], progress: Progress<'_>) -> Vec<ObjectDiff> {
        let mut settled = Vec::with_capacity(objects.len());
        settled.extend(objects.iter().filter_map(DeclaredObject::settled));
        let judged = Mutex::new((settled.len(), settled));
        self.each(objects, &|_, live, mut diff| {
            if let (Some(diff), Some(live)) = (&mut diff, live.present().filter(|_| self.keeps_live))
                && (diff.verdict == Verdict::Drifted || mend::may_hold_leftovers(live, self.classes))
            {
                diff.live = Some(live.to_owned().into());
            }
            let (done, diffs) = &mut *judged.lock();
            diffs.extend(diff);
            *done += 1;
            progress(*done, objects.len());
        });
        judged.into_inner().1
    }

    /// Calls `judged` once, from any thread, for each object that has to be read.
    pub fn each(&self, objects: &[DeclaredObject<'_>], judged: Judged<'_>) {
        let dry_runs = self.dry_runs.map_or_else(Vec::new, |writer| {
            at_once(objects, |it| {
                Some(dry_run(writer, it)?.map_err(|rejection| no_dry_run(&it.object, &rejection)))
            })
        });
        read_all(self.reader, objects, &|index, read| {
            let inputs = JudgeInputs {
                schemas: &|api| self.reader.schemas(api),
                classes: self.classes,
                dry_run: dry_runs.get(index).and_then(Option::as_ref),
                only_of_set: self.only_of_set,
                deployments: self.deployments,
            };
            judged(index, read.clone(), objects[index].judge(read, inputs));
        });
    }
}

pub(crate) fn no_dry_run(object: &ObjectRef, rejection: &Rejection) -> Gap {
    let cause = if rejection.is_about_rights() {
        format!("you may not patch a {} there", object.kind)
    } else {
        rejection.headline()
    };
    Gap::new(
        &object.group_kind(),
        &object.namespace,
        rejection.reason,
        format!("compared without a dry run: {cause}"),
    )
}

fn read_all(
    reader: &dyn ClusterReader,
    objects: &[DeclaredObject<'_>],
    found: &(dyn Fn(usize, Lookup<&RawValue>) + Sync),
) {
    let (mut wants, mut wanted_by) = (Vec::new(), Vec::new());
    for (index, DeclaredObject { object, resource, .. }) in
        objects.iter().enumerate().filter(|(_, it)| !it.is_settled())
    {
        match resource {
            // A resource without verbs comes from a CRD that is declared but not applied yet, so it has no objects.
            Lookup::Present(resource) if !resource.verbs.is_empty() => {
                wants.push(Want { resource, namespace: &object.namespace, name: &object.name });
                wanted_by.push(index);
            }
            Lookup::Present(_) | Lookup::Absent => found(index, Lookup::Absent),
            Lookup::Unavailable(gap) => found(index, Lookup::Unavailable(gap.clone())),
        }
    }
    let apis: BTreeSet<&ApiVersion> = wants.iter().map(|want| &want.resource.api).collect();
    thread::scope(|scope| {
        // Fetch the schemas beside the objects. Waiting until the first comparison asks would add a round trip.
        scope.spawn(|| at_once(&Vec::from_iter(apis), |api| reader.schemas(api).is_ok()));
        gather(reader, &wants, &|want, read| found(wanted_by[want], read));
    });
}

/// Why the server refused a write of `object`, in words that show no Secret value.
pub(crate) fn explain(
    reader: &dyn ClusterReader,
    rejection: &Rejection,
    object: &ObjectRef,
    sent: Option<&Manifest>,
) -> String {
    let live = if rejection.message.is_empty() { Lookup::Absent } else { read_one(reader, object) };
    rejection.explain(&object.kind, sent.map(|manifest| &*manifest.json), live.as_ref().map(|live| &**live))
}

/// What the server would store if the declaration were applied. It is sent under a field manager that owns nothing,
/// so the result keeps every field that is not declared.
pub(crate) fn dry_run(
    writer: &dyn ClusterWriter,
    declared: &DeclaredObject<'_>,
) -> Option<Result<Box<RawValue>, Rejection>> {
    let resource = declared.resource.as_ref().present()?;
    let write = Write::Apply {
        object: &tenure_core::apply::for_dry_run(declared.declaration.manifest()?),
        manager: DRY_RUN_MANAGER,
        force: true,
        dry_run: true,
    };
    Some(writer.write(resource, &declared.object, write))
}
