//! A declared chart is rendered as the release that it is installed as, since its names depend on that.

use tenure_cluster::Source;
use tenure_core::Lookup;
use tenure_core::drift::{Findings, ObjectReport};
use tenure_core::helm::{Release, ReleaseName};
use tenure_core::manifest::Manifest;
use tenure_declare::{Capabilities, Chart};

use crate::{Error, releases};

/// `namespace` narrows the search for a release that names none, and may be empty. With no source, the chart is
/// rendered under its declared name.
pub(crate) fn render(
    chart: &Chart,
    source: Option<&dyn Source>,
    namespace: &str,
    findings: &mut Findings,
) -> Result<Vec<Manifest>, Error> {
    let by_chart = || chart.name().parse::<ReleaseName>().map_err(|_| Error::ChartName(chart.name()));
    let name = chart.release.clone().map_or_else(by_chart, Ok)?.or_in(namespace);
    let Some(source) = source else { return Ok(chart.render(&name.id(), false, &Capabilities::default())?) };

    findings.queried.push(releases::query(&name.id().namespace, &name.labels()));
    let found = match releases::find(source, &name) {
        Lookup::Absent if chart.release.is_none() => releases::installed_from(source, &name),
        found => found.map(|history| releases::read(source, &history)),
    };
    let served = source.discovery().resources.iter();
    let apis = served.flat_map(|it| [it.api.to_string(), format!("{}/{}", it.api, it.kind)]).collect();
    let cluster = Capabilities { version: source.version(), apis };
    Ok(match found {
        Lookup::Present(Release { report, .. }) => {
            let manifests = chart.render(&report.release, true, &cluster)?;
            findings.releases.push(report);
            manifests
        }
        Lookup::Absent => chart.render(&name.or_in(&source.about().namespace).id(), false, &cluster)?,
        // Under a guessed name, every object could look missing.
        Lookup::Unavailable(gap) => {
            findings.objects.push(ObjectReport::of_release(&name.id(), Some(gap)));
            Vec::new()
        }
    })
}
