//! Argo CD, whose deployments are Applications.

mod ignore_differences;

use std::sync::Arc;

use serde_json::Value;

pub(super) use self::ignore_differences::{is_settings, rules_of_settings};
use super::inventory::items;
use super::{
    Applying, Claim, Deployer, Dropped, Facts, Ignored, Inventory, Mark, Method, OwnMark, TakesOver, helm,
};
use crate::ObjectRef;
use crate::metadata::Metadata;
use crate::ownership::Object;

pub(crate) const APPLICATION: (&str, &str) = ("argoproj.io", "Application");

const HOOK: &str = "argocd.argoproj.io/hook";
/// Argo CD adds this to a hook as it applies it, and removes it once the hook has run.
pub(crate) const HOOK_FINALIZER: &str = "argocd.argoproj.io/hook-finalizer";
const INSTANCE_LABEL: &str = "argocd.argoproj.io/instance";
const SYNC_OPTIONS: &str = "argocd.argoproj.io/sync-options";
const TRACKING_ID: &str = "argocd.argoproj.io/tracking-id";
/// Before version 3, Argo CD tracked objects by this label. Most charts set it too, so alone it is no claim.
const COMMON_INSTANCE_LABEL: &str = "app.kubernetes.io/instance";
/// Argo CD truncates an Application's name to this length to fit it into a label.
const LABEL_LENGTH: usize = 63;

pub(super) struct ArgoCd;

impl Deployer for ArgoCd {
    fn facts(&self) -> &'static Facts {
        &Facts {
            kind: Some(APPLICATION),
            has_inventory: true,
            labels: &[INSTANCE_LABEL],
            annotations: &[
                "argocd.argoproj.io/application-set-refresh",
                "argocd.argoproj.io/deletion-approved",
                "argocd.argoproj.io/hydrate",
                "argocd.argoproj.io/installation-id",
                "argocd.argoproj.io/refresh",
                "notified.notifications.argoproj.io",
                TRACKING_ID,
            ],
            naming_keys: &[INSTANCE_LABEL, TRACKING_ID],
            non_secret_annotations: &[HOOK, TRACKING_ID],
            hook_annotation: Some(HOOK),
            overwritten_label: Some(COMMON_INSTANCE_LABEL),
            marks: &[Mark { key: HOOK, value: "Skip", is_created: false }],
            request_field: Some("operation"),
            field_manager: "argocd-controller",
            forces_conflicts: true,
            ..Facts::NONE
        }
    }

    fn is_field_manager(&self, name: &str) -> bool {
        matches!(name, "argocd-application-controller" | "argocd-controller")
    }

    fn claim(&self, object: &ObjectRef, metadata: &Metadata<'_>) -> Option<Claim> {
        let tracked =
            metadata.annotation(TRACKING_ID).and_then(|id| Some(application(tracked_by(&id, object)?)));
        tracked.map(Claim::exact).or_else(|| claim_by_label(INSTANCE_LABEL, metadata))
    }

    fn marks_for(&self, id: &ObjectRef, application: &Value, member: &ObjectRef) -> Vec<OwnMark> {
        let ObjectRef { group, kind, name, .. } = member;
        let namespace =
            member.in_namespace().unwrap_or(text(&application["spec"]["destination"]["namespace"]));
        let instance = instance_name(id, &application["status"]);
        vec![("annotations", TRACKING_ID, format!("{instance}:{group}/{kind}:{namespace}/{name}"))]
    }

    fn inventory(&self, id: &ObjectRef, application: &Value) -> Inventory {
        let status = &application["status"];
        let is_set =
            |destination: &&Value| ["server", "name"].iter().any(|key| !text(&destination[key]).is_empty());
        let destinations =
            [&status["sync"]["comparedTo"]["destination"], &application["spec"]["destination"]];
        let Some(destination) = destinations.into_iter().find(is_set) else { return Inventory::default() };
        // Argo CD omits an empty list, so a missing list means "no resources" only once the Application has
        // been reconciled.
        let resources = items(&status["resources"])
            .filter(|entries| !entries.is_empty() || status["reconciledAt"].is_string());
        let entries = resources.and_then(|entries| entries.iter().map(entry).collect());
        let inventory = entries.map(|entries| Inventory::new(entries, destination["namespace"].as_str()));
        let mut inventory = inventory.unwrap_or_default();

        let resources = resources.unwrap_or_default();
        let those = |is_one: &dyn Fn(&Value) -> bool| {
            resources.iter().filter(|it| is_one(it)).filter_map(entry).collect()
        };
        // Argo CD gives no sync status to what it does not apply, as with `hook: Skip`.
        let has_statuses = resources.iter().any(|it| it["status"].is_string());
        inventory.optional = those(&|it| it["hook"] == true || (has_statuses && it["status"].is_null()));
        inventory.to_prune = those(&|it| it["requiresPruning"] == true && it["hook"] != true);
        (inventory.is_remote, inventory.may_be_here) = (!is_own_cluster(destination), true);
        inventory.ignore_rules =
            ignore_differences::rules_of_application(id, application).into_iter().map(Arc::new).collect();
        inventory.settings = Some(ignore_differences::settings_of(application));
        inventory
    }

    fn on_delete(&self, finalizers: &[String], _: &Value, members: &str) -> Option<String> {
        let cascades = finalizers.iter().any(|it| it.starts_with("resources-finalizer.argocd.argoproj.io"));
        cascades.then(|| format!("Argo CD deletes {members}"))
    }

    fn spares(&self, metadata: &Metadata<'_>) -> bool {
        has_option(metadata, SYNC_OPTIONS, KEEP) || helm::Helm.spares(metadata)
    }

    fn outlives(&self, application: &ObjectRef, spec: &Value, member: &Object) -> bool {
        member.spared_by.includes(application)
            || has_sync_option(spec, KEEP)
            || member.id().is("apiextensions.k8s.io", "CustomResourceDefinition")
            || member.claims.iter().any(|claim| claim.names_rival_of(application))
    }

    fn applying(&self, application: &Value, declared: &Value, _: bool) -> Option<Applying> {
        let is_own = |option: &str| {
            text(&declared["metadata"]["annotations"][SYNC_OPTIONS]).split(',').any(|it| it.trim() == option)
        };
        let has = |option| is_own(option) || has_sync_option(&application["spec"], option);
        let method = match () {
            () if has("Replace=true") => Method::Replace,
            () if has("ServerSideApply=true") && !is_own("ServerSideApply=false") => Method::ServerSide {
                manager: "argocd-controller".to_owned(),
                forces: true,
                takes_over: TakesOver::ClientSideApply,
            },
            () => Method::ClientSide,
        };
        Some(Applying {
            recreates: has("Force=true") && !matches!(method, Method::ServerSide { .. }),
            recreate_with: Some("give it the sync options `Force=true,Replace=true`"),
            ignored: if has("RespectIgnoreDifferences=true") {
                Ignored::Kept
            } else {
                Ignored::WrittenWithOthers
            },
            may_create_namespace: has("CreateNamespace=true"),
            ..Applying::new("Argo CD", method)
        })
    }

    fn on_drop(&self, application: &Value, member: &Metadata<'_>) -> Dropped {
        let has = |option| {
            has_option(member, SYNC_OPTIONS, option) || has_sync_option(&application["spec"], option)
        };
        let automated = &application["spec"]["syncPolicy"]["automated"];
        match () {
            () if has("Prune=false") => Dropped::Kept("it has the sync option `Prune=false`"),
            () if has("Prune=confirm") => Dropped::Deleted(Some("once somebody confirms")),
            // Whoever syncs by hand chooses, and must know what the choice deletes.
            () if !automated.is_object() || automated["enabled"] == false => {
                Dropped::Deleted(Some("by a sync that prunes"))
            }
            () if automated["prune"] == true => Dropped::Deleted(None),
            () => Dropped::Kept("its Application syncs without pruning"),
        }
    }

    fn on_missing(&self, application: &Value, _: &Value) -> String {
        let automated = &application["spec"]["syncPolicy"]["automated"];
        match automated.is_object() && automated["enabled"] != false {
            _ if is_paused(application) => "but is not being reconciled, so it stays deleted",
            false => "but does not sync automatically, so it stays deleted until somebody syncs",
            true if automated["selfHeal"] != true => {
                "but does not self-heal, so it stays deleted until a new commit or a sync by hand"
            }
            true => "and makes it again at its next sync",
        }
        .to_owned()
    }
}

/// The sync option that exempts an object from the deletion of its Application.
const KEEP: &str = "Delete=false";

/// The Application for which Argo CD itself has written to the object. Unlike a claim, a copy of the object lacks this.
pub(crate) fn written_for(claims: &[Claim], metadata: &Metadata<'_>) -> Option<Claim> {
    let claimed = claims.iter().find(|claim| claim.manager.is(APPLICATION.0, APPLICATION.1)).cloned();
    let claim = claimed.or_else(|| claim_by_label(COMMON_INSTANCE_LABEL, metadata))?;
    metadata.writes().iter().any(|write| ArgoCd.is_field_manager(&write.manager)).then_some(claim)
}

/// Whether the object asks not to count against its Application once it has left the source.
pub(crate) fn may_be_extra(metadata: &Metadata<'_>) -> bool {
    has_option(metadata, "argocd.argoproj.io/compare-options", "IgnoreExtraneous")
}

fn has_sync_option(spec: &Value, option: &str) -> bool {
    spec["syncPolicy"]["syncOptions"].as_array().into_iter().flatten().any(|it| it == option)
}

fn has_option(metadata: &Metadata<'_>, annotation: &str, option: &str) -> bool {
    metadata.annotation(annotation).is_some_and(|options| options.split(',').any(|it| it.trim() == option))
}

fn claim_by_label(label: &str, metadata: &Metadata<'_>) -> Option<Claim> {
    let instance = metadata.label(label).filter(|value| !value.is_empty())?;
    Some(Claim { manager: application(&instance), may_be_truncated: instance.len() >= LABEL_LENGTH })
}

pub(crate) fn is_paused(application: &Value) -> bool {
    application["metadata"]["annotations"]["argocd.argoproj.io/skip-reconcile"] == "true"
}

pub(crate) fn is_own_cluster(destination: &Value) -> bool {
    let address = text(&destination["server"]).trim_end_matches('/').trim_end_matches(":443");
    let service = address.trim_end_matches(".cluster.local").trim_end_matches(".svc");
    service == "https://kubernetes.default" || destination["name"] == "in-cluster"
}

/// The identity of an item of `status.resources`.
fn entry(entry: &Value) -> Option<ObjectRef> {
    let [group, kind, namespace, name] = ["group", "kind", "namespace", "name"].map(|key| text(&entry[key]));
    (!name.is_empty() && !kind.is_empty()).then(|| ObjectRef::new(group, kind, namespace, name))
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The Application that a tracking id names. The id is `APP:group/Kind:namespace/name`. `None` if the id
/// describes another object than this one, which means that it was copied.
fn tracked_by<'i>(id: &'i str, object: &ObjectRef) -> Option<&'i str> {
    let (application, rest) = id.split_once(':')?;
    let (kind, place) = rest.split_once(':')?;
    let ((group, kind), (namespace, name)) = (kind.split_once('/')?, place.split_once('/')?);
    let here = object.in_namespace().is_none_or(|own| own == namespace);
    (object.is(group, kind) && here && object.name == name && !application.is_empty()).then_some(application)
}

/// An Application outside Argo CD's own namespace has its namespace in front of its name.
pub fn instance_name(id: &ObjectRef, status: &Value) -> String {
    match text(&status["controllerNamespace"]) {
        own if own.is_empty() || own == id.namespace => id.name.clone(),
        _ => format!("{}_{}", id.namespace, id.name),
    }
}

/// Reads `NAME` or `NAMESPACE_NAME`. A bare name is in Argo CD's own namespace, which is not known here.
fn application(instance: &str) -> ObjectRef {
    let (namespace, name) = instance.split_once('_').unwrap_or(("", instance));
    ObjectRef::new(APPLICATION.0, APPLICATION.1, namespace, name)
}
