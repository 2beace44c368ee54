use std::io::Write;
use std::path::PathBuf;

use clap::{Args, ValueHint};
use serde::Serialize;
use serde_json::Value;
use tenure_core::ObjectRef;
use tenure_core::report::{Coverage, Outcome};
use tenure_declare::bundle;

use crate::args::{AllowEmpty, Global, Manifests};
use crate::output::text::{style, words};
use crate::output::{self, Format};

/// Print the manifests that the sources and composites come to. It asks no cluster
#[derive(Args, Debug)]
#[command(after_help = "Examples:\n  tenure build -e prod\n  tenure build -e prod --out built/prod")]
pub struct Build {
    #[command(flatten)]
    manifests: Manifests,

    /// Write a file for each object to this folder, with an integrity.json that `apply` verifies
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    out: Option<PathBuf>,

    #[command(flatten)]
    allow_empty: AllowEmpty,
}

/// The JSON output, shaped so that kubectl reads it as a List.
#[derive(Serialize)]
struct Built<'b> {
    #[serde(flatten)]
    coverage: Coverage,
    kind: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    composite: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    items: Vec<&'b Value>,
}

impl Build {
    pub fn run(self, global: &Global) -> anyhow::Result<Outcome> {
        let manifest_sources = self.manifests.manifest_sources(global)?;
        let declared = manifest_sources.load()?;
        // A selector can leave out every object of a file, which would then look empty.
        let mut omissions = if global.has_selector() {
            Vec::new()
        } else {
            self.allow_empty.omissions(&manifest_sources.inputs, &declared)?
        };
        let objects = tenure_engine::build(declared, &mut omissions)?;
        for omission in &omissions {
            _ = writeln!(
                anstream::stderr(),
                "{} {}",
                style::paint(style::CAUTION, "warning:"),
                style::plain(&omission.to_string())
            );
        }
        let texts =
            || objects.iter().map(|(id, object)| (ObjectRef::clone(id), tenure_yaml::to_yaml(object)));
        let built = |composite, items| Built { coverage: Coverage::new([]), kind: "List", composite, items };
        match &self.out {
            Some(folder) => {
                let composite = bundle::write(folder, &Vec::from_iter(texts()), &omissions)?;
                let done = format!(
                    "Built {} in {}, sha256 {composite}\n",
                    words::count(objects.len(), "object"),
                    style::plain(&folder.to_string_lossy())
                );
                output::report(global.output, &built(Some(composite), Vec::new()), |_| done)?;
            }
            None if global.output == Format::Json => {
                output::report(
                    Format::Json,
                    &built(None, objects.iter().map(|(_, object)| object).collect()),
                    |_| String::new(),
                )?;
            }
            None => output::raw(|out| texts().try_for_each(|(_, text)| write!(out, "---\n{text}")))?,
        }
        Ok(Outcome::Clean)
    }
}
