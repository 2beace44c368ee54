//! `why`, `tree`, `impact` and `orphans`.

use std::collections::BTreeSet;

use tenure_cluster::Source;
use tenure_core::naming::{Named, NamingError};
use tenure_core::ownership::View;
use tenure_core::questions::{self, ImpactReport, Inquiry, OrphansReport, Sweep, TreeReport, WhyReport};

use crate::observations::Observations;
use crate::subjects::{locate, suggest};
use crate::target::observed;

pub(crate) fn inquiry<'s>(source: &'s dyn Source, observations: &'s Observations<'s>) -> Inquiry<'s> {
    Inquiry {
        view: View::new(observations, source.access()),
        bodies: observations,
        discovery: source.discovery(),
        cluster: observed(source),
    }
}

pub(crate) fn observe(source: &dyn Source) -> Observations<'_> {
    Observations::new(source, Sweep::everything(source.discovery()))
}

pub fn why(source: &dyn Source, named: &Named) -> Result<WhyReport, NamingError> {
    let mut report = questions::why(&mut inquiry(source, &observe(source)), &locate(source, named)?);
    suggest(source, &mut report.heading.subject);
    Ok(report)
}

pub fn tree(source: &dyn Source, named: &Named) -> Result<TreeReport, NamingError> {
    let (subject, observations) = (locate(source, named)?, observe(source));
    // The search of a namespace finds the subject too, which saves a round trip.
    if !subject.namespace.is_empty() {
        observations.sweep(&BTreeSet::from([subject.namespace.as_str()]));
    }
    let mut report = questions::tree(&mut inquiry(source, &observations), &subject);
    suggest(source, &mut report.heading.subject);
    Ok(report)
}

pub fn impact(source: &dyn Source, named: &Named) -> Result<ImpactReport, NamingError> {
    let mut report = questions::impact(&mut inquiry(source, &observe(source)), &locate(source, named)?);
    suggest(source, &mut report.heading.subject);
    Ok(report)
}

pub fn orphans(source: &dyn Source, all_namespaces: bool) -> OrphansReport {
    let namespace = if all_namespaces { "" } else { &source.about().namespace };
    questions::orphans(&mut inquiry(source, &observe(source)), namespace)
}
