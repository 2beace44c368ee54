//! One object as a report shows it.

use serde::Serialize;

use crate::declaration::Declarer;
use crate::drift::{Field, Held, Label, ObjectDiff, Verdict, Writer};
use crate::manifest::Location;
use crate::{Gap, ObjectRef, Reason};

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ObjectReport {
    #[serde(flatten)]
    pub object: ObjectRef,
    /// The verdict after the user's policy. An object whose drift is all ignored is `in-sync` here.
    pub verdict: Verdict,
    #[serde(flatten, serialize_with = "reason_and_detail")]
    pub gap: Option<Box<Gap>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<&'static str>,
    pub declared_by: Declarer,
    #[serde(skip)]
    pub at: Option<Location>,
    /// Who deleted a missing object, where the drift guard recorded that.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub by: Vec<Writer>,
    /// The fields that count as drift.
    pub fields: Vec<Field>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unclassed: Vec<Field>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ignored_fields: Vec<Field>,
    /// The values that count as no drift, but on which a Helm upgrade can fail.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub held: Vec<Held>,
    /// How many differences are ignored. `accepted` and `filtered` count their own labels.
    #[serde(skip_serializing_if = "is_zero")]
    pub ignored: usize,
    #[serde(skip_serializing_if = "is_zero")]
    pub accepted: usize,
    #[serde(skip)]
    pub filtered: usize,
}

impl From<ObjectDiff> for ObjectReport {
    fn from(mut diff: ObjectDiff) -> Self {
        let labels = || diff.fields.iter().map(|field| field.label).chain([diff.label]);
        let [ignored, accepted, filtered] = [Label::Ignored, Label::Accepted, Label::Filtered]
            .map(|label| labels().filter(|it| *it == label).count());
        let verdict = match diff.verdict {
            found if diff.has_drift() => found,
            Verdict::Drifted if diff.gap.is_some() => Verdict::Unobserved,
            Verdict::Unobserved => Verdict::Unobserved,
            _ => Verdict::InSync,
        };
        let held = Held::shown(&diff);
        let note = match diff.label {
            Label::Ignored if diff.note.is_none() => Some("missing or extra, and ignored"),
            Label::Accepted => Some("missing or extra, and accepted"),
            _ => diff.note.or(Held::note(&held).filter(|_| verdict == Verdict::InSync)),
        };
        let unclassed = diff
            .fields
            .extract_if(.., |field| field.label == Label::Unclassed { is_hidden: false })
            .collect();
        let ignored_fields = diff.fields.extract_if(.., |field| field.label == Label::Ignored).collect();
        diff.fields.retain(|field| field.label == Label::Drift);
        let ObjectDiff { object, gap, declared_by, at, deleted_by: by, fields, .. } = diff;
        Self {
            object,
            verdict,
            gap,
            note,
            declared_by,
            at,
            by,
            fields,
            unclassed,
            ignored_fields,
            held,
            ignored,
            accepted,
            filtered,
        }
    }
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

pub(crate) fn reason_and_detail<S: serde::Serializer>(
    gap: &Option<Box<Gap>>,
    out: S,
) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    struct Why<'g> {
        reason: Reason,
        detail: &'g str,
    }
    gap.as_ref().map(|gap| Why { reason: gap.reason, detail: &gap.detail }).serialize(out)
}
