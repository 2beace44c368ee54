//! Which values of an object a report may not show.

use crate::drift::compare::Sides;
use crate::path::{self, Step};
use crate::secrets;

pub(crate) fn is_secret(whole: Sides<'_>, path: &[Step<'_>]) -> bool {
    let sides = [whole.declared, whole.live];
    let kind = whole.object.group_kind();
    if sides.iter().any(|side| secrets::is_confidential(&kind, side)) {
        return !is_harmless(path);
    }
    // A custom resource may hold a whole Secret for its controller to apply.
    let is_embedded_secret = |holder: &[Step<'_>]| {
        sides.iter().filter_map(|side| path::find(side, holder)).any(secrets::is_embedded_secret)
    };
    let may_be_secret = |depth: &usize| {
        matches!(
            path[*depth..],
            [Step::Field("data" | "stringData" | "binaryData" | "items"), ..]
                | [Step::Field("metadata"), Step::Field("annotations"), ..]
        )
    };
    (1..path.len()).filter(may_be_secret).any(|depth| is_embedded_secret(&path[..depth]))
}

/// Whether a path of a Secret is known to be safe to show. Any other may hold a copy of the data, as an annotation or a
/// misspelt field can.
fn is_harmless(path: &[Step<'_>]) -> bool {
    matches!(
        path,
        [Step::Field("immutable" | "type")]
            | [Step::Field("metadata"), Step::Field("finalizers" | "labels" | "ownerReferences"), ..]
    )
}
