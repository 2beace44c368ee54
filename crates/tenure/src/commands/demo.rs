use std::net::SocketAddr;

use anyhow::Context;
use clap::{Args, ValueEnum};
use tenure_cluster::{ClusterReader, Snapshot};
use tenure_core::drift::Policy;
use tenure_core::manifest;
use tenure_core::naming::Named;
use tenure_core::report::Outcome;
use tenure_engine::{Baseline, Declared, HistoryQuery, Selection};
use tenure_server::{Cluster, Declarations, Listen, Server, Service};

use crate::args::Global;
use crate::args::serving::DEFAULT_ADDRESS;
use crate::output;
use crate::output::text::{self, style};

/// Made by `cargo xtask demo`, on a real API server.
const RECORDING: &[u8] = include_bytes!("../../demo/shop.snapshot");
const MANIFESTS: [(&str, &str); 2] = [
    ("deploy/web.yaml", include_str!("../../demo/deploy/web.yaml")),
    ("deploy/settings.yaml", include_str!("../../demo/deploy/settings.yaml")),
];

/// See what Tenure does, on a built-in recording of a cluster
#[derive(Args, Debug)]
pub struct Demo {
    /// What to show
    #[arg(default_value = "drift", conflicts_with = "serve")]
    topic: Topic,

    /// Show the recording on the page of `tenure serve`
    #[arg(long)]
    serve: bool,

    /// The loopback address of that page
    #[arg(long, value_name = "ADDR", default_value = DEFAULT_ADDRESS, requires = "serve")]
    listen: SocketAddr,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Topic {
    Drift,
    Plan,
    History,
}

impl Demo {
    pub fn run(self, global: &Global) -> anyhow::Result<Outcome> {
        let cluster = Snapshot::from_bytes("the demo's recording", RECORDING, None)?;
        let mut manifests = Vec::new();
        for (file, text) in MANIFESTS {
            manifests.extend(manifest::parse_stream(&file.into(), text).collect::<Result<Vec<_>, _>>()?);
        }
        let declared = Declared::Manifests(manifests, Default::default());
        if self.serve {
            let server = Server::bind(Listen { address: self.listen, tls: None, authenticate: false })?;
            let declarations = Declarations::fixed(Baseline::Sources(declared, Default::default()));
            return super::serve::run(
                server,
                Service::new(Cluster::Recorded(cluster.into()), Policy::default()),
                declarations,
                None,
            );
        }
        match self.topic {
            Topic::Drift => show_drift(global, &cluster, declared),
            Topic::Plan => show_plan(global, &cluster, declared),
            Topic::History => show_history(global, &cluster),
        }?;
        Ok(Outcome::Clean)
    }
}

const STORY: &str =
    "A shop was deployed from deploy/, then edited by hand. This is a recording of its cluster.";

fn show_drift(global: &Global, cluster: &Snapshot, declared: Declared) -> anyhow::Result<()> {
    let baseline = Baseline::Sources(declared, Default::default());
    let report = tenure_engine::drift_report(cluster, baseline, &Policy::default(), &|_, _| {})?;
    let named = |words: &str| Named::parse(&[words.to_owned()]);
    let status = tenure_engine::status(
        cluster,
        tenure_core::rules::Rules::NONE,
        &named("deploy/billing")?,
        &Selection::default(),
    )?;
    let pod = status
        .asked()
        .find_map(|entry| entry.health.from.as_ref())
        .context("the recording has no failing Pod")?;
    let pod = format!("pod/{}", pod.name);
    let why = tenure_engine::why(cluster, &named(&pod)?.remove(0))?;
    let then = cluster.about().taken.unwrap_or_default();
    output::report(global.output, &report, |report| {
        [
            remark(STORY),
            step("tenure diff -f deploy/", &text::drift::render(report, then)),
            step("tenure status deploy/billing", &text::status::render(&status)),
            step(&format!("tenure why {pod}"), &text::why::render(&why)),
            remark("There is more in `tenure demo plan` and `tenure demo history`.")
                + &remark("Now try it on yours: tenure diff -Rf FOLDER. It only reads."),
        ]
        .join("\n")
    })
}

fn show_plan(global: &Global, cluster: &Snapshot, declared: Declared) -> anyhow::Result<()> {
    let plan =
        tenure_engine::plan(cluster, declared, None, Default::default(), &Policy::default(), &|_, _| {})?;
    output::report(global.output, &plan, |plan| {
        [remark(STORY), step("tenure plan -f deploy/", &text::plan::render(plan))].join("\n")
    })
}

fn show_history(global: &Global, cluster: &Snapshot) -> anyhow::Result<()> {
    let query = HistoryQuery {
        object: Some(Named::parse_one(&["deploy/web".to_owned()])?),
        all_namespaces: false,
        since: None,
        limit: usize::MAX,
        audit_logs: &[],
        store: None,
        may_see: &|_| true,
    };
    let history = tenure_engine::history(cluster, &Policy::default().classes, &query)?;
    output::report(global.output, &history, |history| {
        [remark(STORY), step("tenure history deploy/web", &text::history::render(history))].join("\n")
    })
}

fn remark(text: &str) -> String {
    format!("{}\n", style::paint(style::QUIET, text))
}

fn step(command: &str, answer: &str) -> String {
    format!("{}\n{answer}", style::paint(style::STRONG, &format!("$ {command}")))
}
