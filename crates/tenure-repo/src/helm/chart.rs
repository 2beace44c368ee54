//! Finds the files of a chart and of its dependencies.

use std::io::Read;
use std::sync::LazyLock;

use flate2::read::GzDecoder;
use regex::bytes::Regex;
use serde_json::Value;
use tenure_yaml::limits::INPUT_BYTES;

use crate::tools::{Run, STAGE};
use crate::tree::{Tree, child, file_name, join};
use crate::yaml::{self, items, text};
use crate::{Result, failed};

const MOST_NESTING: usize = 8;
/// The dialects of JSON Schema that Helm has built in.
const DIALECTS: [&str; 6] = [
    "schema",
    "draft-04/schema",
    "draft-06/schema",
    "draft-07/schema",
    "draft/2019-09/schema",
    "draft/2020-12/schema",
];

static ASKS_CLUSTER: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r#"(?-u)\blookup\s+["$(.]|\.Release\.Revision"#).ok());

/// A chart whose files have been added to a run.
pub(crate) struct Chart {
    /// Where its copy is.
    path: String,
    /// Its folder in the repository, unless it is an archive.
    pub folder: Option<String>,
    pub metadata: Value,
    /// A dependency that is not in the repository.
    pub remote_dependency: Option<String>,
}

impl Chart {
    /// `path` is that of a folder or an archive.
    pub fn add(tree: &Tree, path: &str, run: &mut Run) -> Result<Self> {
        let mut chart = Self {
            path: "chart".to_owned(),
            folder: tree.folder(path).ok(),
            metadata: Value::Null,
            remote_dependency: None,
        };
        match tree.file(path)? {
            Some(archive) => {
                chart.path += ".tgz";
                run.add_file(&chart.path, archive.read(path)?)?;
            }
            None => chart.metadata = chart.add_folder(tree, &tree.folder(path)?, "chart", run, 0)?,
        }
        // The schemas in an archive are not looked at.
        if run.files().any(|(path, _)| path.ends_with(".tgz")) {
            run.arguments.push("--skip-schema-validation".to_owned());
        }
        Ok(chart)
    }

    /// Returns the chart's metadata.
    fn add_folder(
        &mut self,
        tree: &Tree,
        folder: &str,
        copy: &str,
        run: &mut Run,
        depth: usize,
    ) -> Result<Value> {
        let settings = |name| yaml::mapping(&child(folder, name), &tree.read(&child(folder, name))?);
        let (metadata, files) = (settings("Chart.yaml")?, tree.files_below(folder)?);
        for (name, content) in &files {
            let bytes = content.read(&child(folder, name))?;
            if file_name(name) != "values.schema.json"
                || serde_json::from_slice(&bytes).is_ok_and(|it| stands_alone(&it))
            {
                run.add_file(&child(copy, name), bytes)?;
            }
        }
        let requirements = settings("requirements.yaml").unwrap_or_default();
        for dependency in items(&metadata["dependencies"]).chain(items(&requirements["dependencies"])) {
            let (name, repository) = (text(&dependency["name"]), text(&dependency["repository"]));
            let is_it = |path: &str| {
                let rest = path.strip_prefix("charts/").and_then(|path| path.strip_prefix(name));
                rest.is_some_and(|rest| {
                    rest == "/Chart.yaml" || rest.starts_with('-') && rest.ends_with(".tgz")
                })
            };
            match repository.strip_prefix("file://") {
                _ if repository.is_empty() || files.iter().any(|(path, _)| is_it(path)) => {}
                Some(_) if depth == MOST_NESTING => {
                    return Err(failed(format!("{folder} is nested too deeply")));
                }
                Some(path) => {
                    let copy = format!("{copy}/charts/{}", name.replace(['/', '.'], "-"));
                    self.add_folder(tree, &tree.folder(&join(folder, path)?)?, &copy, run, depth + 1)?;
                }
                None => self.remote_dependency = Some(name.to_owned()),
            }
        }
        Ok(metadata)
    }

    pub fn argument(&self) -> String {
        format!("{STAGE}/{}", self.path)
    }

    /// Replaces one file of the chart's copy.
    pub fn rewrite(&self, run: &mut Run, name: &str, content: &Value) -> Result<()> {
        if self.metadata.is_null() {
            return Err(crate::Unrendered::OnlyOnRecord("Flux repackages its chart's archive".to_owned()));
        }
        run.add_file(&child(&self.path, name), tenure_yaml::to_yaml(content).into_bytes())
    }

    /// Whether a template uses what only a real install knows: other objects, or the number of the revision.
    pub fn asks_cluster(run: &Run) -> bool {
        run.files().any(|(path, bytes)| match path.ends_with(".tgz") {
            true => {
                let mut archive = Vec::new();
                _ = GzDecoder::new(bytes).take(INPUT_BYTES as u64).read_to_end(&mut archive);
                asks_cluster(&archive)
            }
            false => path.contains("/templates/") && !path.ends_with("NOTES.txt") && asks_cluster(bytes),
        })
    }
}

fn asks_cluster(template: &[u8]) -> bool {
    ASKS_CLUSTER.as_ref().is_some_and(|pattern| pattern.is_match(template))
}

/// Whether a JSON Schema refers to nothing but itself. Helm would fetch or open anything else.
fn stands_alone(schema: &Value) -> bool {
    let is_own = |(key, value): (&String, &Value)| match (key.as_str(), value.as_str()) {
        ("$ref" | "$dynamicRef" | "$recursiveRef", Some(target)) => target.starts_with('#'),
        ("$schema", Some(dialect)) => {
            let address = dialect.split_once("://").map_or("", |it| it.1).trim_end_matches('#');
            DIALECTS.iter().any(|known| address.strip_prefix("json-schema.org/") == Some(known))
        }
        _ => stands_alone(value),
    };
    items(schema).all(stands_alone) && yaml::entries(schema).all(is_own)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn helm_gets_no_schema_that_it_would_fetch_something_for() {
        for (schema, is_kept) in [
            (r##"{"$schema": "http://json-schema.org/draft-07/schema#", "allOf": [{"$ref": "#/a"}]}"##, true),
            (r#"{"$schema": "http://127.0.0.1/meta.json"}"#, false),
            (r#"{"allOf": [{"\u0024ref": "file:///etc/passwd"}]}"#, false),
        ] {
            let (tree, mut run) =
                (Tree::of(&[("c/Chart.yaml", "{}"), ("c/values.schema.json", schema)]), Run::default());
            Chart::add(&tree, "c", &mut run).unwrap();
            assert_eq!(run.files().any(|(path, _)| path.ends_with("schema.json")), is_kept, "{schema}");
        }
        let mut run = Run::default();
        Chart::add(&Tree::of(&[("c/Chart.yaml", "{}"), ("c/charts/a-1.tgz", "")]), "c", &mut run).unwrap();
        assert_eq!(run.arguments, ["--skip-schema-validation"]);
    }
}
