//! `tenure check`: finds mistakes in manifests, and objects that the server would refuse.

use std::collections::HashSet;

use tenure_cluster::{ClusterReader, ClusterWriter, at_once};
use tenure_core::declaration;
use tenure_core::manifest::Manifest;
use tenure_core::{Gap, Reason};
use tenure_declare::check::{self, CheckReport, Cluster, Context};

use crate::Error;
use crate::judging::{dry_run, explain};

/// With `dry_runs`, each object is also sent to that server as a dry run.
pub fn check(
    reader: Option<&dyn ClusterReader>,
    manifests: Vec<Manifest>,
    context: Context<'_>,
    dry_runs: Option<&dyn ClusterWriter>,
) -> Result<CheckReport, Error> {
    let Some(reader) = reader else {
        declaration::place_all(manifests.iter().cloned(), &Default::default(), context.namespace)?;
        return Ok(check::run(&manifests, &context));
    };
    let schemas = |api: &_| reader.schemas(api);
    let cluster = Some(Cluster { discovery: reader.discovery(), schemas: &schemas });
    let context = Context { cluster, namespace: &reader.about().namespace, ..context };
    let mut report = check::run(&manifests, &context);
    let objects = declaration::place_all(manifests, reader.discovery(), context.namespace)?;
    let Some(writer) = dry_runs else { return Ok(report) };
    // A dry run of these objects would only report the same fault again.
    let misshapen =
        report.findings.iter().filter(|finding| matches!(finding.rule, "unknown-field" | "wrong-type"));
    let faulty: HashSet<_> = misshapen.map(|finding| finding.object.clone()).collect();
    let mut untried = 0;
    for (declared, result) in objects.iter().zip(at_once(&objects, |declared| dry_run(writer, declared))) {
        let Some(manifest) = declared.declaration.manifest() else { continue };
        match result {
            Some(Ok(_)) => {}
            Some(Err(_)) if faulty.contains(&declared.object) => {}
            Some(Err(rejection)) if rejection.lacks_something() => untried += 1,
            Some(Err(rejection)) if rejection.is_about_rights() || rejection.code.is_none() => {
                let detail = format!("no dry run of {}: {}", declared.object.kind, rejection.summary);
                let reason = if rejection.code.is_some() { Reason::Denied } else { rejection.reason };
                report.coverage.add([Gap::new(
                    &declared.object.group_kind(),
                    &declared.object.namespace,
                    reason,
                    detail,
                )]);
            }
            Some(Err(rejection)) => report.add_rejection(
                manifest,
                explain(reader, &rejection, &declared.object, Some(manifest)),
                &context,
            ),
            None => untried += 1,
        }
    }
    if untried > 0 {
        report.left_out.push(format!(
            "the dry run of {untried} that need something which does not exist yet, such as their namespace"
        ));
    }
    Ok(report)
}
