//! The arguments of the tools. The doc comments of fields become the descriptions that the client's model reads.
//!
//! Unknown keys are refused: a misspelt `namespace` would otherwise get an answer about a different namespace.

use std::num::NonZeroUsize;

use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
pub struct Page {
    /// How many entries to skip. Use `cut.nextOffset` of the previous answer.
    #[serde(default)]
    pub offset: usize,
    /// The most entries to return; by default as many as fit. With 1, that entry is shortened least.
    pub limit: Option<NonZeroUsize>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Scan {
    /// The namespace to look in; by default the server's.
    pub namespace: Option<String>,
    /// Look in every namespace, and at cluster-scoped objects.
    #[serde(default)]
    pub all_namespaces: bool,
    /// Also list the objects that are in sync and the releases that are healthy.
    #[serde(default)]
    pub include_in_sync: bool,
    #[serde(flatten)]
    pub page: Page,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Diff {
    /// Helm releases, as NAME or NAMESPACE/NAME. Leave out to use the sources that the server was started with.
    #[serde(default)]
    pub releases: Vec<String>,
    /// Where bare release names are looked for, and where manifests that name no namespace belong. Not a filter.
    pub namespace: Option<String>,
    /// Also list the objects that are in sync and the releases that are healthy.
    #[serde(default)]
    pub include_in_sync: bool,
    #[serde(flatten)]
    pub page: Page,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Status {
    /// Each is TYPE/NAME, such as `deploy/web`, or TYPE for all of a type, such as `statefulsets`. With `namespace` or
    /// `allNamespaces`, an empty list asks for all that is not healthy.
    #[serde(default)]
    pub objects: Vec<String>,
    /// The namespace to look in; by default the server's.
    pub namespace: Option<String>,
    /// Look in every namespace. Only with types, not with names.
    #[serde(default)]
    pub all_namespaces: bool,
    /// A label selector, such as `app=web,tier!=db`. Only with types, not with names.
    pub selector: Option<String>,
    #[serde(flatten)]
    pub page: Page,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OneObject {
    /// TYPE/NAME as for kubectl, such as `deploy/web` or `certificates.cert-manager.io/shop`.
    pub object: String,
    /// The object's namespace; by default the server's.
    pub namespace: Option<String>,
    #[serde(flatten)]
    pub page: Page,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Orphans {
    /// The namespace to look in; by default the server's.
    pub namespace: Option<String>,
    /// Look in every namespace, and at cluster-scoped objects.
    #[serde(default)]
    pub all_namespaces: bool,
    /// Also list the ConfigMaps, Secrets, claims and service accounts that nothing known uses.
    #[serde(default)]
    pub unused: bool,
    #[serde(flatten)]
    pub page: Page,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Plan {
    /// A git revision, such as `origin/main`. It shows what has left the sources, and marks as `already` what
    /// deploying that revision would do too.
    pub base: Option<String>,
    /// Also list the objects that stay as they are.
    #[serde(default)]
    pub include_unchanged: bool,
    #[serde(flatten)]
    pub page: Page,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Compare {
    /// A namespace of the server's cluster, or a side that the user gave `tenure mcp --side`, such as `env:staging`.
    pub a: String,
    /// As `a`.
    pub b: String,
    /// Also list the objects that are the same on both sides.
    #[serde(default)]
    pub include_same: bool,
    #[serde(flatten)]
    pub page: Page,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Blame {
    /// TYPE/NAME as for kubectl, such as `deploy/web`.
    pub object: String,
    /// The object's namespace; by default the server's.
    pub namespace: Option<String>,
    /// Only this field and what lies below it, such as `spec.replicas`.
    pub path: Option<String>,
    #[serde(flatten)]
    pub page: Page,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct History {
    /// TYPE/NAME, such as `deploy/web` or `release/shop`. Leave out for all in the namespace.
    pub object: Option<String>,
    /// The namespace to look in; by default the server's.
    pub namespace: Option<String>,
    /// Look in every namespace, and at cluster-scoped objects.
    #[serde(default)]
    pub all_namespaces: bool,
    /// How many minutes back to look; by default as far as there is a record.
    pub minutes: Option<u32>,
    #[serde(flatten)]
    pub page: Page,
}
