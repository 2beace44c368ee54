//! Renders a chart with the user's `helm template`.

mod chart;
pub(crate) mod values;

use std::sync::{Arc, LazyLock};

use regex::Regex;
use tenure_declare::Capabilities;

pub(crate) use self::chart::Chart;
use crate::Result;
use crate::pass::Pass;
use crate::tools::{Run, STAGE, Tool};

/// A call of `helm template` that is being put together.
#[derive(Default)]
pub(crate) struct Template {
    pub run: Run,
}

impl Template {
    pub fn flag(&mut self, name: &str) {
        self.run.arguments.push(format!("--{name}"));
    }

    pub fn option(&mut self, name: &str, value: &str) {
        self.run.arguments.push(format!("--{name}={value}"));
    }

    /// Copies bytes beside the chart, and gives their path for an argument.
    pub fn input(&mut self, bytes: Vec<u8>) -> Result<String> {
        let path = format!("inputs/{}", self.run.arguments.len());
        self.run.add_file(&path, bytes)?;
        Ok(format!("{STAGE}/{path}"))
    }

    /// Later values win.
    pub fn values(&mut self, bytes: Vec<u8>) -> Result<()> {
        let path = self.input(bytes)?;
        self.option("values", &path);
        Ok(())
    }

    pub fn capabilities(&mut self, cluster: &Capabilities) {
        cluster.version.iter().for_each(|version| self.option("kube-version", version));
        cluster.apis.iter().for_each(|api| self.option("api-versions", api));
    }

    /// `chart` is [`Chart::argument`], or the name of a remote chart.
    pub fn render(mut self, pass: &mut Pass<'_>, release: &str, chart: &str) -> Result<Arc<str>> {
        self.run.arguments.extend(["--", release, chart].map(str::to_owned));
        pass.output(Tool::Helm, self.run)
    }
}

static TEMPLATE: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"[\w.-]+/(?:[\w./-]+/)?templates/[\w./-]+(?::\d+)?").ok());

/// Says why Helm failed. Its own message can quote values, so only a template's name and a known cause are passed on.
pub(crate) fn explain(message: &str) -> String {
    const CAUSES: [(&str, &str); 9] = [
        ("unknown flag", "this chart needs Helm 3.16 or later"),
        ("execution error at", "the chart refuses these values"),
        ("specifications of the schema", "the values do not fit the chart's schema"),
        ("YAML parse error", "its output is not valid YAML"),
        ("parse error", "the template is not valid"),
        ("nil pointer", "a value is missing"),
        ("requires kubeVersion", "the chart is not for this version of Kubernetes"),
        ("missing in charts/", "a dependency is missing"),
        ("failed to parse", "a values file is not valid YAML"),
    ];
    let place = TEMPLATE.as_ref().and_then(|template| template.find(message));
    let place = place.map(|place| format!(" on {}", place.as_str())).unwrap_or_default();
    let cause = CAUSES.iter().find(|(phrase, _)| message.contains(phrase));
    format!("helm failed{place}{}", cause.map(|(_, cause)| format!(": {cause}")).unwrap_or_default())
}
