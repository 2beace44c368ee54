//! Wraps users' typed closures in traits that take JSON, so that callbacks for different types fit in one list.

use std::any::Any;
use std::marker::PhantomData;
use std::sync::Arc;

use futures::future::LocalBoxFuture;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::admission::Draft;
use crate::head::{MetadataOnly, decode};
use crate::watch::WatchedObject;
use crate::{Cleanup, Context, Failure, Phase, Request, Review, Verdict};

type Answer<'a, T> = LocalBoxFuture<'a, Result<T, Failure>>;

#[derive(Clone)]
pub(crate) enum Action {
    Mutate(Arc<dyn AdmissionCallback>),
    Validate(Arc<dyn AdmissionCallback>),
    React(Reaction),
}

/// An action that runs after a write has been stored, driven by a watch.
#[derive(Clone)]
pub(crate) enum Reaction {
    Watch(Arc<dyn WatchCallback>),
    Reconcile(Arc<dyn WatchCallback>),
    Finalize(String, Arc<dyn CleanupCallback>),
}

pub(crate) struct Call<'a> {
    pub request: &'a Arc<Request>,
    pub context: &'a Context,
    pub draft: Draft,
    /// The parsed object as the previous callback left it, so that the next callback of the same type need not parse
    /// it again.
    pub parsed: &'a mut Option<Box<dyn Any>>,
}

impl Call<'_> {
    fn take<K: DeserializeOwned + 'static>(&mut self) -> Result<Box<K>, Failure> {
        match self.parsed.take().map(<Box<dyn Any>>::downcast) {
            Some(Ok(object)) => Ok(object),
            _ => self.draft.read(self.request).map(Box::new),
        }
    }
}

pub(crate) struct Outcome {
    pub verdict: Verdict,
    pub draft: Draft,
}

pub(crate) trait AdmissionCallback: Send + Sync {
    fn call<'a>(&'a self, call: Call<'a>) -> Answer<'a, Outcome>;
}

pub(crate) trait WatchCallback: Send + Sync {
    fn call<'a>(&'a self, object: &'a WatchedObject, phase: Phase, context: &'a Context) -> Answer<'a, ()>;
}

pub(crate) trait CleanupCallback: Send + Sync {
    fn call<'a>(&'a self, object: &'a WatchedObject, context: &'a Context) -> Answer<'a, Cleanup>;
}

pub(crate) trait Task: Send + Sync {
    fn run<'a>(&'a self, context: &'a Context) -> Answer<'a, ()>;
}

pub(super) struct Mutating<K, F>(pub F, pub PhantomData<fn() -> K>);
pub(super) struct Validating<K, F>(pub F, pub PhantomData<fn() -> K>);
pub(super) struct Reacting<K, F>(pub F, pub PhantomData<fn() -> K>);
pub(super) struct CleaningUp<K, F>(pub F, pub PhantomData<fn() -> K>);

impl<K, F> AdmissionCallback for Mutating<K, F>
where
    K: DeserializeOwned + Serialize + 'static,
    F: AsyncFn(&mut K, &Review<K>) -> Result<(), Failure> + Send + Sync,
{
    fn call<'a>(&'a self, mut call: Call<'a>) -> Answer<'a, Outcome> {
        Box::pin(async move {
            let mut object = call.take::<K>()?;
            call.draft.begin(&*object, call.request)?;
            let review = Review::new(call.request, call.context);
            self.0(&mut object, &review).await?;
            call.draft.update(&*object)?;
            *call.parsed = Some(object);
            Ok(Outcome { verdict: review.conclude(Verdict::allow()), draft: call.draft })
        })
    }
}

impl<K, F> AdmissionCallback for Validating<K, F>
where
    K: DeserializeOwned + 'static,
    F: AsyncFn(&K, &Review<K>) -> Result<Verdict, Failure> + Send + Sync,
{
    fn call<'a>(&'a self, mut call: Call<'a>) -> Answer<'a, Outcome> {
        Box::pin(async move {
            let object = call.take::<K>()?;
            let review = Review::new(call.request, call.context);
            let verdict = self.0(&object, &review).await?;
            *call.parsed = Some(object);
            Ok(Outcome { verdict: review.conclude(verdict), draft: call.draft })
        })
    }
}

impl<K, F> WatchCallback for Reacting<K, F>
where
    K: DeserializeOwned,
    F: AsyncFn(&K, Phase, &Context) -> Result<(), Failure> + Send + Sync,
{
    fn call<'a>(&'a self, object: &'a WatchedObject, phase: Phase, context: &'a Context) -> Answer<'a, ()> {
        Box::pin(async move { self.0(&decode(&object.json, object.is_secret)?, phase, context).await })
    }
}

impl<K, F> CleanupCallback for CleaningUp<K, F>
where
    K: DeserializeOwned,
    F: AsyncFn(&K, &Context) -> Result<Cleanup, Failure> + Send + Sync,
{
    fn call<'a>(&'a self, object: &'a WatchedObject, context: &'a Context) -> Answer<'a, Cleanup> {
        Box::pin(async move { self.0(&decode(&object.json, object.is_secret)?, context).await })
    }
}

impl<F: AsyncFn(&Context) -> Result<(), Failure> + Send + Sync> Task for F {
    fn run<'a>(&'a self, context: &'a Context) -> Answer<'a, ()> {
        Box::pin(self(context))
    }
}

/// The mutation that puts a finalizer on an object before it is stored.
pub(crate) fn add_finalizer(name: String) -> Arc<dyn AdmissionCallback> {
    let add = async move |MetadataOnly { metadata }: &mut MetadataOnly, _: &Review<MetadataOnly>| {
        if !metadata.is_terminating() && !metadata.has_finalizer(&name) {
            metadata.finalizers.get_or_insert_default().push(name.clone());
        }
        Ok(())
    };
    Arc::new(Mutating(add, PhantomData))
}
