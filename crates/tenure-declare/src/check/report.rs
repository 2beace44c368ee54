//! The report of `tenure check`.

use std::sync::Arc;

use serde::Serialize;

use tenure_core::ObjectRef;
use tenure_core::manifest::Manifest;
use tenure_core::report::{Coverage, Outcome};

use super::catalog::Catalog;
use super::{Context, REFUSED_RULES, SERVER, catalog, limits, shape};

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CheckReport {
    #[serde(flatten)]
    pub coverage: Coverage,
    /// How many objects were checked.
    pub objects: usize,
    /// How many findings were turned off.
    pub suppressed: usize,
    /// What was not checked, each as a phrase that can follow "Left out:".
    pub left_out: Vec<String>,
    /// Sorted by position.
    pub findings: Vec<Finding>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub rule: &'static str,
    pub severity: Severity,
    pub file: Arc<str>,
    pub line: usize,
    pub column: usize,
    pub object: ObjectRef,
    /// Empty for the object as a whole.
    pub path: String,
    pub message: String,
    pub hint: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

impl CheckReport {
    pub fn outcome(&self) -> Outcome {
        self.coverage.outcome(self.errors() > 0)
    }

    pub fn errors(&self) -> usize {
        self.findings.iter().filter(|finding| finding.severity == Severity::Error).count()
    }

    /// Adds an error of the rule "server" at the object, unless it is suppressed.
    pub fn add_rejection(&mut self, manifest: &Manifest, message: String, context: &Context<'_>) {
        if super::suppressed_in(context.disabled, manifest)(SERVER) {
            self.suppressed += 1;
            return;
        }
        let finding = Finding {
            rule: SERVER,
            severity: Severity::Error,
            file: Arc::clone(&manifest.at.file),
            line: manifest.at.line,
            column: 1,
            object: Catalog::new(&[], context.cluster).identify(manifest, context.namespace),
            path: String::new(),
            message,
            hint: "the server refused a dry run of this object, so applying it would fail too".to_owned(),
        };
        let place = self.findings.partition_point(|earlier| earlier.order() <= finding.order());
        self.findings.insert(place, finding);
    }
}

/// When a server refuses a finding of [`super::refusals`].
pub enum Refused {
    Always,
    /// If the object still has the fault once the manifest is merged into it.
    IfStored,
    /// If the client asks for strict validation.
    IfStrict,
    IfServerSide,
    /// Unless the kind's definition is installed first.
    UnlessInstalled,
}

impl Finding {
    pub fn refused(&self) -> Refused {
        match self.rule {
            _ if self.severity == Severity::Warning => Refused::IfServerSide,
            rule if rule == limits::MISSING_FIELD || REFUSED_RULES.contains(&rule) => Refused::IfStored,
            shape::UNKNOWN_FIELD => Refused::IfStrict,
            catalog::UNKNOWN_KIND => Refused::UnlessInstalled,
            _ => Refused::Always,
        }
    }

    pub(super) fn order(&self) -> (&str, usize, usize) {
        (&self.file, self.line, self.column)
    }
}
