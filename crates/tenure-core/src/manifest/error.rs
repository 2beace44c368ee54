//! Why a manifest could not be read. An error names fields, never their values, which can be a Secret's.

use std::fmt;
use std::path::Path;

use super::Location;

/// A document or list item that is not a usable object.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct ManifestError {
    pub at: Location,
    pub problem: Problem,
    pub hint: Option<Hint>,
}

/// What is wrong with a manifest.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Problem {
    #[error("{0}")]
    Syntax(tenure_yaml::Cause),
    #[error("expected a Kubernetes object, but found {0}")]
    NotAnObject(&'static str),
    #[error("the object has no `{0}`")]
    Missing(&'static str),
    #[error("`{field}` must be {expected}, but is {found}")]
    WrongType { field: &'static str, expected: &'static str, found: &'static str },
    #[error("`{field}` must be text, but reads as {found}; put it in quotes")]
    NotText { field: String, found: &'static str },
    #[error("`apiVersion` must be a version or a group and version, such as `v1` or `apps/v1`")]
    ApiVersion,
    #[error("`{0}` may not be `.` or `..`, or contain `/` or `%`")]
    NotAPathSegment(&'static str),
    #[error("no cluster serves the group kustomize.config.k8s.io")]
    KustomizeConfig,
}

/// What the input seems to be, if not a manifest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hint {
    Kustomization,
    HelmChart,
}

impl ManifestError {
    pub(super) fn new(at: Location, problem: Problem, document: &str) -> Self {
        let file_name = Path::new(&*at.file).file_name().and_then(|name| name.to_str());
        let hint = match (file_name, &problem) {
            (Some("kustomization.yaml" | "kustomization.yml" | "Kustomization"), Problem::Missing(_))
            | (_, Problem::KustomizeConfig) => Some(Hint::Kustomization),
            (Some("Chart.yaml"), _) => Some(Hint::HelmChart),
            (_, Problem::Syntax(_)) if has_helm_action(document) => Some(Hint::HelmChart),
            _ => None,
        };
        Self { at, problem, hint }
    }
}

/// Whether the text has a Helm template action. `{{` alone proves little, since alert rules and dashboards
/// use it too.
fn has_helm_action(document: &str) -> bool {
    let words = [".Values", ".Release", ".Chart", ".Capabilities", "include ", "template "];
    let mut actions = document.split("{{").skip(1).filter_map(|rest| rest.split("}}").next());
    actions.any(|action| words.iter().any(|word| action.contains(word)))
}

impl fmt::Display for ManifestError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let hint = match self.hint {
            Some(Hint::Kustomization) => " (this looks like a kustomization: give its folder to -k)",
            Some(Hint::HelmChart) => " (this looks like a Helm chart: pipe `helm template` into `-f -`)",
            None => "",
        };
        write!(out, "{}: {}{hint}", self.at, self.problem)
    }
}
