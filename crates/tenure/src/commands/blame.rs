use clap::Args;
use tenure_core::report::Outcome;

use crate::args::{Global, OneObject};
use crate::output::{self, text};

const EXAMPLES: &str = "\
Examples:
  tenure blame deploy/web -n shop
  tenure blame deploy/web --path spec.template";

/// Show an object with who wrote each field
#[derive(Args, Debug)]
#[command(after_help = EXAMPLES)]
pub struct Blame {
    #[command(flatten)]
    object: OneObject,

    /// Only this field, and what lies below it. `*` matches any text
    #[arg(long)]
    path: Option<String>,
}

impl Blame {
    pub fn run(self, global: &Global) -> anyhow::Result<Outcome> {
        let (named, only) = (self.object.named(global, "blame")?, self.path.clone().map(Into::into));
        let report = tenure_engine::blame(
            &*global.target(false)?.open()?,
            &global.settings.policy.classes,
            &named,
            only.as_ref(),
        )?;
        if let Some(path) =
            self.path.filter(|_| report.fields.is_empty() && report.outcome() == Outcome::Clean)
        {
            anyhow::bail!("{} has no field {path}", report.heading.subject.object);
        }
        output::report(global.output, &report, text::blame::render)?;
        Ok(report.outcome())
    }
}
