//! Questions to the user, and commands for them to copy.

use std::io::{self, Write};

use anyhow::bail;

use crate::output::text::style;

/// The answer, or `None` at the end of the input.
pub fn ask(question: &str) -> anyhow::Result<Option<String>> {
    write!(anstream::stderr(), "{question}")?;
    let mut answer = String::new();
    Ok((io::stdin().read_line(&mut answer)? > 0).then(|| answer.trim().to_owned()))
}

/// Fails unless the answer is yes. `otherwise` says what follows from that, such as "nothing was applied".
pub fn confirm(question: &str, otherwise: &str) -> anyhow::Result<()> {
    match ask(question)?.map(|answer| answer.to_lowercase()).as_deref() {
        Some("y" | "yes") => Ok(()),
        None => bail!("there was no answer, so {otherwise}; add --yes where nobody can give one"),
        Some(_) => bail!("{otherwise}"),
    }
}

/// A `tenure` command, quoted for a shell.
pub fn command_line(words: impl IntoIterator<Item = String>) -> String {
    let quote =
        |word: String| shlex::try_quote(&word).map(|it| style::plain(&it).into_owned()).unwrap_or_default();
    words.into_iter().fold("tenure".to_owned(), |line, word| line + " " + &quote(word))
}
