//! What the questions need of a whole object. Each object is parsed once, and only this is kept.

use std::sync::Arc;

use serde_json::Value;

use super::Inquiry;
use crate::discovery::Discovery;
use crate::health::{self, Health};
use crate::ownership::Object;
use crate::references::{self, Offer, Reference};
use crate::rules::Rules;
use crate::{Gap, GroupKind, Lookup, Namespaces, ObjectRef};

const RELOADERS: [&str; 2] = ["reloader.stakater.com/", "wave.pusher.com/"];

pub(super) struct Profile {
    /// By its own status alone.
    pub health: Health,
    /// Those whose kinds the cluster serves.
    pub references: Vec<Reference>,
    pub offer: Offer,
    pub activity: Activity,
    /// Whether it asks a controller to restart its Pods when their ConfigMaps or Secrets change.
    pub is_reloaded: bool,
    pub creation_timestamp: Value,
    pub resource_version: Value,
}

impl Profile {
    /// With `only_health`, the references of what has started or ended are left out.
    pub fn of(discovery: &Discovery, rules: &Rules, only_health: bool, id: &ObjectRef, body: &Value) -> Self {
        let resource = discovery.preferred(&id.group_kind()).present();
        let health = resource.map_or_else(Health::absent, |it| health::assess(&rules.health, it, id, body));
        let activity = activity(id, body, &health);
        let is_wanted = !only_health || activity.has_needs();
        let mut references = if is_wanted { references::of(&rules.references, id, body) } else { Vec::new() };
        references.retain_mut(|reference| reference.settle(discovery));
        let mut annotations =
            body["metadata"]["annotations"].as_object().into_iter().flat_map(|it| it.keys());
        Self {
            activity,
            health,
            references,
            offer: Offer::of(id, body),
            is_reloaded: annotations.any(|key| RELOADERS.iter().any(|it| key.contains(it))),
            creation_timestamp: body["metadata"]["creationTimestamp"].clone(),
            resource_version: body["metadata"]["resourceVersion"].clone(),
        }
    }
}

/// How much an object still needs what it refers to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Activity {
    Active,
    /// A Pod or Job that runs, and has already read what it needs.
    Started,
    /// A workload that wants no Pods now.
    ScaledToZero,
    /// A Pod or Job that has ended, or an old revision.
    Spent,
}

impl Activity {
    /// Whether a missing target is worth reporting, as a cause or as a remark.
    pub fn has_needs(self) -> bool {
        matches!(self, Self::Active | Self::ScaledToZero)
    }
}

#[derive(Clone)]
pub(super) struct Profiled {
    pub object: Arc<Object>,
    pub profile: Arc<Profile>,
}

impl Profiled {
    pub fn id(&self) -> &ObjectRef {
        self.object.id()
    }

    /// Each of its references, together with the object itself.
    pub fn with_each_reference(&self) -> impl Iterator<Item = (&Self, &Reference)> {
        self.profile.references.iter().map(move |reference| (self, reference))
    }
}

impl Inquiry<'_> {
    /// Reads these objects together, so that [`Self::profile`] has them. They must be ones that the view has shown.
    pub(super) fn load<'o>(&mut self, objects: impl IntoIterator<Item = &'o ObjectRef>) {
        let new = Vec::from_iter(objects.into_iter().filter(|id| !self.profiles.contains_key(*id)));
        let (discovery, rules, only_health) = (self.discovery, self.rules, self.only_health);
        let profiles =
            self.extract(&new, |id, body| Arc::new(Profile::of(discovery, rules, only_health, id, body)));
        self.profiles.extend(new.into_iter().cloned().zip(profiles));
    }

    pub(super) fn profile(&mut self, object: &ObjectRef) -> Lookup<Arc<Profile>> {
        if !self.profiles.contains_key(object) {
            self.load([object]);
        }
        self.profiles.get(object).cloned().unwrap_or(Lookup::Absent)
    }

    pub(super) fn has_references(&self, object: &ObjectRef) -> bool {
        references::has_rules(&self.rules.references, &object.group, &object.kind)
    }

    /// False for the target of a reference whose namespace is not known.
    pub(super) fn is_addressed(&self, target: &ObjectRef) -> bool {
        target.in_namespace().is_some()
            || self.discovery.preferred(&target.group_kind()).present().is_some_and(|it| !it.namespaced)
    }

    /// The objects of some kinds in some places, and the gaps, refusals included.
    pub(super) fn list(
        &mut self,
        kinds: &[GroupKind],
        places: &[Namespaces<'_>],
    ) -> (Vec<Profiled>, Vec<Gap>) {
        self.bodies.expect_lists(kinds, places);
        let (mut objects, mut gaps) = (Vec::new(), Vec::new());
        for (kind, place) in kinds.iter().flat_map(|kind| places.iter().map(move |place| (kind, *place))) {
            let found = self.view.search(Some(kind), place);
            gaps.extend(found.gaps.into_iter().chain(found.refused));
            objects.extend(found.objects);
        }
        objects.sort_by(|a, b| a.id().cmp(b.id()));
        objects.dedup_by(|a, b| a.id() == b.id());
        (self.profiled(objects, &mut gaps), gaps)
    }

    pub(super) fn profiled(&mut self, objects: Vec<Arc<Object>>, gaps: &mut Vec<Gap>) -> Vec<Profiled> {
        self.load(objects.iter().map(|object| object.id()));
        let mut profiled = Vec::new();
        for object in objects {
            match self.profile(object.id()) {
                Lookup::Present(profile) => profiled.push(Profiled { object, profile }),
                Lookup::Unavailable(gap) => gaps.push(gap),
                Lookup::Absent => {}
            }
        }
        profiled
    }
}

fn activity(id: &ObjectRef, body: &Value, health: &Health) -> Activity {
    let status = &body["status"];
    let wants_none =
        body["spec"]["replicas"] == 0 || id.is("apps", "DaemonSet") && status["desiredNumberScheduled"] == 0;
    let is_revision = id.is("apps", "ReplicaSet") && body["metadata"]["ownerReferences"][0].is_object();
    let runs = match (id.group.as_str(), id.kind.as_str()) {
        ("", "Pod") => status["phase"] == "Running" && health.reason != "CreateContainerConfigError",
        ("batch", "Job") => status["active"].as_u64() > Some(0),
        _ => is_revision,
    };
    match () {
        () if health.lifecycle.finished || wants_none && is_revision => Activity::Spent,
        () if wants_none => Activity::ScaledToZero,
        () if runs => Activity::Started,
        () => Activity::Active,
    }
}
