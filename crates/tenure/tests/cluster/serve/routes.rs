//! The routes keep to their description, and refuse what they should.

use serde_json::Value;
use tenure_lab::{Lab, Served};

use crate::cli::Tenure;

fn demo() -> Served {
    Lab::shared().admin().serve(env!("CARGO_BIN_EXE_tenure"), "demo --serve")
}

/// Checks the keywords that the description uses.
fn check(description: &Value, schema: &Value, value: &Value) {
    let each = |key: &str| schema[key].as_array().cloned().unwrap_or_default();
    if let Some(target) = schema["$ref"].as_str() {
        check(description, description.pointer(&target[1..]).unwrap(), value);
    }
    each("allOf").iter().for_each(|part| check(description, part, value));
    each("required")
        .iter()
        .for_each(|key| assert!(value.get(key.as_str().unwrap()).is_some(), "no {key} in {value}"));
    assert!(each("enum").is_empty() || each("enum").contains(value), "{value} is not in {schema}");
    let fits = match schema["type"].as_str() {
        Some("string") => value.is_string(),
        Some("boolean") => value.is_boolean(),
        Some("integer") => value.is_u64(),
        Some("object") => value.is_object(),
        Some("array") => value.is_array(),
        _ => true,
    };
    assert!(fits, "{value} is no {}", schema["type"]);
    value.as_array().into_iter().flatten().for_each(|item| check(description, &schema["items"], item));
    for (key, property) in schema["properties"].as_object().into_iter().flatten() {
        value.get(key).into_iter().for_each(|member| check(description, property, member));
    }
}

#[test]
fn every_described_route_answers_as_described() {
    let served = demo();
    let description = served.get("/api/v1/openapi.json").json();
    let mut checked = 0;
    for (path, item) in
        description["paths"].as_object().unwrap().iter().filter(|(path, _)| !path.ends_with("changes"))
    {
        let query = if item["get"]["parameters"].to_string().contains("/ref") {
            "?ref=deploy/web&namespace=shop"
        } else {
            ""
        };
        let answer = served.get(&format!("{path}{query}"));
        let (format, content) =
            item["get"]["responses"]["200"]["content"].as_object().unwrap().iter().next().unwrap();
        assert!(
            answer.status == 200 && answer.headers["content-type"].to_str().unwrap().starts_with(format),
            "{path}"
        );
        if format == "application/json" {
            check(&description, &content["schema"], &answer.json());
            checked += 1;
        }
    }
    assert_eq!(checked, 10);
}

#[test]
fn other_sites_and_bad_questions_are_refused_with_the_reason() {
    let served = demo();
    let status = |name, value| served.get_with("/api/v1/scan", &[(name, value)]).status;
    let foreign = [
        ("Host", "evil.example"),
        ("Host", "127.0.0.1.evil.example"),
        ("Origin", "http://localhost:1"),
        ("Origin", "null"),
    ];
    assert_eq!(foreign.map(|(name, value)| status(name, value)), [403; 4]);
    assert_eq!(
        [status("Host", "localhost:80"), status("Host", "[::1]"), status("Origin", &served.url)],
        [200; 3]
    );
    assert!(
        served.get("/").headers["content-security-policy"].to_str().unwrap().contains("default-src 'self'")
    );

    for (question, reason) in [
        ("why", "name an object"),
        ("why?ref=deploy", "name one object"),
        ("tree?ref=deplyo/web", "did you mean"),
        ("impact?ref=deploy/web&namespace=a/b", "namespace"),
        ("status?ref=pods&selector=a%20b", "selector"),
        ("scan?namespace=shop", "unknown field"),
        ("status?ref=deploy/web&selector=a", "not with names"),
        ("orphans?ref=deploy/web", "only a namespace"),
    ] {
        let answer = served.get(&format!("/api/v1/{question}"));
        assert!(answer.status == 400 && answer.text.contains(reason), "{question}: {}", answer.text);
    }
    // The address is checked before anything listens on it.
    assert!(
        Lab::shared().admin().tenure("serve --listen 0.0.0.0:0").exits(2).stderr.contains("needs --tls-cert")
    );
}

#[test]
fn the_example_alerts_and_dashboard_ask_only_for_series_that_are_served() {
    let examples = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/serve");
    let [alerts, dashboard] = ["alerts.yaml", "dashboard.json"]
        .map(|name| std::fs::read_to_string(format!("{examples}/{name}")).unwrap());
    let dashboard: serde_json::Value = dashboard.parse().unwrap();
    let queries =
        dashboard["panels"].as_array().unwrap().iter().map(|it| it["targets"][0]["expr"].as_str().unwrap());
    let queries = queries.fold(alerts, |all, query| all + "\n" + query);

    let metrics = demo().get("/metrics").text;
    let selector = regex::Regex::new(
        r#"(?:by \((\w+)\) \()?(tenure_\w+)(?:\{(?:job="\$job",? ?)?(?:(\w+)=~?"(.*?)")?\})?"#,
    )
    .unwrap();
    assert!(selector.find_iter(&queries).count() > 14);
    for found in selector.captures_iter(&queries) {
        let name = &found[2];
        let mut wanted = vec![format!("# TYPE {name} gauge")];
        // Prometheus adds `job`.
        wanted.extend(
            found
                .get(1)
                .filter(|label| label.as_str() != "job")
                .map(|label| format!("{name}{{{}=", label.as_str())),
        );
        let values = found.get(4).into_iter().flat_map(|values| values.as_str().split('|'));
        wanted.extend(values.map(|value| format!("{name}{{{}=\"{value}\"}}", &found[3])));
        assert!(wanted.iter().all(|text| metrics.contains(text)), "{wanted:?}\n{metrics}");
    }
}
