//! `guard suggest` as text.

use tenure_server::guard::{Suggestion, Suggestions, shell_word};

use super::style::{CAUTION, QUIET, STRONG, paint, plain};

pub fn render(Suggestions { coverage, deployers, candidates, .. }: &Suggestions) -> String {
    let mut text = section("Deployers:", deployers)
        + &section("Add these only if they should change what is declared:", candidates);
    if deployers.is_empty() {
        text += "No known deployer runs here. Name the user of your pipeline with --deployer; a week under `warn` shows who writes.\n";
    }
    coverage
        .gaps
        .iter()
        .fold(text, |text, gap| format!("{text}{}: {}\n", paint(CAUTION, "not observed"), plain(&gap.detail)))
}

fn section(heading: &str, suggestions: &[Suggestion]) -> String {
    let row = |Suggestion { user, evidence }: &Suggestion| {
        let word = plain(&shell_word(user)).to_string();
        (format!("  --deployer={word}"), paint(QUIET, evidence))
    };
    let rows: Vec<_> = suggestions.iter().map(row).collect();
    if rows.is_empty() {
        String::new()
    } else {
        format!("{}\n{}", paint(STRONG, heading), String::from_iter(super::aligned(&rows)))
    }
}
