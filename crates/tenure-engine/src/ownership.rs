//! `why`, `tree`, `impact` and `orphans`.

use std::collections::BTreeSet;

use tenure_cluster::{ClusterReader, no_such_namespace};
use tenure_core::Namespaces;
use tenure_core::naming::{Named, NamingError};
use tenure_core::ownership::{Unrestricted, View};
use tenure_core::questions::{self, ImpactReport, Inquiry, OrphansReport, Sweep, TreeReport, WhyReport};
use tenure_core::rules::Rules;

use crate::naming::{locate, locate_with_releases, suggest};
use crate::observations::Observations;
use crate::reads::chosen_namespaces;
use crate::target::observed;

pub(crate) fn inquiry<'s>(reader: &'s dyn ClusterReader, observations: &'s Observations<'s>) -> Inquiry<'s> {
    Inquiry::new(View::new(observations, &Unrestricted), observations, reader.discovery(), observed(reader))
}

pub(crate) fn observe(reader: &dyn ClusterReader) -> Observations<'_> {
    Observations::new(reader, Sweep::everything(reader.discovery()))
}

pub fn why(reader: &dyn ClusterReader, named: &Named) -> Result<WhyReport, NamingError> {
    let mut report = questions::why(&mut inquiry(reader, &observe(reader)), &locate(reader, named)?);
    suggest(reader, &mut report.heading.subject);
    Ok(report)
}

pub fn tree(reader: &dyn ClusterReader, rules: &Rules, named: &Named) -> Result<TreeReport, NamingError> {
    let (subject, observations) = (locate_with_releases(reader, named)?, observe(reader));
    // Sweeping the namespace first finds the subject too, which saves a get.
    if let Some(namespace) = subject.in_namespace() {
        observations.sweep(&BTreeSet::from([Namespaces::Only(namespace)]));
    }
    let mut report = questions::tree(&mut inquiry(reader, &observations).with_rules(rules), &subject);
    suggest(reader, &mut report.heading.subject);
    Ok(report)
}

pub fn impact(reader: &dyn ClusterReader, rules: &Rules, named: &Named) -> Result<ImpactReport, NamingError> {
    let mut report =
        questions::impact(&mut inquiry(reader, &observe(reader)).with_rules(rules), &locate(reader, named)?);
    suggest(reader, &mut report.heading.subject);
    Ok(report)
}

pub fn orphans(
    reader: &dyn ClusterReader,
    rules: &Rules,
    all_namespaces: bool,
    lists_unused: bool,
) -> OrphansReport {
    let searched = chosen_namespaces(reader, all_namespaces);
    let mut report =
        questions::orphans(&mut inquiry(reader, &observe(reader)).with_rules(rules), searched, lists_unused);
    if report.examined == 0 {
        report.coverage.add(no_such_namespace(reader, searched));
    }
    report
}
