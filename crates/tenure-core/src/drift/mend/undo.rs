//! What a revert has replaced, in the form in which it is saved, and the write that brings it back.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::{Edit, MendedField, REVERT_MANAGER, Reversion, parse};
use crate::drift::{Change, Field, Origin};
use crate::metadata::Metadata;
use crate::{ApiVersion, ObjectRef, path};

/// A write within this time of a revert's start may be its own.
const WRITING_TIME: SignedDuration = SignedDuration::from_secs(1);

/// A file that `tenure revert --undo` takes.
#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Undo {
    pub version: u32,
    pub context: String,
    /// When the revert began to write.
    pub time: Timestamp,
    pub objects: Vec<Replaced>,
}

impl Undo {
    pub const VERSION: u32 = 1;
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Replaced {
    api_version: String,
    kind: String,
    namespace: String,
    name: String,
    uid: String,
    /// In the order in which to make them.
    edits: Vec<Edit>,
    /// Those that hold a Secret's values.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    secret_edits: Vec<Edit>,
}

impl Replaced {
    /// Each edit comes with whether it is secret.
    pub(super) fn new(id: &ObjectRef, live: &Value, edits: impl Iterator<Item = (bool, Edit)>) -> Self {
        let (secret, plain): (Vec<_>, Vec<_>) = edits.partition(|it| it.0);
        let [edits, secret_edits] = [plain, secret].map(|edits| edits.into_iter().map(|it| it.1).collect());
        let [api_version, uid] = [&live["apiVersion"], &live["metadata"]["uid"]]
            .map(|it| it.as_str().unwrap_or_default().to_owned());
        let ObjectRef { kind, namespace, name, .. } = id.clone();
        Self { api_version, kind, namespace, name, uid, edits, secret_edits }
    }

    pub fn api(&self) -> ApiVersion {
        ApiVersion::parse(&self.api_version).unwrap_or_else(|| ApiVersion::new("", ""))
    }

    pub fn id(&self) -> ObjectRef {
        ObjectRef::new(self.api().group, &self.kind, &self.namespace, &self.name)
    }

    pub fn is_empty(&self) -> bool {
        self.edits.is_empty() && self.secret_edits.is_empty()
    }

    pub fn has_secrets(&self) -> bool {
        !self.secret_edits.is_empty()
    }

    pub fn without_secrets(self) -> Self {
        Self { secret_edits: Vec::new(), ..self }
    }

    /// The write that brings the values back. `None` if this is another object of the same name.
    pub fn restore(&self, live: &RawValue, reverted: Timestamp) -> Option<Reversion> {
        let writes = Metadata::of(live.get()).ok()?.writes();
        let is_later = |time: Timestamp| time.duration_since(reverted) > WRITING_TIME;
        let later = writes.iter().find(|it| {
            it.subresource != "status" && it.manager != REVERT_MANAGER && it.time.is_some_and(is_later)
        });
        let warning =
            later.map(|it| format!("{} has written to the object since, perhaps to this value", it.manager));
        let before = Some(parse(live)).filter(|it| it["metadata"]["uid"] == self.uid)?;
        let (mut after, mut fields, mut edits, mut inverses) =
            (before.clone(), Vec::new(), Vec::new(), Vec::new());
        let all =
            self.edits.iter().map(|it| (false, it)).chain(self.secret_edits.iter().map(|it| (true, it)));
        for (is_secret, edit) in all {
            let now = path::find(&after, &edit.path.steps()).cloned();
            if now == edit.value && edit.index.is_none() {
                continue;
            }
            let change = match (&now, &edit.value) {
                (None, _) => Change::Removed,
                (_, None) => Change::Added,
                _ => Change::Changed,
            };
            // The present value may come from a Secret, which only the sources could tell, so it is not shown.
            let field = Field { masked: is_secret, ..Field::new(edit.path.clone(), change, Origin::Cluster) };
            let planned = MendedField::planned(Some(&field.between(edit.value.as_ref(), None)));
            fields.push(MendedField { warning: warning.clone(), ..planned });
            inverses.push((true, edit.apply(&mut after)));
            edits.push(edit.clone());
        }
        let replaced = Self::new(&self.id(), &before, inverses.into_iter());
        Some(Reversion::new(&self.id(), [&before, &after], fields, edits, replaced))
    }
}
