//! From what the user pointed at to the objects that it declares.

use std::collections::BTreeSet;

use tenure_cluster::{Source, at_once};
use tenure_core::drift::{self, Declaration, Findings, ObjectReport, Subject};
use tenure_core::helm::{self, ReleaseName};
use tenure_core::manifest::Manifest;
use tenure_core::selector::Selector;
use tenure_core::{Lookup, ObjectRef};
use tenure_declare::Chart;

use crate::{Error, charts, releases};

#[derive(Clone)]
pub enum Declared {
    Manifests(Vec<Manifest>, Charts),
    Releases(Vec<ReleaseName>),
}

/// They are rendered only once the cluster has said under which names they are installed.
#[derive(Clone, Default)]
pub struct Charts {
    pub charts: Vec<Chart>,
    /// Where their releases are. Empty for anywhere.
    pub namespace: String,
    pub selector: Selector,
}

impl Declared {
    /// The user's own manifests, of which a release has none, and what was learnt of the charts' releases.
    pub fn manifests(self, source: Option<&dyn Source>) -> Result<(Vec<Manifest>, Findings), Error> {
        let mut findings = Findings::default();
        let Self::Manifests(mut manifests, Charts { charts, namespace, selector }) = self else {
            return Ok((Vec::new(), findings));
        };
        for chart in &charts {
            let rendered = charts::render(chart, source, &namespace, &mut findings)?;
            manifests.extend(rendered.into_iter().filter(|manifest| manifest.is_selected_by(&selector)));
        }
        Ok((manifests, findings))
    }

    /// The objects of its manifests, as they are written. Charts are not rendered for this.
    pub fn names(&self) -> BTreeSet<ObjectRef> {
        let Self::Manifests(manifests, _) = self else { return BTreeSet::new() };
        manifests.iter().map(|it| ObjectRef::new(&it.api.group, &it.kind, &it.namespace, &it.name)).collect()
    }

    /// Says where releases are looked for, as `-n` does. Empty is anywhere.
    pub fn confined_to(self, namespace: &str) -> Self {
        match self {
            Self::Releases(names) => {
                Self::Releases(names.into_iter().map(|name| name.or_in(namespace)).collect())
            }
            Self::Manifests(manifests, charts) => {
                Self::Manifests(manifests, Charts { namespace: namespace.to_owned(), ..charts })
            }
        }
    }

    /// Whether what it declares depends on Helm's records.
    pub(crate) fn has_releases(&self) -> bool {
        !matches!(self, Self::Manifests(_, Charts { charts, .. }) if charts.is_empty())
    }

    /// The objects to read, and what is known without reading them.
    pub(crate) fn plan(self, source: &dyn Source) -> Result<(Vec<Subject<'_>>, Findings), Error> {
        let Self::Releases(names) = self else {
            let (manifests, findings) = self.manifests(Some(source))?;
            let declarations = manifests.into_iter().map(Declaration::from);
            return Ok((drift::plan(declarations, source.discovery(), &source.about().namespace)?, findings));
        };
        let mut findings = Findings::default();
        let found = at_once(&names, |name| {
            releases::find(source, name).map(|history| releases::read(source, &history))
        });
        let mut releases = Vec::new();
        for (name, found) in names.iter().zip(found) {
            findings.queried.push(releases::query(&name.id().namespace, &name.labels()));
            match found {
                Lookup::Present(release) => releases.push(release),
                Lookup::Absent => findings.objects.push(ObjectReport::of_release(&name.id(), None)),
                Lookup::Unavailable(gap) => {
                    findings.objects.push(ObjectReport::of_release(&name.id(), Some(gap)))
                }
            }
        }
        releases.sort_by(|a, b| a.report.release.cmp(&b.report.release));
        releases.dedup_by(|a, b| a.report.release == b.report.release);
        let (subjects, unobserved) = helm::plan(&mut releases, source.discovery());
        findings.objects.extend(unobserved);
        findings.releases = releases.into_iter().map(|release| release.report).collect();
        Ok((drift::first_of_each(subjects), findings))
    }
}
