//! Puts a finalizer on, and takes it off once cleanup has succeeded.

use std::sync::Arc;

use kube::api::{DynamicObject, Patch, PatchParams};
use kube::{Api, Client};
use serde_json::json;

use super::object::WatchedObject;
use crate::binding::{CleanupCallback, Reaction};
use crate::error::{describe_call, status_code};
use crate::module::Rule;
use crate::{Cleanup, Context, Failure};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Work {
    /// Add the finalizer. Admission adds it too, but misses objects that were created before the module was installed
    /// or while it was down.
    Add,
    CleanUp,
}

pub(super) fn work(rule: &Rule<Reaction>, finalizer: &str, object: &WatchedObject) -> Option<Work> {
    match (object.head.is_terminating(), object.head.has_finalizer(finalizer)) {
        (true, true) => Some(Work::CleanUp),
        (false, false) if rule.selects(object) => Some(Work::Add),
        _ => None,
    }
}

pub(super) async fn reconcile(
    rule: &Rule<Reaction>,
    finalizer: &str,
    cleanup: &dyn CleanupCallback,
    watched: &WatchedObject,
    client: &Client,
    context: &Context,
) -> Result<Cleanup, Failure> {
    let namespace = Some(watched.head.namespace.as_str()).filter(|namespace| !namespace.is_empty());
    let api = super::plan::api(client, &rule.selector.kind, namespace);
    let mut is_clean = false;
    // The object is fetched, since the watch may not show the previous call's write yet, and cleanup must not run
    // twice.
    while let Some(object) = fetch(&api, rule, watched).await? {
        let mut finalizers = object.head.finalizers.clone().unwrap_or_default();
        match work(rule, finalizer, &object) {
            None => break,
            Some(Work::Add) => finalizers.push(finalizer.into()),
            Some(Work::CleanUp) => {
                if !is_clean && cleanup.call(&object, context).await? == Cleanup::NotYet {
                    return Ok(Cleanup::NotYet);
                }
                is_clean = true;
                finalizers.retain(|other| other != finalizer);
            }
        }
        // With `resourceVersion` in it, the patch fails instead of undoing somebody else's change to the finalizers.
        let patch =
            json!({"metadata": {"resourceVersion": object.head.resource_version, "finalizers": finalizers}});
        match api.patch(&object.head.name, &PatchParams::default(), &Patch::Merge(patch)).await {
            Err(error) if matches!(status_code(&error), Some(404 | 409)) => {}
            Err(error) => {
                return Err(format!("cannot write the finalizers: {}", describe_call(&error)).into());
            }
            Ok(_) => break,
        }
    }
    Ok(Cleanup::Done)
}

async fn fetch(
    api: &Api<DynamicObject>,
    rule: &Rule<Reaction>,
    watched: &WatchedObject,
) -> Result<Option<Arc<WatchedObject>>, Failure> {
    let found = api.get_opt(&watched.head.name).await.map_err(|error| describe_call(&error))?;
    Ok(found
        .map(|object| WatchedObject::new(&rule.selector.kind, object))
        .filter(|object| object.head.uid == watched.head.uid))
}
