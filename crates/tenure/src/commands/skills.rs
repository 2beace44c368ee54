use std::fs;
use std::path::PathBuf;

use anyhow::anyhow;
use clap::builder::PossibleValuesParser;
use clap::{Args, Subcommand, ValueHint};
use serde::Serialize;
use tenure_core::report::{Coverage, Outcome};

use crate::args::Global;
use crate::output;
use crate::output::text::style::plain;

const SKILLS: [(&str, &str); 5] = [
    ("tenure-change", include_str!("../../skills/tenure-change.md")),
    ("tenure-cloud-identity", include_str!("../../skills/tenure-cloud-identity.md")),
    ("tenure-diagnose", include_str!("../../skills/tenure-diagnose.md")),
    ("tenure-gitops", include_str!("../../skills/tenure-gitops.md")),
    ("tenure-ray", include_str!("../../skills/tenure-ray.md")),
];

/// Teach a coding agent Tenure's workflows
#[derive(Args, Debug)]
pub struct Skills {
    #[command(subcommand)]
    action: Action,
}

#[derive(Debug, Subcommand)]
enum Action {
    /// Write each skill to DIR/skills/NAME/SKILL.md
    Install {
        /// Only these
        #[arg(value_name = "NAME", value_parser = PossibleValuesParser::new(SKILLS.map(|(name, _)| name)))]
        names: Vec<String>,

        /// Where the agent looks, such as .claude
        #[arg(long, default_value = ".", value_hint = ValueHint::DirPath)]
        dir: PathBuf,
    },
}

#[derive(Serialize)]
struct Installed {
    #[serde(flatten)]
    coverage: Coverage,
    files: Vec<String>,
}

impl Skills {
    pub fn run(self, global: &Global) -> anyhow::Result<Outcome> {
        let Action::Install { names, dir } = self.action;
        let mut files = Vec::new();
        for (name, text) in
            SKILLS.into_iter().filter(|(name, _)| names.is_empty() || names.iter().any(|it| it == name))
        {
            let folder = dir.join("skills").join(name);
            let file = folder.join("SKILL.md");
            let written =
                fs::create_dir_all(&folder).and_then(|()| tenure_declare::saving::replace(&file, text));
            written.map_err(|error| anyhow!("cannot write {}: {error}", file.display()))?;
            files.push(file.display().to_string());
        }
        output::report(global.output, &Installed { coverage: Coverage::new([]), files }, |installed| {
            installed.files.iter().map(|file| format!("Wrote {}\n", plain(file))).collect()
        })?;
        Ok(Outcome::Clean)
    }
}
