//! A small operator. A ConfigMap labelled `tenure.example/team` asks for a namespace, which lives as long as it does.

use std::process::ExitCode;
use std::time::Duration;

use tenure_guard::k8s_openapi::api::core::v1::{ConfigMap, Event, Namespace};
use tenure_guard::kube::api::{DeleteParams, Patch, PatchParams};
use tenure_guard::kube::{Api, Resource};
use tenure_guard::prelude::*;
use tenure_guard::util::valid_name;
use tenure_guard::{Context, Failure, Store};

const TEAM: &str = "tenure.example/team";

fn main() -> ExitCode {
    module().main()
}

fn module() -> Module {
    let mut teams = Capability::new("teams").describe("A namespace for each team's request");
    teams.needs(Kind::of::<Namespace>(), ["create", "delete", "patch"]);
    teams.needs(Kind::of::<Event>(), ["create"]);

    let spaces = teams.store();
    let (for_reconcile, for_cleanup) = (spaces.clone(), spaces.clone());
    teams
        .on::<ConfigMap>()
        .created_or_updated()
        .has_label(TEAM)
        .resync_every(Duration::from_secs(300))
        .validate(async |request, _| {
            let is_named = request.label(TEAM).and_then(valid_name).is_some();
            Ok(if is_named {
                Verdict::allow()
            } else {
                Verdict::deny(format!("the label {TEAM} must name a team"))
            })
        })
        .reconcile(async move |request, _, context| provide(request, &for_reconcile, context).await)
        .finalize("tenure.example/team-space", async move |request, context| {
            withdraw(request, &for_cleanup, context).await
        });

    teams.every(Duration::from_secs(60), "census").run(async move |context| {
        context.metrics().gauge("spaces", "Namespaces handed out", &[]).set(spaces.entries().len() as f64);
        Ok(())
    });
    Module::new("team-spaces").capability(teams)
}

/// The Store maps each request's uid to its namespace, so cleanup finds it even after the label has gone.
async fn provide(request: &ConfigMap, spaces: &Store, context: &Context) -> Result<(), Failure> {
    let uid = request.uid().ok_or("no uid")?;
    let known = spaces.get(&uid);
    // The uid keeps one request from claiming, and then deleting, another's namespace.
    let fresh = || valid_name(&format!("team-{uid:.8}-{}", request.label(TEAM)?));
    let name = known.clone().or_else(fresh).ok_or("no team")?;
    spaces.set(uid, &name).await?;

    let mut namespace = Namespace::default();
    namespace.metadata.name = Some(name.clone());
    namespace.set_label(TEAM, request.label(TEAM).unwrap_or_default());
    let namespaces = Api::<Namespace>::all(context.client().await?);
    namespaces.patch(&name, &PatchParams::apply("team-spaces"), &Patch::Apply(namespace)).await?;
    if known.is_none() {
        context
            .event(request.object_ref(&()), "Provided", &format!("The team's namespace is {name}"))
            .await?;
    }
    Ok(())
}

async fn withdraw(request: &ConfigMap, spaces: &Store, context: &Context) -> Result<Cleanup, Failure> {
    let uid = request.uid().ok_or("no uid")?;
    let Some(name) = spaces.get(&uid) else { return Ok(Cleanup::Done) };
    match Api::<Namespace>::all(context.client().await?).delete(&name, &DeleteParams::default()).await {
        Err(tenure_guard::kube::Error::Api(status)) if status.is_not_found() => {
            spaces.remove(uid).await?;
            Ok(Cleanup::Done)
        }
        deleted => Ok(deleted.map(|_| Cleanup::NotYet)?),
    }
}
