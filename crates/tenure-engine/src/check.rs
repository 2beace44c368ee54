//! Would these manifests be accepted, and are they sound?

use std::collections::HashSet;

use tenure_cluster::{Source, at_once};
use tenure_core::drift::{self, Declaration};
use tenure_core::manifest::Manifest;
use tenure_core::{Gap, Reason};
use tenure_declare::check::{self, CheckReport, Cluster, Context};

use crate::Error;
use crate::judging::{dry_run, explain};

/// With `server`, each object also gets a dry run.
pub fn check(
    source: Option<&dyn Source>,
    manifests: Vec<Manifest>,
    context: Context<'_>,
    server: bool,
) -> Result<CheckReport, Error> {
    let Some(source) = source else {
        drift::plan(
            manifests.iter().cloned().map(Declaration::from),
            &Default::default(),
            context.namespace,
        )?;
        return Ok(check::run(&manifests, &context));
    };
    let schemas = |api: &_| source.schemas(api);
    let cluster = Some(Cluster { discovery: source.discovery(), schemas: &schemas });
    let context = Context { cluster, namespace: &source.about().namespace, ..context };
    let mut report = check::run(&manifests, &context);
    let subjects =
        drift::plan(manifests.into_iter().map(Declaration::from), source.discovery(), context.namespace)?;
    if !server {
        return Ok(report);
    }
    // The server would only say the same again.
    let misshapen =
        report.findings.iter().filter(|finding| matches!(finding.rule, "unknown-field" | "wrong-type"));
    let faulty: HashSet<_> = misshapen.map(|finding| finding.object.clone()).collect();
    let mut untried = 0;
    for (subject, result) in subjects.iter().zip(at_once(&subjects, |subject| dry_run(source, subject))) {
        let manifest = &subject.declaration.manifest;
        match result {
            Some(Ok(_)) => {}
            Some(Err(_)) if faulty.contains(&subject.object) => {}
            Some(Err(rejection)) if rejection.lacks_something() => untried += 1,
            Some(Err(rejection)) if rejection.is_about_rights() || rejection.code.is_none() => {
                let detail = format!("no dry run of {}: {}", subject.object.kind, rejection.summary);
                let reason = if rejection.code.is_some() { Reason::Denied } else { rejection.reason };
                report.coverage.add([Gap::new(
                    &subject.object.group_kind(),
                    &subject.object.namespace,
                    reason,
                    detail,
                )]);
            }
            Some(Err(rejection)) => report.add_rejection(
                manifest,
                explain(source, &rejection, &subject.object, Some(manifest)),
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
