//! A dry run of each write, so that a conflict or an invalid object stops an apply before it starts.

use std::collections::{BTreeSet, HashSet};

use serde_json::value::RawValue;
use tenure_cluster::{ClusterWriter, Write, at_once};
use tenure_core::apply::{self, Action, Conflict, Rejection, Step, StepState};
use tenure_core::declaration::DeclaredObject;
use tenure_core::deployers::apply_set::{ApplySet, Membership};
use tenure_core::ownership::Object;
use tenure_core::{Lookup, ObjectRef};

use crate::Error;
use crate::judging::explain;
use crate::reads::read_one;

/// The result of comparing one declared object with the live one.
pub(super) struct Compared {
    pub step: Step,
    pub membership: Membership,
    /// The live object. It is kept only if it may need a write.
    pub live: Option<Box<RawValue>>,
    /// The live object's metadata. It is kept only if another deployer may also deploy the object.
    pub contested: Option<Object>,
}

pub(super) struct DryRun<'r> {
    cluster: &'r dyn ClusterWriter,
    set: &'r ApplySet,
    force: bool,
    /// The Namespaces that this apply creates, and the CRDs that it creates or changes. A dry run does not see those
    /// writes, so it cannot fully check the objects that depend on them.
    new_namespaces: HashSet<&'r str>,
    changing_definitions: HashSet<&'r str>,
}

impl<'r> DryRun<'r> {
    /// Fails if something would be made in a namespace that neither exists nor is declared.
    pub(super) fn new(
        cluster: &'r dyn ClusterWriter,
        set: &'r ApplySet,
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
        let needed: BTreeSet<&str> =
            needed.filter_map(ObjectRef::in_namespace).filter(|it| !new_namespaces.contains(it)).collect();
        let is_absent = |name: &&str| {
            matches!(read_one(cluster, &ObjectRef::new("", "Namespace", "", *name)), Lookup::Absent)
                .then(|| (*name).to_owned())
        };
        if let Some(name) = at_once(&Vec::from_iter(needed), is_absent).into_iter().flatten().next() {
            return Err(Error::NotApplied(format!(
                "the namespace {name} does not exist, and is not declared"
            )));
        }
        Ok(Self {
            cluster,
            set,
            force,
            new_namespaces,
            changing_definitions: named("CustomResourceDefinition", &[Action::Create, Action::Update]),
        })
    }

    pub(super) fn run(
        &self,
        declared: &DeclaredObject<'_>,
        Compared { step, membership, live, .. }: &Compared,
    ) -> Step {
        let step = step.clone();
        let Some(manifest) = declared.declaration.manifest() else { return step };
        let Some(resource) = declared.resource.as_ref().present().filter(|_| step.action.writes()) else {
            return step;
        };
        if membership.is_in_another_set && !self.force {
            return step.ending(StepState::Blocked, "it belongs to another set, or to one of this name in another namespace; --force-conflicts takes it");
        }
        if membership.is_terminating {
            return step.ending(StepState::Blocked, "it is being deleted");
        }
        if self.changing_definitions.contains(resource.definition_name().as_str()) {
            return step;
        }
        let object = self.set.outgoing(manifest, membership);
        if self.new_namespaces.contains(step.object.namespace.as_str()) {
            // The object's namespace does not exist yet. A dry run in `default` can at least show whether its fields
            // are valid.
            let stand_in = ObjectRef { namespace: "default".to_owned(), ..step.object.clone() };
            let write =
                Write::Apply { object: &object, manager: &self.set.manager, force: true, dry_run: true };
            let rejection =
                self.cluster.write(resource, &stand_in, write).err().filter(Rejection::is_about_fields);
            return match rejection.filter(|_| matches!(read_one(self.cluster, &stand_in), Lookup::Absent)) {
                Some(rejection) => step.ending(
                    StepState::Blocked,
                    explain(self.cluster, &rejection, &declared.object, Some(manifest)),
                ),
                None => step,
            };
        }
        let send = |force| {
            self.cluster.write(
                resource,
                &declared.object,
                Write::Apply { object: &object, manager: &self.set.manager, force, dry_run: true },
            )
        };
        let mut result = send(false);
        let mut conflicts: Vec<Conflict> =
            result.as_ref().err().map(|rejection| rejection.conflicts()).unwrap_or_default();
        if !conflicts.is_empty() {
            conflicts.retain(|conflict| !membership.predecessors.contains(&conflict.manager));
            if !conflicts.is_empty() && !self.force {
                return Step { conflicts, ..step }
                    .ending(StepState::Blocked, "other managers own declared fields");
            }
            result = send(true);
        }
        match result {
            // The apply would change nothing: the differences are fields that others added, and those stay.
            Ok(stored)
                if membership.is_member()
                    && live.as_ref().is_some_and(|live| apply::same_content(live, &stored)) =>
            {
                Step { fields: step.fields, ..Step::new(step.object, Action::Unchanged) }
            }
            Err(rejection) if !rejection.lacks_something() => step.ending(
                StepState::Blocked,
                explain(self.cluster, &rejection, &declared.object, Some(manifest)),
            ),
            _ => Step { conflicts, ..step },
        }
    }
}
