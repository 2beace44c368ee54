use anyhow::ensure;
use clap::Args;
use jiff::Timestamp;
use serde::Serialize;
use tenure_core::drift::{Changes, Terms};
use tenure_core::naming::Named;
use tenure_core::pattern::Pattern;
use tenure_core::report::{Coverage, Observed, Outcome};
use tenure_declare::settings;
use tenure_engine::Baseline;

use crate::args::{Global, Sources};
use crate::output::text::{self, style, words};
use crate::{output, progress};

const EXAMPLES: &str = "\
Examples:
  tenure accept deploy/web -n shop --path spec.replicas --reason 'scaled up for the sale' --until 7d
  tenure accept -Rf deploy/ --reason 'as inherited'
  tenure accept -A --reason 'as inherited'";

/// Record today's drift as accepted, until it changes again. With no manifests or release, that of `scan`
#[derive(Args, Debug)]
#[command(after_help = EXAMPLES)]
pub struct Accept {
    /// Only that of these objects: TYPE/NAME…, TYPE NAME…, or TYPE
    #[arg(value_name = "OBJECT")]
    objects: Vec<String>,

    /// Why, for whoever reviews the file
    #[arg(long, value_name = "TEXT", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    reason: String,

    /// Only this field and what lies under it; `*` stands for any text
    #[arg(long)]
    path: Option<String>,

    /// Accept it only for this long, such as `7d`
    #[arg(long, value_name = "DURATION", value_parser = crate::args::duration)]
    until: Option<std::time::Duration>,
    #[command(flatten)]
    sources: Sources,
}

#[derive(Serialize)]
struct Recorded {
    #[serde(flatten)]
    coverage: Coverage,
    #[serde(flatten)]
    cluster: Observed,
    file: String,
    #[serde(flatten)]
    changes: Changes,
    /// The `--path`, if no difference lies at or under it.
    #[serde(rename = "unmatchedPath", skip_serializing_if = "Option::is_none")]
    unmatched_path: Option<String>,
}

impl Accept {
    pub fn run(self, global: &Global) -> anyhow::Result<Outcome> {
        let named = Named::parse(&self.objects)?;
        let policy = &global.settings.policy;
        let accepted_file = &global.settings.accepted_file;
        let opening = global.target(self.sources.takes_stdin())?.open_in_background();
        let baseline = if self.sources.is_given(global) {
            Baseline::Sources(self.sources.load(global)?, Default::default())
        } else {
            global.refuse_selector("accept")?;
            Baseline::Records { all_namespaces: global.all_namespaces }
        };
        let cluster = opening.wait()?;

        let mut findings = progress::during("Comparing", "objects", |progress| {
            tenure_engine::compare(&*cluster, baseline, policy, progress)
        })?;
        policy.classify(&mut findings.objects);

        let chosen = Named::choose(
            &named,
            cluster.discovery(),
            global.namespace(),
            findings.objects.iter().map(|it| &it.object),
        )?;
        ensure!(
            named.is_empty() || !chosen.is_empty(),
            "nothing that was compared is {}",
            self.objects.join(" ")
        );
        let path = self.path.clone().map(Pattern::from);
        let now = Timestamp::from_second(Timestamp::now().as_second())?;
        let objects =
            findings.objects.iter().filter(|object| named.is_empty() || chosen.contains(&object.object));
        let until = self.until.map(|length| now.checked_add(length)).transpose()?;
        let mut fields = objects.clone().flat_map(|object| &object.fields);
        let unmatched_path =
            self.path.filter(|_| !fields.any(|it| path.iter().any(|path| path.covers(&it.path))));
        let changes = settings::change_accepted(accepted_file, |accepted| {
            accepted.accept(objects, path.as_ref(), Terms { reason: &self.reason, time: now, until })
        })?;
        let file = accepted_file.display().to_string();
        let recorded = Recorded {
            coverage: findings.coverage(),
            cluster: tenure_engine::observed(&*cluster),
            file,
            changes,
            unmatched_path,
        };
        output::report(global.output, &recorded, describe)?;
        Ok(recorded.coverage.outcome(false))
    }
}

fn describe(recorded: &Recorded) -> String {
    let Recorded { coverage, file, changes: Changes { added, dropped }, .. } = recorded;
    let outdated =
        if *dropped == 0 { String::new() } else { format!(", and dropped {dropped} that no longer held") };
    let done = match added + dropped {
        0 => "There is no new drift to accept".to_owned(),
        _ => format!("Accepted {} in {}{outdated}", words::count(*added, "difference"), style::plain(file)),
    };
    let unmatched = recorded.unmatched_path.as_ref().map(|path| {
        format!(
            "{} --path {} matches no field that differs\n",
            style::paint(style::CAUTION, "note:"),
            style::plain(path)
        )
    });
    format!("{}{}{done}\n", text::gaps(&coverage.gaps), unmatched.unwrap_or_default())
}
