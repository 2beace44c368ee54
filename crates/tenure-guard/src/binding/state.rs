//! The states of a [`Binding`](super::Binding). Programs need not name them.

use std::marker::PhantomData;

use kube::core::{DynamicResourceScope, NamespaceResourceScope};

/// The binding's events include a create or an update, after which the object exists.
pub enum Writes {}

/// The event is a delete and nothing else.
pub enum Deletes {}

/// No action has been added yet.
pub struct Filtering<Scope>(PhantomData<Scope>);

/// An action has been added.
pub enum Acting {}

/// The stages that take a filter.
#[diagnostic::on_unimplemented(message = "filters come before the first action of a binding")]
pub trait TakesFilters {}

impl<Scope> TakesFilters for Filtering<Scope> {}

/// The stages that take a namespace filter.
#[diagnostic::on_unimplemented(
    message = "a namespace filter needs a namespaced kind, and comes before the first action",
    note = "to pick out a Namespace, filter by name"
)]
pub trait TakesNamespaces {}

impl TakesNamespaces for Filtering<NamespaceResourceScope> {}
impl TakesNamespaces for Filtering<DynamicResourceScope> {}

/// The events after which the object still exists.
#[diagnostic::on_unimplemented(
    message = "a delete leaves no object to mutate, finalize or find terminating",
    note = "bind to `updated()` or `created_or_updated()` instead"
)]
pub trait LeavesObject {}

impl LeavesObject for Writes {}
