//! Builds the OpenAPI document from the same list of routes as the router, so that the two cannot disagree.
//!
//! Query parameters are described by the types that parse them. The schemas of the response bodies are written by hand
//! in `schemas.json`: they promise only the stable part of each report, and a test checks real answers against them.

use std::sync::Arc;

use axum::routing::MethodRouter;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

use super::app::App;

/// A `GET` route: its handler, and what the OpenAPI document says about it.
pub(super) struct Route {
    pub path: &'static str,
    pub handler: MethodRouter<Arc<App>>,
    operation: Value,
    parameters: Vec<(String, Value)>,
}

impl Route {
    /// A route that answers with text of the given media type. The last segment of `path` is its `operationId`.
    pub fn text(
        path: &'static str,
        summary: &str,
        media_type: &str,
        handler: MethodRouter<Arc<App>>,
    ) -> Self {
        let operation = json!({
            "operationId": path.rsplit('/').next(),
            "summary": summary,
            "responses": {
                "200": {"description": summary, "content": {media_type: {"schema": {"type": "string"}}}},
                "default": component("responses", "Problem"),
            },
        });
        Self { path, handler, operation, parameters: Vec::new() }
    }

    /// A route that parses its query string as `Q`, and answers with a report. `schema` is a key of `schemas.json`.
    pub fn report<Q: JsonSchema>(
        path: &'static str,
        summary: &str,
        schema: &str,
        handler: MethodRouter<Arc<App>>,
    ) -> Self {
        let mut route = Self { parameters: parameters::<Q>(), ..Self::text(path, summary, JSON, handler) };
        let response = &mut route.operation["responses"]["200"];
        response["content"][JSON]["schema"] = component("schemas", schema);
        response["headers"] =
            [CURRENT, CONFIRMED_AT].map(|name| (name, component("headers", name))).into_iter().collect();
        if !route.parameters.is_empty() {
            route.operation["parameters"] =
                route.parameters.iter().map(|(name, _)| component("parameters", name)).collect();
        }
        route
    }

    pub fn with_description(mut self, description: &str) -> Self {
        self.operation["description"] = description.into();
        self
    }

    /// Documents that the handler asks for no token.
    pub fn without_token(mut self) -> Self {
        self.operation["security"] = json!([]);
        self
    }
}

pub(super) const JSON: &str = "application/json";
/// The response headers that say how fresh a report is.
pub(super) const CURRENT: &str = "Tenure-Current";
pub(super) const CONFIRMED_AT: &str = "Tenure-Confirmed-At";

pub(super) fn document(routes: &[Route]) -> Value {
    json!({
        "openapi": "3.1.0",
        "info": {
            "title": "Tenure",
            "version": "1",
            "description": "Read-only answers about one Kubernetes cluster. Later versions may add keys, and values \
                to enumerations.",
        },
        "security": [{}, {"token": []}],
        "paths": Value::from_iter(routes.iter().map(|route| (route.path, json!({"get": route.operation})))),
        "components": {
            "securitySchemes": {"token": {
                "type": "http",
                "scheme": "bearer",
                "description": "A Kubernetes token. Needed unless the server is on loopback.",
            }},
            "parameters": Map::from_iter(routes.iter().flat_map(|route| route.parameters.clone())),
            "headers": {
                CURRENT: {
                    "schema": {"type": "boolean"},
                    "description": "Every watch is open, and changes are judged as they come.",
                },
                CONFIRMED_AT: {
                    "schema": {"type": "string", "format": "date-time"},
                    "description": "Every watch has shown a sign of life since then.",
                },
            },
            "responses": {"Problem": {
                "description": "400 a bad question, 401 no valid token, 403 a foreign Host or Origin, 429 too busy, \
                    503 still syncing or rights could not be checked.",
                "content": {JSON: {"schema": component("schemas", "Problem")}},
            }},
            "schemas": serde_json::from_str::<Value>(include_str!("schemas.json")).unwrap_or_default(),
        },
    })
}

fn component(section: &str, name: &str) -> Value {
    json!({"$ref": format!("#/components/{section}/{name}")})
}

/// An OpenAPI parameter for each field of `Q`, by name. Required parameters come first.
fn parameters<Q: JsonSchema>() -> Vec<(String, Value)> {
    let settings = SchemaSettings::default().with(|settings| settings.inline_subschemas = true);
    let query = settings.into_generator().into_root_schema_for::<Q>().to_value();
    let mut parameters = Vec::new();
    for (name, field) in query["properties"].as_object().into_iter().flatten() {
        // schemars gives an `Option` the type `[T, "null"]`, but a query string has no null.
        let schema = json!({"type": field["type"].get(0).unwrap_or(&field["type"])});
        let mut parameter =
            json!({"name": name, "in": "query", "schema": schema, "description": field["description"]});
        if query["required"].as_array().is_some_and(|required| required.contains(&parameter["name"])) {
            parameter["required"] = true.into();
        }
        // Routes share definitions by key, and most of them require `ref`.
        let key = if name == "ref" && parameter["required"].is_null() { "optionalRef" } else { name };
        parameters.push((key.to_owned(), parameter));
    }
    parameters.sort_by_key(|(_, parameter)| parameter["required"].is_null());
    parameters
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::http::routes::routes;

    #[test]
    fn every_reference_resolves() {
        let document = document(&routes());
        let text = document.to_string();
        let targets: Vec<_> = text.split('"').filter_map(|word| word.strip_prefix('#')).collect();
        assert!(targets.contains(&"/components/schemas/Drift"));
        for target in targets {
            assert!(document.pointer(target).is_some(), "{target}");
        }
    }

    #[test]
    fn routes_agree_on_each_parameter_that_they_share() {
        // The document holds one definition for each name.
        let routes = routes();
        let document = document(&routes);
        for (name, parameter) in routes.iter().flat_map(|route| &route.parameters) {
            assert_eq!(&document["components"]["parameters"][name], parameter);
            assert!(parameter["description"].is_string(), "{name} has no doc comment");
        }
    }
}
