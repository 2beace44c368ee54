//! The commands that the agent skills quote.

use std::fs;

use super::project::Project;
use crate::cli::Tenure;
use crate::manual::blocks;

#[test]
fn every_command_that_a_skill_quotes_works() {
    let project = Project::new();
    let installed = project.user.tenure("skills install -o json").exits(0).json()["files"].take();
    let mut files: Vec<String> = serde_json::from_value(installed).unwrap();
    // The others ask about what this one deploys.
    files.sort_by_key(|file| !file.contains("tenure-change"));
    assert_eq!(files[0], "./skills/tenure-change/SKILL.md");

    for file in files {
        let skill = fs::read_to_string(project.user.folder().join(&file)).unwrap();
        for manifest in blocks(&skill, "yaml") {
            project.user.write(manifest.lines().next().unwrap().strip_prefix("# ").unwrap(), manifest);
        }
        let commands: Vec<_> = blocks(&skill, "sh").into_iter().flat_map(str::lines).collect();
        assert!(!commands.is_empty(), "{file} quotes no command");
        for command in commands {
            let arguments = command.strip_prefix("tenure ").unwrap();
            let run = project.user.tenure(arguments);
            let must_succeed = ["check", "apply", "build"].iter().any(|it| arguments.starts_with(it));
            let codes: &[i32] = if must_succeed { &[0] } else { &[0, 1, 3] };
            assert!(codes.contains(&run.code), "{file}: {command}: {run:?}");
        }
    }
}
