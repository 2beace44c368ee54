//! The writes that the server would refuse for what they hold, and not for what they change.

use std::collections::HashSet;

use serde_json::value::RawValue;
use tenure_cluster::{ClusterReader, ClusterWriter, Form, Write, at_once};
use tenure_core::apply::{self, Rejection};
use tenure_core::manifest::Manifest;
use tenure_core::plan::{self, Effect, EffectKind, Plan};
use tenure_core::{Lookup, ObjectRef, patch};
use tenure_declare::check::{self, Cluster, Context, Finding, Refused};

use crate::judging::{DRY_RUN_MANAGER, explain, no_dry_run};
use crate::reads::read_as;

pub(super) fn add_predicted(plan: &mut Plan, reader: &dyn ClusterReader) {
    let schemas = |api: &_| reader.schemas(api);
    let cluster = Some(Cluster { discovery: reader.discovery(), schemas: &schemas });
    let context = Context {
        cluster,
        namespace: "",
        disabled: &[],
        references: &[],
        text_of: &tenure_declare::text_of_file,
    };
    let checked = |json: fn(&plan::Write) -> Option<&RawValue>| {
        let manifest = |(id, write): (&ObjectRef, &plan::Write)| {
            Some(Manifest {
                namespace: id.namespace.clone(),
                json: json(write)?.to_owned(),
                ..write.manifest.clone()
            })
        };
        check::refusals(&Vec::from_iter(plan.writes.iter().filter_map(manifest)), &context)
    };
    let (sent, stored) =
        (checked(|it| Some(&it.manifest.json)), checked(|it| it.before.as_ref().map(|_| &*it.after)));
    // The server lets an update keep a fault that the object has already.
    let old = if sent.findings.is_empty() && stored.findings.is_empty() {
        Vec::new()
    } else {
        checked(|it| it.before.as_deref()).findings
    };
    let old = HashSet::<_>::from_iter(old.iter().map(|it| (&it.object, it.rule, &it.path, &it.message)));
    let brings_kinds = plan.creates_a_manager();

    let findings =
        sent.findings.iter().map(|it| (it, false)).chain(stored.findings.iter().map(|it| (it, true)));
    for (finding @ Finding { object, path, message, hint, .. }, is_of_result) in findings {
        let Some(write) = plan.writes.get(object) else { continue };
        let is_new = !old.contains(&(object, finding.rule, path, message));
        let is_refused = match finding.refused() {
            // A manifest may declare only a part of an object that exists.
            Refused::IfStored => is_of_result == write.before.is_some() && is_new,
            _ if is_of_result => false,
            Refused::Always => is_new,
            Refused::IfStrict => write.is_strict(),
            Refused::IfServerSide => write.server_side().is_some(),
            Refused::UnlessInstalled if brings_kinds => {
                plan.remarks.push(format!("{object}: {message} yet. The plan may install its definition."));
                false
            }
            Refused::UnlessInstalled => true,
        };
        if is_refused {
            let line = Some(finding.line).filter(|_| !is_of_result);
            plan.reject(
                object,
                Effect { line, ..Effect::new(EffectKind::Rejected, path, format!("{message}; {hint}")) },
            );
        }
    }
    plan.gaps.extend(sent.coverage.gaps);
    plan.reject_overlong();

    let needed = Vec::from_iter(plan.needed_namespaces().into_iter().filter(|_| !brings_kinds));
    for ((namespace, objects), read) in
        needed.iter().zip(at_once(&needed, |it| read_as(reader, &it.0, Form::Metadata)))
    {
        let detail = format!("the namespace {} does not exist, and is not declared", namespace.name);
        match read {
            Lookup::Absent => objects.iter().for_each(|id| {
                plan.reject(id, Effect::new(EffectKind::Rejected, "metadata.namespace", &detail))
            }),
            Lookup::Unavailable(gap) if !tenure_cluster::is_refusal(&gap) => plan.gaps.push(gap),
            _ => {}
        }
    }
}

/// Sends each write as a dry run, and lets the server's answer stand in place of the prediction.
pub(super) fn add_exact(plan: &mut Plan, writer: &dyn ClusterWriter) {
    let is_changing = |definition: String| {
        plan.writes.contains_key(&ObjectRef::new(
            "apiextensions.k8s.io",
            "CustomResourceDefinition",
            "",
            definition,
        ))
    };
    let answers = at_once(&Vec::from_iter(&plan.writes), |(id, write)| {
        let resource = writer
            .discovery()
            .exact(&write.manifest.api, &id.kind)
            .present()
            .filter(|it| !is_changing(it.definition_name()))?;
        let (object, parse) = (apply::for_dry_run(&write.manifest), |json: &RawValue| {
            serde_json::from_str(json.get()).unwrap_or_default()
        });
        let patch =
            write.before.as_deref().map(|before| patch::between(&parse(before), &parse(&write.after)));
        let request = match (write.server_side(), &patch) {
            // The managed fields have shown who holds what, even where the deployer first takes fields over.
            (Some((manager, _)), _) => Write::Apply { object: &object, manager, force: true, dry_run: true },
            (None, Some(patch)) => Write::Edit { patch, manager: DRY_RUN_MANAGER, dry_run: true },
            (None, None) => {
                Write::Apply { object: &object, manager: DRY_RUN_MANAGER, force: true, dry_run: true }
            }
        };
        let is_faithful = write.server_side().is_some();
        Some((
            ObjectRef::clone(id),
            is_faithful,
            write.recreates(),
            writer.write(resource, id, request).err(),
        ))
    });
    for (id, is_faithful, recreates, rejection) in answers.into_iter().flatten() {
        match rejection {
            None => plan.accept(&id, is_faithful),
            Some(rejection)
                if rejection.lacks_something()
                    || recreates && rejection.is_about_fields()
                    || plan.is_rejected(&id) => {}
            Some(rejection) if !is_about_object(&rejection) => plan.gaps.push(no_dry_run(&id, &rejection)),
            Some(rejection) => {
                let detail = explain(writer, &rejection, &id, plan.writes.get(&id).map(|it| &it.manifest));
                plan.reject(&id, Effect::new(EffectKind::Rejected, "", detail));
            }
        }
    }
}

fn is_about_object(rejection: &Rejection) -> bool {
    rejection.is_final() && !rejection.is_about_rights()
}
