//! Edits of files as a patch for `git apply`.

use std::path::Path;

use similar::TextDiff;
use tenure_core::drift::mend::KnownSecrets;
use tenure_declare::editing::{Changed, Drafts};

use super::text::style::{self, ONLY_DECLARED, ONLY_LIVE, QUIET};

/// The error says why no patch can be shown.
pub fn of(drafts: &Drafts, secrets: &KnownSecrets) -> Result<String, String> {
    drafts
        .iter()
        .filter(|(_, it)| it.before != it.after)
        .map(|(file, changed)| of_file(file, changed, secrets))
        .collect()
}

fn of_file(file: &Path, changed: &Changed, secrets: &KnownSecrets) -> Result<String, String> {
    let shown = changed.name.display();
    let [before, after] =
        [&changed.before, &changed.after].map(|text| String::from_utf8(changed.encoded(text)));
    let (before, after) = before
        .ok()
        .zip(after.ok())
        .ok_or(format!("{shown} is UTF-16, for which git takes no patch as text"))?;
    // git reads the paths from the top of the checkout, wherever in it it is run.
    let here = std::env::current_dir().and_then(|here| here.canonicalize()).unwrap_or_default();
    let top = file.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(&here);
    let name = Vec::from_iter(file.strip_prefix(top).unwrap_or(file).iter().map(|it| it.to_string_lossy()))
        .join("/");
    let name = name.trim_start_matches('/');
    let diff = TextDiff::from_lines(&before, &after);
    // git needs one line around each change. Three are usual.
    let mut hunks = [3, 2, 1].into_iter().map(|lines| diff.unified_diff().context_radius(lines).to_string());
    let hunks = hunks
        .find(|it| !secrets.are_in(it))
        .ok_or(format!("a patch of {shown} would show a Secret's value"))?;
    Ok(format!("diff --git a/{name} b/{name}\n--- a/{name}\n+++ b/{name}\n{hunks}"))
}

/// For a terminal.
pub fn painted(patch: &str) -> String {
    let paint = |line: &str| match line.chars().next() {
        Some('-') => style::paint(ONLY_DECLARED, line),
        Some('+') => style::paint(ONLY_LIVE, line),
        Some(' ') => style::plain(line).into_owned(),
        _ => style::paint(QUIET, line),
    };
    patch.lines().map(|line| paint(line) + "\n").collect()
}
