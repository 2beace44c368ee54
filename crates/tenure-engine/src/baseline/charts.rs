//! Renders a declared chart under the name of its installed release, since the names of its objects depend on that.

use tenure_cluster::ClusterReader;
use tenure_core::deployers::helm::{Release, ReleaseName};
use tenure_core::drift::{Findings, ObjectDiff};
use tenure_core::manifest::Manifest;
use tenure_core::{Lookup, Namespaces, ObjectRef};
use tenure_declare::{Capabilities, Chart};

use crate::{Error, releases};

/// One chart, as the release that it is or would be installed as.
pub(crate) struct Placed<'c> {
    chart: &'c Chart,
    pub release: ObjectRef,
    pub is_installed: bool,
    cluster: Capabilities,
}

impl Placed<'_> {
    pub fn render(&self) -> Result<Vec<Manifest>, Error> {
        Ok(self.chart.render(&self.release, self.is_installed, &self.cluster)?)
    }
}

/// `within` narrows the search for a release that names no namespace. With no cluster, the chart is
/// rendered under its declared name.
pub(crate) fn place<'c>(
    chart: &'c Chart,
    reader: Option<&dyn ClusterReader>,
    within: Namespaces<'_>,
    findings: &mut Findings,
) -> Result<Option<Placed<'c>>, Error> {
    let placed = |release, is_installed| {
        Some(Placed { chart, release, is_installed, cluster: reader.map(capabilities).unwrap_or_default() })
    };
    let by_chart = || chart.name().parse::<ReleaseName>().map_err(|_| Error::ChartName(chart.name()));
    let name = chart.release.clone().map_or_else(by_chart, Ok)?.or_in(within);
    let Some(reader) = reader else { return Ok(placed(name.id(), false)) };

    findings.queried.push(releases::query(name.within(), &name.labels()));
    let found = match releases::find(reader, &name) {
        Lookup::Absent if chart.release.is_none() => releases::installed_from(reader, &name),
        found => found.map(|history| releases::read(reader, &history)),
    };
    Ok(match found {
        Lookup::Present(Release { report, .. }) => {
            let placed = placed(report.release.clone(), true);
            findings.releases.push(report);
            placed
        }
        Lookup::Absent => placed(name.or_in(Namespaces::Only(&reader.about().namespace)).id(), false),
        // Render nothing. Under a guessed release name, every object could look missing.
        Lookup::Unavailable(gap) => {
            findings.objects.push(ObjectDiff::of_release(&name.id(), Some(gap)));
            None
        }
    })
}

pub(super) fn capabilities(reader: &dyn ClusterReader) -> Capabilities {
    let served = reader.discovery().resources.iter();
    let apis = served.flat_map(|it| [it.api.to_string(), format!("{}/{}", it.api, it.kind)]).collect();
    Capabilities { version: reader.version(), apis }
}
