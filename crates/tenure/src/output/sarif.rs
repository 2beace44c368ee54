//! Results as SARIF 2.1.0, which code scanning shows beside the lines that they are about.

use std::collections::BTreeSet;
use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use zizmor_sarif::{
    ArtifactContent, ArtifactLocation, Invocation, Location, Message, PhysicalLocation, Region,
    ReportingDescriptor, Result, ResultLevel, Run, Sarif, Tool, ToolComponent,
};

use super::results::{Entry, Level, Results};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub fn document(results: &Results) -> Sarif {
    let entries =
        Vec::from_iter(results.suites.iter().flat_map(|suite| &suite.1).filter(|it| it.level != Level::Fine));
    let rule = |id: &str| ReportingDescriptor {
        id: id.to_owned(),
        name: None,
        help: None,
        help_uri: None,
        properties: None,
    };
    let driver = ToolComponent {
        name: "tenure".to_owned(),
        semantic_version: Some(env!("CARGO_PKG_VERSION").to_owned()),
        rules: BTreeSet::from_iter(entries.iter().map(|it| it.rule)).into_iter().map(rule).collect(),
        version: None,
        download_uri: None,
        information_uri: None,
    };
    let run = Run {
        tool: Tool { driver },
        invocations: vec![Invocation {
            execution_successful: entries.iter().all(|it| it.level != Level::Unobserved),
        }],
        results: entries.into_iter().map(result).collect(),
    };
    Sarif {
        schema: Some("https://json.schemastore.org/sarif-2.1.0.json".to_owned()),
        version: "2.1.0".to_owned(),
        runs: vec![run],
    }
}

fn result(entry: &Entry) -> Result {
    let level = match entry.level {
        Level::Error => ResultLevel::Error,
        Level::Unobserved | Level::Warning => ResultLevel::Warning,
        Level::Note | Level::Fine => ResultLevel::Note,
    };
    // GitHub refuses a whole upload for one result without a location.
    let (file, line) = entry.at.as_ref().map_or(("cluster", 1), |at| (&at.file, at.line));
    let [line, column] = [line, entry.column].map(|it| i64::try_from(it).unwrap_or(1));
    let region = Region {
        start_line: line,
        end_line: line,
        start_column: column,
        end_column: column + 1,
        snippet: ArtifactContent { text: String::new() },
        source_language: "yaml".to_owned(),
    };
    let physical_location =
        Some(PhysicalLocation { artifact_location: ArtifactLocation { uri: uri(file) }, region });
    Result {
        rule_id: Some(entry.rule.to_owned()),
        level: Some(level),
        // In a message, brackets would make a link and braces a placeholder.
        message: Message { text: entry.message.replace("](", "\\](").replace('{', "{{").replace('}', "}}") },
        locations: vec![Location {
            physical_location,
            id: None,
            logical_locations: Vec::new(),
            message: None,
        }],
        code_flows: Vec::new(),
        kind: None,
        properties: None,
    }
}

/// Relative to the working folder, where the file is below that.
fn uri(file: &str) -> String {
    let relative = std::env::current_dir()
        .ok()
        .and_then(|here| Path::new(file).strip_prefix(here).ok()?.to_str())
        .unwrap_or(file);
    utf8_percent_encode(relative.replace('\\', "/").trim_start_matches("./"), ESCAPED).to_string()
}
