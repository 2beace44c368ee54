//! Turns flags into findings by giving each a line and a column. Each file that has a flag is read once more.

use std::sync::Arc;

use tenure_yaml::Position;

use super::Finding;
use super::object::Flag;
use crate::locate::Locator;

pub(super) fn locate(mut flags: Vec<Flag<'_>>, text_of: &dyn Fn(&str) -> Option<String>) -> Vec<Finding> {
    flags.sort_by_key(|flag| (&flag.manifest.at.file, flag.manifest.at.line));
    let mut positions = Vec::new();
    for in_file in flags.chunk_by(|a, b| a.manifest.at.file == b.manifest.at.file) {
        let text = in_file.first().and_then(|flag| text_of(&flag.manifest.at.file)).unwrap_or_default();
        let mut locator = Locator::new(&text);
        let position = |flag: &Flag<'_>| {
            locator.position(flag.manifest, &Vec::from_iter(flag.steps.steps()), &flag.value)
        };
        positions.extend(in_file.iter().map(position));
    }
    flags.into_iter().zip(positions).map(|(flag, position)| finding(flag, position)).collect()
}

/// A flagged value that is not written in the file, having been generated or patched, is reported at its object.
fn finding(flag: Flag<'_>, position: Option<Position>) -> Finding {
    let Flag { rule, severity, manifest, object, path, message, hint, .. } = flag;
    let Position { line, column } = position.unwrap_or(Position { line: manifest.at.line, column: 1 });
    Finding { rule, severity, file: Arc::clone(&manifest.at.file), line, column, object, path, message, hint }
}
