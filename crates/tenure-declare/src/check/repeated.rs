//! A key that is written twice in one mapping. The parser keeps the later value and drops the earlier one.

use std::sync::Arc;

use tenure_core::ObjectRef;
use tenure_core::manifest::{Manifest, hides_an_object};

use super::{Finding, Severity};

pub(super) const REPEATED_KEY: &str = "repeated-key";

pub(super) fn findings(manifest: &Manifest, object: &ObjectRef) -> Vec<Finding> {
    let finding = |repeat| {
        let (severity, hint) = match hides_an_object(repeat) {
            true => (
                Severity::Error,
                "two objects are read as one, and the first is lost; put `---` or `- ` between them",
            ),
            false => (Severity::Warning, "only the later value counts; remove one of them"),
        };
        Finding {
            rule: REPEATED_KEY,
            severity,
            file: Arc::clone(&manifest.at.file),
            line: repeat.at.line,
            column: repeat.at.column,
            object: object.clone(),
            path: String::new(),
            message: format!("the key `{}` is already written on line {}", repeat.key, repeat.earlier_line),
            hint: hint.to_owned(),
        }
    };
    manifest.repeated_keys.iter().map(finding).collect()
}
