//! Finds mistakes in manifests before a cluster sees them.
//!
//! `catalog` finds each kind's schema and `shape` and `limits` validate an object against it. `rules` has every other check. Both
//! raise flags on paths, and `findings` gives each flag a line and a column.

mod catalog;
mod declared;
mod field;
mod findings;
mod limits;
mod object;
mod repeated;
mod report;
mod rules;
mod shape;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use rayon::prelude::*;
use tenure_core::discovery::Discovery;
use tenure_core::manifest::{Manifest, Obstacle};
use tenure_core::report::Coverage;
use tenure_core::schema::Schemas;
use tenure_core::{ApiVersion, Gap};

use self::catalog::Catalog;
use self::declared::Declared;
use self::object::{Flag, Object};
pub use self::report::{CheckReport, Finding, Refused, Severity};
use self::rules::{RULES, Rule};

/// The rule id of a finding that the server reported by refusing a dry run.
const SERVER: &str = "server";

/// Lists the rules that one object is exempt from.
const SKIP_ANNOTATION: &str = "tenure.dev/skip-checks";

const OF_SHAPE: [&str; 3] = [catalog::UNKNOWN_KIND, shape::UNKNOWN_FIELD, shape::WRONG_TYPE];

/// Those of [`RULES`] that find what a server refuses.
const REFUSED_RULES: [&str; 6] = [
    "selector-mismatch",
    "unnamed-container",
    "unknown-volume",
    "restart-policy",
    "request-over-limit",
    "unnamed-port",
];

pub struct Context<'c> {
    /// `None` if there is neither a cluster nor a snapshot.
    pub cluster: Option<Cluster<'c>>,
    /// The namespace of objects that name none.
    pub namespace: &'c str,
    /// Rule ids that tenure.toml turns off.
    pub disabled: &'c [String],
    /// The rules of references that tenure.toml adds.
    pub references: &'c [tenure_core::references::ReferenceRule],
    /// The text of an input by the name in `Location::file`, asked for only when there is a finding in it.
    pub text_of: &'c dyn Fn(&str) -> Option<String>,
}

#[derive(Clone, Copy)]
pub struct Cluster<'c> {
    pub discovery: &'c Discovery,
    pub schemas: &'c (dyn Fn(&ApiVersion) -> Result<Arc<Schemas>, Gap> + Sync),
}

/// Runs every check.
pub fn run(manifests: &[Manifest], context: &Context<'_>) -> CheckReport {
    let mut report = check(manifests, context, RULES);
    let catalog = Catalog::new(&[], context.cluster);
    for manifest in manifests.iter().filter(|manifest| !manifest.repeated_keys.is_empty()) {
        let findings = repeated::findings(manifest, &catalog.identify(manifest, context.namespace));
        match suppressed_in(context.disabled, manifest)(repeated::REPEATED_KEY) {
            true => report.suppressed += findings.len(),
            false => report.findings.extend(findings),
        }
    }
    report.findings.sort_by(|a, b| a.order().cmp(&b.order()));
    report
}

/// Runs only the checks for unknown fields, wrong types and unknown kinds.
pub fn against_schemas(manifests: &[Manifest], context: &Context<'_>) -> CheckReport {
    let mut report = check(manifests, context, &[]);
    report.findings.retain(|finding| OF_SHAPE.contains(&finding.rule));
    report
}

/// Runs only the checks whose findings a server refuses.
pub fn refusals(manifests: &[Manifest], context: &Context<'_>) -> CheckReport {
    let rules = Vec::from_iter(RULES.iter().filter(|rule| REFUSED_RULES.contains(&rule.id)).cloned());
    check(manifests, context, &rules)
}

pub fn rule_ids() -> Vec<&'static str> {
    OF_SHAPE
        .into_iter()
        .chain([limits::MISSING_FIELD, limits::UNKNOWN_VALUE, limits::REPEATED_ITEM, limits::MISPLACED_NULL])
        .chain(RULES.iter().map(|rule| rule.id))
        .chain([repeated::REPEATED_KEY, SERVER])
        .collect()
}

fn check(manifests: &[Manifest], context: &Context<'_>, rules: &[Rule]) -> CheckReport {
    let (encrypted, unencrypted): (Vec<_>, Vec<_>) =
        manifests.iter().partition(|manifest| manifest.obstacle == Some(Obstacle::Encrypted));
    let catalog = Catalog::new(&unencrypted, context.cluster);
    let Context { namespace, disabled, .. } = *context;
    let declared = Declared::new(manifests, namespace, context.references);
    let judge = |manifest| {
        let object = Object::read(manifest, catalog.identify(manifest, namespace))?;
        let mut flags = catalog.check(&object);
        flags.extend(rules.iter().flat_map(|rule| rule.apply(&object, &declared)));
        let (found, is_suppressed) = (flags.len(), suppressed_in(disabled, manifest));
        flags.retain(|flag| !is_suppressed(flag.rule));
        Ok((found - flags.len(), flags))
    };
    let judged: Vec<Result<(usize, Vec<Flag<'_>>), Gap>> =
        unencrypted.par_iter().copied().map(judge).collect();

    let unreadable = judged.iter().filter_map(|flags| flags.as_ref().err().cloned());
    let coverage = Coverage::new(catalog.gaps().chain(unreadable));
    let mut left_out = catalog.left_out(&unencrypted);
    left_out.extend(
        encrypted.iter().map(|manifest| format!("the object at {}, which is encrypted", manifest.at)),
    );
    let (suppressed, flags): (Vec<usize>, Vec<_>) = judged.into_iter().flatten().unzip();
    let mut findings = findings::locate(flags.into_iter().flatten().collect(), context.text_of);
    findings.sort_by(|a, b| a.order().cmp(&b.order()));
    CheckReport {
        coverage,
        objects: unencrypted.len(),
        suppressed: suppressed.iter().sum(),
        left_out,
        findings,
    }
}

/// Tells whether a rule is turned off for this object.
fn suppressed_in<'d>(disabled: &'d [String], manifest: &Manifest) -> impl Fn(&str) -> bool + use<'d> {
    let skipped = manifest.annotation(SKIP_ANNOTATION).unwrap_or_default();
    move |rule| disabled.iter().map(String::as_str).chain(skipped.split(',')).any(|id| id.trim() == rule)
}
