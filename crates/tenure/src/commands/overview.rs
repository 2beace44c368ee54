//! The commands by the question that they answer, for `--help` and the README.

use std::fmt::Write;

use clap::Command;
use clap::builder::styling::Styles;

/// A command with its arguments, and what it does.
type Example = (&'static str, &'static str);

const GROUPS: [(&str, &[Example]); 7] = [
    (
        "What differs?",
        &[
            ("diff -Rf deploy/", "Compare manifests, or a checkout, with the cluster"),
            ("scan -A", "Find hand edits and stuck Helm releases, with no manifests"),
            ("compare context:staging context:prod", "Compare two clusters, namespaces or snapshots"),
        ],
    ),
    (
        "Why?",
        &[
            ("status deploy/web", "Tell whether it is healthy, and if not, the cause"),
            ("history --since 2h", "Show what changed, when, and by whom"),
            ("blame deploy/web", "Show who wrote each field"),
            ("why pod/web-0", "Show what controls it, and what deployed that"),
            ("tree deploy/web", "Show what it owns and uses"),
            ("orphans -A", "Find what has lost its owner or deployer"),
        ],
    ),
    (
        "What will happen?",
        &[
            ("plan --repo . --base origin/main", "Show what a change will create, update and delete"),
            ("impact secret/db", "Show what a delete would break and take with it"),
            ("check -Rf deploy/", "Find mistakes in manifests"),
        ],
    ),
    (
        "Mend it",
        &[
            ("fix -Rf deploy/", "Go through the findings, and choose for each"),
            ("revert deploy/web", "Undo an edit in the cluster"),
            ("keep -Rf deploy/", "Print a patch that puts an edit into the manifests"),
            ("accept deploy/web --reason sale", "Stop reporting a difference until it changes"),
        ],
    ),
    (
        "Prevent it",
        &[
            ("guard manifests", "Print a webhook that warns of hand edits, or refuses them"),
            ("serve --store history.db", "Keep watch, with a page, metrics and notifications"),
        ],
    ),
    (
        "Declare and deploy",
        &[
            ("init", "Write a starter tenure.toml"),
            ("build -e prod", "Print an environment's manifests"),
            ("apply -e prod", "Show what differs, ask, and apply"),
        ],
    ),
    (
        "More",
        &[
            ("demo", "See Tenure on a recording, with no cluster"),
            ("snapshot --out prod.snapshot", "Record the cluster, to ask about it later"),
            ("mcp --context prod", "Offer the questions as tools to an AI client"),
            ("skills install", "Teach a coding agent Tenure's workflows"),
            ("schema", "Print the composites' JSON Schema, for an editor"),
            ("completions bash", "Print a completion script"),
        ],
    ),
];

fn examples() -> impl Iterator<Item = &'static str> {
    GROUPS.iter().flat_map(|group| group.1).map(|example| example.0)
}

/// Lists the commands in their groups, and gives each command's own help an example.
pub(super) fn with_overview(tenure: Command) -> Command {
    let styles = Styles::default();
    let (header, literal) = (styles.get_header(), styles.get_literal());
    let width = examples().map(str::len).max().unwrap_or_default();
    let mut listing = String::new();
    for (question, commands) in GROUPS {
        _ = writeln!(listing, "{header}{question}{header:#}");
        for (example, meaning) in commands {
            let (name, arguments) = example.split_at(example.find(' ').unwrap_or(example.len()));
            _ = writeln!(
                listing,
                "  {literal}{name}{literal:#}{arguments:0$}  {meaning}",
                width - name.len()
            );
        }
        listing.push('\n');
    }
    let template = format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{listing}{header}Options:{header:#}\n{{options}}{{after-help}}"
    );
    tenure.help_template(template).mut_subcommands(|command| {
        let own = examples().find(|example| example.split(' ').next() == Some(command.get_name()));
        match own.filter(|_| command.get_after_help().is_none()) {
            Some(example) => command.after_help(format!("Example:\n  tenure {example}")),
            None => command,
        }
    })
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use clap::CommandFactory;

    use super::*;
    use crate::commands::Cli;

    #[test]
    fn each_command_has_an_example_that_parses() {
        let named = |example: &str| {
            let matches = Cli::command().try_get_matches_from(format!("tenure {example}").split(' '));
            matches.unwrap().subcommand_name().unwrap().to_owned()
        };
        let all = BTreeSet::from_iter(Cli::command().get_subcommands().map(|it| it.get_name().to_owned()));
        assert_eq!(BTreeSet::from_iter(examples().map(named)), all);
    }

    #[test]
    fn the_readme_has_the_same_groups() {
        let mut table = String::new();
        for (question, commands) in GROUPS {
            for (index, (example, meaning)) in commands.iter().enumerate() {
                let question = if index == 0 { format!(" **{question}**") } else { String::new() };
                table += &format!("|{question} | `tenure {example}` | {meaning} |\n");
            }
        }
        assert!(include_str!("../../../../README.md").contains(&table), "the README should have\n{table}");
    }
}
