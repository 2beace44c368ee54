use clap::Args;
use tenure_core::report::Outcome;

use crate::output::{self, Format};

/// Print the JSON Schema of the composites, for an editor's completion
#[derive(Args, Debug)]
pub struct Schema {}

impl Schema {
    pub fn run(self) -> anyhow::Result<Outcome> {
        output::report(Format::Json, &tenure_declare::composites::json_schema(), |_| String::new())?;
        Ok(Outcome::Clean)
    }
}
