//! The fluent API: a kind, an event, filters, then actions.
//!
//! The type parameters track which methods may be called next, so a binding that could never run does not compile:
//!
//! ```compile_fail,E0277
//! # use tenure_guard::{Capability, k8s_openapi::api::core::v1::Node};
//! Capability::new("a").on::<Node>().created().in_namespace("shop");
//! ```
//! ```compile_fail,E0277
//! # use tenure_guard::{Capability, k8s_openapi::api::core::v1::Pod};
//! Capability::new("a").on::<Pod>().deleted().terminating();
//! ```
//! ```compile_fail,E0277
//! # use tenure_guard::{Capability, k8s_openapi::api::core::v1::Pod};
//! Capability::new("a").on::<Pod>().created().mutate(async |_, _| Ok(())).named("late");
//! ```

mod actions;
mod callbacks;
mod filters;
mod selector;
pub mod state;

use std::marker::PhantomData;

pub(crate) use callbacks::{
    Action, AdmissionCallback, Call, CleanupCallback, Outcome, Reaction, Task, add_finalizer,
};
pub(crate) use selector::{Events, Filter, Filterable, Selector};
use state::{Deletes, Filtering, Writes};

use crate::{Capability, Kind};

/// The first step of a binding: the kind is chosen, and an event must be chosen next.
#[must_use = "choose an event, then an action"]
pub struct On<'c, K, Scope> {
    capability: &'c mut Capability,
    kind: Kind,
    subresource: Option<String>,
    types: PhantomData<fn() -> (K, Scope)>,
}

/// A binding that takes filters, then actions. All filters must hold; on a delete they test the old object.
pub struct Binding<'c, K, Event, Stage> {
    capability: &'c mut Capability,
    selector: Selector,
    types: PhantomData<fn(Event, Stage) -> K>,
}

impl<'c, K, Scope> On<'c, K, Scope> {
    pub(crate) fn new(capability: &'c mut Capability, kind: Kind) -> Self {
        Self { capability, kind, subresource: None, types: PhantomData }
    }

    /// Hands callbacks any serde type instead, such as a struct of just the fields that they use. If a mutation
    /// adds, removes or reorders the items of a list, the items' type should hold their `name`.
    pub fn read_as<T>(self) -> On<'c, T, Scope> {
        On { capability: self.capability, kind: self.kind, subresource: self.subresource, types: PhantomData }
    }

    /// Reviews writes to a subresource instead, whose body is a `T`, as in `subresource::<Scale>("scale")`.
    pub fn subresource<T>(self, name: impl Into<String>) -> On<'c, T, Scope> {
        On { subresource: Some(name.into()), ..self.read_as() }
    }

    /// Matches creates. In a watch, this also matches each object that exists at the start, and an object that begins
    /// to pass the filters.
    #[must_use = "a binding does nothing until it has an action"]
    pub fn created(self) -> Binding<'c, K, Writes, Filtering<Scope>> {
        self.bind(Events { create: true, update: false, delete: false })
    }

    /// Matches every write after the create.
    #[must_use = "a binding does nothing until it has an action"]
    pub fn updated(self) -> Binding<'c, K, Writes, Filtering<Scope>> {
        self.bind(Events { create: false, update: true, delete: false })
    }

    /// Both of [`On::created`] and [`On::updated`].
    #[must_use = "a binding does nothing until it has an action"]
    pub fn created_or_updated(self) -> Binding<'c, K, Writes, Filtering<Scope>> {
        self.bind(Events::WRITES)
    }

    /// Matches deletes. In admission that is the request to delete, and in a watch it is the removal of the object.
    #[must_use = "a binding does nothing until it has an action"]
    pub fn deleted(self) -> Binding<'c, K, Deletes, Filtering<Scope>> {
        self.bind(Events { create: false, update: false, delete: true })
    }

    /// Creates, updates and deletes. A mutation is not called for a delete, which cannot be changed.
    #[must_use = "a binding does nothing until it has an action"]
    pub fn any_event(self) -> Binding<'c, K, Writes, Filtering<Scope>> {
        self.bind(Events { delete: true, ..Events::WRITES })
    }

    fn bind<Event>(self, events: Events) -> Binding<'c, K, Event, Filtering<Scope>> {
        let selector = Selector::new(self.kind, self.subresource, events);
        Binding { capability: self.capability, selector, types: PhantomData }
    }
}
