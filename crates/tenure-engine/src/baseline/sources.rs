//! Turns the user's manifests, charts or Helm releases into declared objects.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use tenure_cluster::{ClusterReader, records_at_once};
use tenure_core::declaration;
use tenure_core::deployers::helm::ReleaseName;
use tenure_core::drift::{Findings, ObjectDiff};
use tenure_core::manifest::Manifest;
use tenure_core::selector::Selector;
use tenure_core::{Lookup, Namespaces, ObjectRef};
use tenure_declare::Chart;

use super::{Repos, Resolved, charts};
use crate::{Error, releases};

#[derive(Clone)]
pub enum Declared {
    Manifests(Vec<Manifest>, Charts),
    Releases(Vec<ReleaseName>),
    /// Checkouts, and the manifests that were given beside them.
    Repos(Repos, Box<Self>),
}

/// Charts to render. That is done only once the cluster has said under which names they are installed.
#[derive(Clone, Default)]
pub struct Charts {
    pub charts: Vec<Chart>,
    /// The namespace in which to look for the charts' releases. `None` is all namespaces.
    pub namespace: Option<String>,
    pub selector: Selector,
}

impl Declared {
    /// The manifests, with charts rendered, and what was learnt about the charts' releases. For any other variant both
    /// are empty.
    pub fn manifests(self, reader: Option<&dyn ClusterReader>) -> Result<(Vec<Manifest>, Findings), Error> {
        let mut findings = Findings::default();
        let Self::Manifests(mut manifests, Charts { charts, namespace, selector }) = self else {
            return Ok((Vec::new(), findings));
        };
        for chart in &charts {
            let placed = charts::place(chart, reader, namespace.as_deref().into(), &mut findings)?;
            let rendered = placed.map(|it| it.render()).transpose()?.unwrap_or_default();
            manifests.extend(rendered.into_iter().filter(|manifest| manifest.is_selected_by(&selector)));
        }
        Ok((manifests, findings))
    }

    /// The objects that the manifests name, with namespaces as written. Charts are not rendered for this.
    pub fn names(&self) -> BTreeSet<ObjectRef> {
        let Self::Manifests(manifests, _) = self else { return BTreeSet::new() };
        manifests.iter().map(|it| ObjectRef::new(&it.api.group, &it.kind, &it.namespace, &it.name)).collect()
    }

    /// Looks for releases only in `within`, as `-n` asks.
    pub fn confined_to(self, within: Namespaces<'_>) -> Self {
        match self {
            Self::Releases(names) => {
                Self::Releases(names.into_iter().map(|name| name.or_in(within)).collect())
            }
            Self::Manifests(manifests, charts) => {
                Self::Manifests(manifests, Charts { namespace: within.only().map(str::to_owned), ..charts })
            }
            Self::Repos(repos, beside) => {
                Self::Repos(repos.confined_to(within), Box::new(beside.confined_to(within)))
            }
        }
    }

    /// Whether the declared objects depend on Helm's release records.
    pub(crate) fn has_releases(&self) -> bool {
        !matches!(self, Self::Manifests(_, Charts { charts, .. }) if charts.is_empty())
    }

    pub(crate) fn resolve(self, reader: &dyn ClusterReader) -> Result<Resolved<'_>, Error> {
        let names = match self {
            Self::Manifests(manifests, charts) => return charts.resolve(manifests, reader),
            Self::Releases(names) => names,
            Self::Repos(repos, beside) => {
                // The manifests are for the cluster that the user chose, and not for the destinations of its managers.
                let is_hub = repos.hub_or(reader).about().context == reader.about().context;
                return repos
                    .resolve(reader, if is_hub { beside.resolve(reader)? } else { Resolved::default() });
            }
        };
        let mut findings = Findings::default();
        let found = records_at_once(&names, |name| {
            releases::find(reader, name).map(|history| releases::read(reader, &history))
        });
        let mut releases = Vec::new();
        for (name, found) in names.iter().zip(found) {
            findings.queried.push(releases::query(name.within(), &name.labels()));
            match found {
                Lookup::Present(release) => releases.push(release),
                Lookup::Absent => findings.objects.push(ObjectDiff::of_release(&name.id(), None)),
                Lookup::Unavailable(gap) => {
                    findings.objects.push(ObjectDiff::of_release(&name.id(), Some(gap)))
                }
            }
        }
        releases.sort_by(|a, b| a.report.release.cmp(&b.report.release));
        releases.dedup_by(|a, b| a.report.release == b.report.release);
        let mut objects = Vec::new();
        for release in &mut releases {
            match release.take_declared(reader.discovery()) {
                Ok(declared) => objects.extend(declared),
                Err(gap) => findings.objects.push(ObjectDiff::of_release(&release.report.release, Some(gap))),
            }
        }
        findings.releases = releases.into_iter().map(|release| release.report).collect();
        Ok(Resolved { objects: declaration::first_of_each(objects), findings, ..Resolved::default() })
    }
}

impl Charts {
    /// Places `manifests` together with the charts' objects. Each chart is rendered twice, to find its random values.
    fn resolve(
        self,
        mut manifests: Vec<Manifest>,
        reader: &dyn ClusterReader,
    ) -> Result<Resolved<'_>, Error> {
        let (mut findings, mut origins) = (Findings::default(), HashMap::new());
        let key =
            |it: &Manifest| (it.at.file.clone(), it.kind.clone(), it.namespace.clone(), it.name.clone());
        for chart in &self.charts {
            let Some(placed) =
                charts::place(chart, Some(reader), self.namespace.as_deref().into(), &mut findings)?
            else {
                continue;
            };
            let (rendered, repeated) = rayon::join(|| placed.render(), || placed.render());
            let mut repeated: HashMap<_, _> = repeated?.into_iter().map(|it| (key(&it), it)).collect();
            let installed_as = placed.is_installed.then(|| Arc::new(placed.release.clone()));
            for manifest in rendered?.into_iter().filter(|it| it.is_selected_by(&self.selector)) {
                origins.insert(key(&manifest), (installed_as.clone(), repeated.remove(&key(&manifest))));
                manifests.push(manifest);
            }
        }
        let mut objects = declaration::place_all(manifests, reader.discovery(), &reader.about().namespace)?;
        for object in objects.iter_mut().filter(|_| !self.charts.is_empty()) {
            if let Some((installed_as, repeat)) =
                object.declaration.manifest().and_then(|it| origins.remove(&key(it)))
            {
                object.mark_as_of_chart(installed_as, repeat.as_ref());
            }
        }
        Ok(Resolved { objects, findings, ..Resolved::default() })
    }
}
