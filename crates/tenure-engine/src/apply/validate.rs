//! The checks that stop an apply before any live object is compared.

use tenure_cluster::ClusterReader;
use tenure_core::Lookup;
use tenure_core::declaration::DeclaredObject;
use tenure_core::deployers::apply_set::ApplySet;
use tenure_core::discovery::Resource;
use tenure_core::manifest::Manifest;
use tenure_declare::check::{self, Cluster, Context, Severity};

use crate::{Declared, Error};

/// Refuses a chart that renders differently each time. One that generates a random password, for example, would replace
/// the live password on every apply.
pub(super) fn charts_are_stable(reader: &dyn ClusterReader, declared: &Declared) -> Result<(), Error> {
    let Declared::Manifests(_, charts) = declared else { return Ok(()) };
    let render =
        || Ok::<_, Error>(Declared::Manifests(Vec::new(), charts.clone()).manifests(Some(reader))?.0);
    match render()?
        .iter()
        .zip(render()?)
        .find(|(first, second)| !first.hook && first.json.get() != second.json.get())
    {
        Some((it, _)) => Err(Error::NotApplied(format!(
            "{}: {} {} differs each time that it is rendered; give the chart its random values",
            it.at, it.kind, it.name
        ))),
        None => Ok(()),
    }
}

pub(super) fn against_schemas(reader: &dyn ClusterReader, manifests: &[Manifest]) -> Result<(), Error> {
    let schemas = |api: &_| reader.schemas(api);
    let cluster = Some(Cluster { discovery: reader.discovery(), schemas: &schemas });
    let context = Context {
        references: &[],
        cluster,
        namespace: &reader.about().namespace,
        disabled: &[],
        text_of: &tenure_declare::text_of_file,
    };
    let report = check::against_schemas(manifests, &context);
    let Some(first) = report.findings.iter().find(|finding| finding.severity == Severity::Error) else {
        return Ok(());
    };
    let more = if report.errors() > 1 {
        format!(" (`tenure check` lists all {} errors)", report.errors())
    } else {
        String::new()
    };
    Err(Error::NotApplied(format!(
        "{}:{}: {}: {}{more}",
        first.file, first.line, first.object, first.message
    )))
}

/// The resource to which the declared object is written, or why it cannot be written.
pub(super) fn resource(declared: &DeclaredObject<'_>, set: &ApplySet) -> Result<Resource, Error> {
    let manifest = declared
        .declaration
        .manifest()
        .ok_or_else(|| Error::NotApplied(format!("{} has no manifest", declared.object)))?;
    let problem = match &declared.resource {
        _ if declared.object == set.parent => "it has the name of the set's own parent".to_owned(),
        Lookup::Present(resource) if resource.api == manifest.api => return Ok(Resource::clone(resource)),
        Lookup::Present(_) | Lookup::Absent => {
            format!("the cluster does not serve this kind in {}", manifest.api)
        }
        Lookup::Unavailable(gap) => gap.detail.clone(),
    };
    Err(Error::NotApplied(format!("{}: {}: {problem}", manifest.at, declared.object)))
}
