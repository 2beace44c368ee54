//! A module that has passed its checks, with its bindings sorted into mutations, validations and reactions.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{Module, Settings, check};
use crate::admission::Route;
use crate::binding::{Action, AdmissionCallback, Events, Filter, Filterable, Reaction, Selector, Task};
use crate::capability::Permission;
use crate::context::Cluster;
use crate::schedule::Scheduled;
use crate::{Capability, Context, Error, Store};

/// One action, with the filters of its binding, its capability and its module.
pub(crate) struct Rule<A> {
    pub selector: Selector,
    pub capability: String,
    /// `CAPABILITY/ALIAS`, or `CAPABILITY/KIND` with no alias.
    pub label: String,
    pub action: A,
}

pub(crate) type AdmissionRule = Rule<Arc<dyn AdmissionCallback>>;

impl<A> Rule<A> {
    fn new(
        capability: &Capability,
        mut selector: Selector,
        ignored: &BTreeSet<String>,
        action: A,
    ) -> Arc<Self> {
        let confined =
            (!capability.namespaces.is_empty()).then(|| capability.namespaces.iter().cloned().collect());
        let ignored = (!ignored.is_empty()).then(|| Filter::Outside(ignored.clone()));
        selector.filters.splice(..0, confined.map(Filter::Within).into_iter().chain(ignored));
        Arc::new(Self {
            label: label(capability, &selector),
            selector,
            capability: capability.name.clone(),
            action,
        })
    }

    pub fn selects(&self, object: &impl Filterable) -> bool {
        let failing = self.selector.failing_filter(object);
        failing.inspect(|reason| tracing::debug!(binding = self.label, %reason, "skipped")).is_none()
    }

    /// A span that adds the binding's label to whatever a callback logs. It has the level `error`, so that no log
    /// level disables it.
    pub fn span(&self) -> tracing::Span {
        tracing::debug!(binding = self.label, "running");
        tracing::error_span!("callback", binding = self.label)
    }
}

pub(super) fn label(capability: &Capability, selector: &Selector) -> String {
    format!("{}/{}", capability.name, selector.alias.as_ref().unwrap_or(&selector.kind.kind))
}

pub(crate) struct Program {
    pub id: String,
    pub settings: Settings,
    pub context: Context,
    mutations: Vec<Arc<AdmissionRule>>,
    validations: Vec<Arc<AdmissionRule>>,
    pub reactions: Vec<Arc<Rule<Reaction>>>,
    pub schedules: Vec<Scheduled>,
    /// Each Store, with the name of its custom resource.
    pub stores: Vec<(String, Store)>,
    pub on_ready: Vec<(String, Arc<dyn Task>)>,
    pub needs: Vec<Permission>,
}

impl Program {
    pub fn new(module: &Module, cluster: Cluster) -> Result<Self, Error> {
        check::module(module)?;
        let mut program = Self {
            id: module.id.clone(),
            settings: module.settings.clone(),
            context: Context::new(&module.id, cluster, module.metrics.clone()),
            mutations: Vec::new(),
            validations: Vec::new(),
            reactions: Vec::new(),
            schedules: Vec::new(),
            stores: Vec::new(),
            on_ready: Vec::new(),
            needs: Vec::new(),
        };
        module.capabilities.iter().for_each(|capability| program.add(capability));
        Ok(program)
    }

    fn add(&mut self, capability: &Capability) {
        for (selector, action) in &capability.bindings {
            self.bind(capability, selector.clone(), action.clone());
        }
        let store_name = format!("{}.{}", self.id, capability.name);
        if !capability.schedules.is_empty() {
            let records = Store::new();
            self.schedules.extend(capability.schedules.iter().map(|(spec, task)| Scheduled {
                label: format!("{}/{}", capability.name, spec.name),
                spec: spec.clone(),
                task: task.clone(),
                records: records.clone(),
            }));
            self.stores.push((format!("{store_name}.schedules"), records));
        }
        self.stores.extend(capability.store.clone().map(|store| (store_name, store)));
        self.on_ready.extend(
            capability.on_ready.iter().map(|task| (format!("{}/on-ready", capability.name), task.clone())),
        );
        self.needs.extend(capability.needs.iter().cloned());
    }

    fn bind(&mut self, capability: &Capability, selector: Selector, action: Action) {
        let Settings { ignored_in_admission, ignored_in_watches, .. } = &self.settings;
        match action {
            Action::Mutate(admit) => {
                self.mutations.push(Rule::new(capability, selector, ignored_in_admission, admit))
            }
            Action::Validate(admit) => {
                self.validations.push(Rule::new(capability, selector, ignored_in_admission, admit))
            }
            Action::React(reaction) => {
                if let Reaction::Finalize(name, _) = &reaction {
                    // Admission must not add a finalizer in a namespace that watches ignore, since nothing would
                    // remove it.
                    let ignored = ignored_in_admission | ignored_in_watches;
                    let selector = Selector { events: Events::WRITES, ..selector.clone() };
                    self.mutations.push(Rule::new(
                        capability,
                        selector,
                        &ignored,
                        crate::binding::add_finalizer(name.clone()),
                    ));
                }
                self.reactions.push(Rule::new(capability, selector, ignored_in_watches, reaction));
            }
        }
    }

    pub fn admission(&self, route: Route) -> &[Arc<AdmissionRule>] {
        match route {
            Route::Mutate => &self.mutations,
            Route::Validate => &self.validations,
        }
    }

    pub fn has_admission(&self) -> bool {
        !self.mutations.is_empty() || !self.validations.is_empty()
    }

    pub fn has_leader(&self) -> bool {
        !self.reactions.is_empty() || !self.schedules.is_empty()
    }
}
