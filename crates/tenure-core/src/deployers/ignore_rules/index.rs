//! Finds the ignore rules that apply to each declared object.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use serde_json::Value;

use super::{IgnoreRule, Match, Place, Target};
use crate::declaration::{DeclaredObject, Declarer};
use crate::deployers::argo_cd;
use crate::ownership::{Kinds, Object};
use crate::{Gap, GroupKind, Lookup, ObjectRef};

/// The ConfigMaps that hold further rules for these managers' members: the `argocd-cm` of each Argo CD.
pub fn rule_sources(managers: &[Object]) -> BTreeSet<&ObjectRef> {
    managers.iter().filter_map(|manager| manager.inventory.as_deref()?.settings.as_ref()).collect()
}

#[derive(Default)]
pub struct IgnoreRules {
    by_member: HashMap<ObjectRef, Vec<Arc<IgnoreRule>>>,
    /// For all that a manager or a Helm release declares, since it may not be in an inventory yet.
    by_deployer: HashMap<ObjectRef, Vec<Arc<IgnoreRule>>>,
    /// Stand-ins for the rules that could not be listed.
    unlisted: Vec<Arc<IgnoreRule>>,
}

impl IgnoreRules {
    /// KEDA's kind, for [`Self::add_scaled_object`].
    pub fn scaled_object_kind() -> GroupKind {
        GroupKind::new("keda.sh", "ScaledObject")
    }

    /// Whether a change of this object can change the rules.
    pub fn depend_on(object: &ObjectRef) -> bool {
        let kind = object.group_kind();
        crate::deployers::inventory_kinds().contains(&kind)
            || kind == Self::scaled_object_kind()
            || argo_cd::is_settings(object)
    }

    /// `settings` has the result of reading each of [`rule_sources`].
    pub fn new(managers: &[Object], settings: &[(&ObjectRef, Lookup<Value>)], kinds: &Kinds) -> Self {
        let shared: HashMap<&ObjectRef, Vec<Arc<IgnoreRule>>> = settings
            .iter()
            .map(|(id, read)| (*id, argo_cd::rules_of_settings(id, read).into_iter().map(Arc::new).collect()))
            .collect();
        let mut index = Self::default();
        for (id, list) in managers.iter().filter_map(|it| Some((it.id(), it.inventory.as_deref()?))) {
            let shared = list.settings.iter().filter_map(|id| shared.get(id)).flatten();
            let rules = Vec::from_iter(list.ignore_rules.iter().chain(shared).cloned());
            if rules.is_empty() {
                continue;
            }
            if !list.is_remote {
                index
                    .by_member
                    .extend(kinds.members_of(list).into_iter().map(|member| (member, rules.clone())));
                index.by_deployer.extend(list.release.clone().map(|release| (release, rules.clone())));
            }
            index.by_deployer.insert(id.clone(), rules);
        }
        index
    }

    /// KEDA scales its target to zero, and that leaves no field manager, exactly as when a person does it.
    pub fn add_scaled_object(&mut self, id: &ObjectRef, scaled_object: &Value) {
        let target = &scaled_object["spec"]["scaleTargetRef"];
        let Some(name) = target["name"].as_str() else { return };
        let group =
            target["apiVersion"].as_str().and_then(|api| api.split_once('/')).map_or("apps", |it| it.0);
        let workload =
            ObjectRef::new(group, target["kind"].as_str().unwrap_or("Deployment"), &id.namespace, name);
        let rule = IgnoreRule {
            places: Vec::from_iter(Place::of_pointer("/spec/replicas")),
            only_unowned: true,
            ..IgnoreRule::new(id.to_string(), Target::default())
        };
        self.by_member.entry(workload).or_default().push(Arc::new(rule));
    }

    /// Records that the objects of a kind that holds rules could not be listed.
    pub fn add_gap(&mut self, gap: &Gap) {
        let mut rule = IgnoreRule::unreadable(&format!("{} objects", gap.kind), &gap.detail);
        if gap.group == Self::scaled_object_kind().group {
            rule.target.group = Match::glob("apps");
        }
        self.unlisted.push(Arc::new(rule));
    }

    /// Gives each declaration its rules. Returns the objects whose rules are not what they were.
    pub fn attach(&self, objects: &mut [DeclaredObject<'_>]) -> HashSet<ObjectRef> {
        let mut changed = HashSet::new();
        for DeclaredObject { object, declaration, .. } in objects {
            let deployer =
                if let Declarer::Object(deployer) = &declaration.by { Some(&**deployer) } else { None };
            let listed = self
                .by_member
                .get(object)
                .into_iter()
                .chain(deployer.and_then(|it| self.by_deployer.get(it)));
            let mut rules = Vec::new();
            for rule in listed.flatten().chain(&self.unlisted) {
                if rule.target.names(object, declaration.api()) && !rules.contains(rule) {
                    rules.push(Arc::clone(rule));
                }
            }
            if rules != declaration.ignore_rules {
                declaration.ignore_rules = rules;
                changed.insert(object.clone());
            }
        }
        changed
    }

    /// The parts of these objects' rules that could not be read, in words.
    pub fn unread(objects: &[DeclaredObject<'_>]) -> Vec<String> {
        let rules = objects.iter().flat_map(|declared| &declared.declaration.ignore_rules);
        Vec::from_iter(BTreeSet::from_iter(rules.flat_map(|rule| &rule.unread)).into_iter().cloned())
    }
}
