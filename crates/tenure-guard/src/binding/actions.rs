//! The actions of a binding, as users write them.

use std::marker::PhantomData;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::callbacks::{CleaningUp, Mutating, Reacting, Validating};
use super::state::{Acting, LeavesObject};
use super::{Action, Binding, Reaction};
use crate::{Cleanup, Context, Failure, Phase, Review, Verdict};

impl<'c, K: DeserializeOwned + 'static, Event, Stage> Binding<'c, K, Event, Stage> {
    /// Edits the object before it is stored. Mutations run in order, each on the result of the previous one, while
    /// filters always test the original object. Fields that `K` does not know are kept. If a mutation fails, its
    /// edits are discarded.
    pub fn mutate(
        self,
        callback: impl AsyncFn(&mut K, &Review<K>) -> Result<(), Failure> + Send + Sync + 'static,
    ) -> Binding<'c, K, Event, Acting>
    where
        K: Serialize,
        Event: LeavesObject,
    {
        self.act(Action::Mutate(Arc::new(Mutating(callback, PhantomData))))
    }

    /// Allows or denies the request. All validations run, and the request is denied if any of them denies or fails.
    /// On a delete the callback gets the old object.
    pub fn validate(
        self,
        callback: impl AsyncFn(&K, &Review<K>) -> Result<Verdict, Failure> + Send + Sync + 'static,
    ) -> Binding<'c, K, Event, Acting> {
        self.act(Action::Validate(Arc::new(Validating(callback, PhantomData))))
    }

    /// Calls `callback` for every stored change, in order for each object. A failure is retried with backoff.
    pub fn watch(
        self,
        callback: impl AsyncFn(&K, Phase, &Context) -> Result<(), Failure> + Send + Sync + 'static,
    ) -> Binding<'c, K, Event, Acting> {
        self.act(Action::React(Reaction::Watch(Arc::new(Reacting(callback, PhantomData)))))
    }

    /// Calls `callback` with an object's latest state. Unlike in `watch`, changes that are still queued are merged
    /// into one call. A failure is retried with backoff. A terminating object is left to `finalize`, unless the
    /// binding has the `terminating` filter.
    pub fn reconcile(
        self,
        callback: impl AsyncFn(&K, Phase, &Context) -> Result<(), Failure> + Send + Sync + 'static,
    ) -> Binding<'c, K, Event, Acting> {
        self.act(Action::React(Reaction::Reconcile(Arc::new(Reacting(callback, PhantomData)))))
    }

    /// Puts a finalizer such as `example.com/cleanup` on matching objects, and takes it off once `cleanup` has
    /// answered [`Cleanup::Done`]. Cleanup runs for every object that has the finalizer, whatever the filters say by then.
    pub fn finalize(
        self,
        finalizer: impl Into<String>,
        cleanup: impl AsyncFn(&K, &Context) -> Result<Cleanup, Failure> + Send + Sync + 'static,
    ) -> Binding<'c, K, Event, Acting>
    where
        Event: LeavesObject,
    {
        self.act(Action::React(Reaction::Finalize(
            finalizer.into(),
            Arc::new(CleaningUp(cleanup, PhantomData)),
        )))
    }

    fn act(self, action: Action) -> Binding<'c, K, Event, Acting> {
        self.capability.bindings.push((self.selector.clone(), action));
        Binding { capability: self.capability, selector: self.selector, types: PhantomData }
    }
}
