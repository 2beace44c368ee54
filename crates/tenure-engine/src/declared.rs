//! From what the user pointed at to the objects that it declares.

use tenure_cluster::{Source, at_once};
use tenure_core::Lookup;
use tenure_core::drift::{self, Declaration, DeclaredTwice, Findings, ObjectReport, Subject};
use tenure_core::helm::{self, ReleaseName};
use tenure_core::manifest::Manifest;

use crate::releases;

#[derive(Clone)]
pub enum Declared {
    Manifests(Vec<Manifest>),
    Releases(Vec<ReleaseName>),
}

impl Declared {
    /// The objects to read, and what is known without reading them.
    pub(crate) fn plan(self, source: &dyn Source) -> Result<(Vec<Subject<'_>>, Findings), DeclaredTwice> {
        let mut findings = Findings::default();
        let names = match self {
            Self::Releases(names) => names,
            Self::Manifests(manifests) => {
                let declarations = manifests.into_iter().map(Declaration::from);
                return Ok((
                    drift::plan(declarations, source.discovery(), &source.about().namespace)?,
                    findings,
                ));
            }
        };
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
