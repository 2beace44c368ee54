//! The query strings of the API. The doc comment of a parameter's type is its description in the OpenAPI document.
//!
//! Unknown parameters are refused: ignoring a misspelt `namespace` would answer a different question. A field marked
//! `schemars(skip)` belongs to another route, and is parsed only to refuse it with a better message.

use axum::extract::Query;
use axum::http::{StatusCode, Uri};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tenure_core::naming::{Named, NamespaceName, NamingError};
use tenure_core::selector::Selector;
use tenure_engine::Selection;

use super::app::Problem;

/// TYPE/NAME as for kubectl, such as `deploy/web`. `status` also takes a TYPE alone.
#[derive(Deserialize, JsonSchema)]
struct Ref(String);

/// Without it, a named object is in the server's namespace, and a search covers all that it follows.
#[derive(Clone, Deserialize, JsonSchema)]
pub(super) struct Namespace(#[schemars(with = "String")] NamespaceName);

/// A label selector, for a TYPE alone.
#[derive(Deserialize, JsonSchema)]
struct Labels(String);

/// Words that must all match. Each is a part of NAMESPACE/NAME, a TYPE as for kubectl, or TYPE/PART.
#[derive(Deserialize, JsonSchema)]
struct Words(String);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct NoQuery {}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ObjectQuery {
    #[schemars(required)]
    r#ref: Option<Ref>,
    pub namespace: Option<Namespace>,
    #[schemars(skip)]
    selector: Option<Labels>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct StatusQuery {
    #[schemars(required)]
    r#ref: Option<Ref>,
    pub namespace: Option<Namespace>,
    selector: Option<Labels>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct OrphansQuery {
    #[schemars(skip)]
    r#ref: Option<Ref>,
    pub namespace: Option<Namespace>,
    /// Also list the ConfigMaps, Secrets, claims and service accounts that nothing known uses.
    #[serde(default)]
    pub unused: bool,
    #[schemars(skip)]
    selector: Option<Labels>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct SearchQuery {
    q: Option<Words>,
    pub namespace: Option<Namespace>,
}

/// How far back to look, such as `90m` or `48h`.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Since(#[schemars(with = "String")] pub jiff::SignedDuration);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct HistoryQuery {
    r#ref: Option<Ref>,
    pub namespace: Option<Namespace>,
    pub since: Option<Since>,
    /// The most entries to give: 100 unless given, and at most 1,000.
    limit: Option<usize>,
}

pub(super) fn parse<Q: DeserializeOwned>(uri: &Uri) -> Result<Q, Problem> {
    Query::try_from_uri(uri).map(|Query(query)| query).map_err(|error| bad_request(error.body_text()))
}

impl Namespace {
    pub fn as_str(&self) -> &str {
        &self.0.0
    }
}

impl ObjectQuery {
    pub fn object(&self) -> Result<Named, Problem> {
        Ok(Named::only(named(&self.r#ref, &self.selector)?)?)
    }

    /// The `ref` parameter as the caller wrote it.
    pub fn written_ref(&self) -> Option<&str> {
        self.r#ref.as_ref().map(|Ref(word)| word.as_str())
    }
}

impl StatusQuery {
    pub fn objects(&self) -> Result<Vec<Named>, Problem> {
        named(&self.r#ref, &self.selector)
    }

    pub fn selection(&self, all_namespaces: bool) -> Result<Selection, Problem> {
        let labels = labels(&self.selector);
        Selector::parse(&labels).map_err(|error| bad_request(format!("selector: {error}")))?;
        Ok(Selection { all_namespaces, labels })
    }
}

impl OrphansQuery {
    pub fn check(&self) -> Result<(), Problem> {
        if self.r#ref.is_some() || self.selector.is_some() {
            return Err(bad_request("this question takes only a namespace"));
        }
        Ok(())
    }
}

impl HistoryQuery {
    pub fn object(&self) -> Result<Option<Named>, Problem> {
        self.r#ref.as_ref().map(|Ref(word)| Ok(Named::parse_one(std::slice::from_ref(word))?)).transpose()
    }

    pub fn limit(&self) -> usize {
        self.limit.unwrap_or(100).min(1000)
    }
}

impl SearchQuery {
    pub fn text(&self) -> &str {
        self.q.as_ref().map_or("", |Words(text)| text)
    }
}

fn named(r#ref: &Option<Ref>, selector: &Option<Labels>) -> Result<Vec<Named>, Problem> {
    let Ref(word) = r#ref.as_ref().ok_or_else(|| bad_request("name an object, as in ref=deploy/web"))?;
    let named = Named::parse(std::slice::from_ref(word))?;
    Selection { all_namespaces: false, labels: labels(selector) }.check(&named)?;
    Ok(named)
}

fn labels(selector: &Option<Labels>) -> String {
    selector.as_ref().map(|Labels(labels)| labels.clone()).unwrap_or_default()
}

fn bad_request(reason: impl ToString) -> Problem {
    Problem(StatusCode::BAD_REQUEST, reason.to_string())
}

impl From<NamingError> for Problem {
    fn from(error: NamingError) -> Self {
        bad_request(error)
    }
}
