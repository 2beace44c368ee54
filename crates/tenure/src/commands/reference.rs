//! Generates `docs/commands.md` from the flags' own help.

use std::{env, fs};

use clap::{Arg, Command, CommandFactory};

use super::Cli;

const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/commands.md");
const HEADING: &str = "# Commands

<!-- Generated: TENURE_REWRITE=1 cargo test -p tenure --bin tenure reference -->

`tenure COMMAND --help` prints the same. [Output](output.md) has the exit codes.

## Global options

These may stand before or after the command.
";

fn row(argument: &Arg) -> String {
    let short = argument.get_short().map(|short| format!("-{short}, ")).unwrap_or_default();
    let mut meaning = argument.get_help().map(ToString::to_string).unwrap_or_default();
    let choices =
        Vec::from_iter(argument.get_possible_values().iter().map(|it| format!("`{}`", it.get_name())));
    if argument.get_action().takes_values() {
        meaning.extend((!choices.is_empty()).then(|| format!(". One of {}", choices.join(", "))));
        meaning.extend(
            argument.get_default_values().first().map(|value| format!(". Default: `{}`", value.display())),
        );
    }
    format!("| `{short}{argument}` | {} |\n", meaning.trim_start_matches(". ").replace('|', r"\|"))
}

fn table(command: &Command, global: bool) -> String {
    let is_shown = |argument: &&Arg| {
        argument.is_global_set() == global && !argument.is_hide_set() && argument.get_id() != "help"
    };
    let rows: String = command.get_arguments().filter(is_shown).map(row).collect();
    if rows.is_empty() { rows } else { format!("\n| Argument | Meaning |\n| --- | --- |\n{rows}") }
}

fn sections(parent: &Command, words: &str) -> String {
    let section = |command: &Command| {
        let (words, about) = (format!("{words} {}", command.get_name()), command.get_about().unwrap());
        format!("\n## `{words}`\n\n{about}.\n{}{}", table(command, false), sections(command, &words))
    };
    parent.get_subcommands().filter(|command| command.get_name() != "help").map(section).collect()
}

#[test]
fn the_page_is_current() {
    let mut tenure = Cli::command();
    tenure.build();
    let page = format!("{HEADING}{}{}", table(&tenure, true), sections(&tenure, "tenure"));
    if env::var_os("TENURE_REWRITE").is_some() {
        fs::write(FILE, &page).unwrap();
    }
    assert!(fs::read_to_string(FILE).unwrap() == page, "run the command at the top of docs/commands.md");
}
