//! Why the server did not take a write.

use serde::{Deserialize, Serialize};

use crate::Reason;
use crate::manifest::Manifest;

#[derive(Clone, Debug)]
pub struct Rejection {
    pub reason: Reason,
    /// None if no answer came.
    pub code: Option<u16>,
    /// In Tenure's words, which quote nothing.
    pub summary: String,
    /// In the server's, which can quote the object.
    pub message: String,
    pub causes: Vec<Cause>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Cause {
    reason: String,
    message: String,
    field: String,
}

/// A field to which another manager has given another value.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Conflict {
    pub manager: String,
    /// As the server spells it.
    pub path: String,
}

impl Rejection {
    pub fn conflicts(&self) -> Vec<Conflict> {
        let conflict = |cause: &Cause| Conflict {
            manager: cause.message.split('"').nth(1).unwrap_or_default().to_owned(),
            path: cause.field.trim_start_matches('.').to_owned(),
        };
        self.causes.iter().filter(|cause| cause.reason == "FieldManagerConflict").map(conflict).collect()
    }

    /// Whether something else that is being applied could mend it, as a Namespace or a ServiceAccount would.
    pub fn lacks_something(&self) -> bool {
        let is_lacking =
            ["not found", "was found", "does not exist"].iter().any(|words| self.message.contains(words));
        self.code == Some(404)
            || (self.code == Some(403) && is_lacking)
            || self.message.contains("failed calling webhook")
    }

    /// Whether the object's own fields are at fault, in whichever namespace it is.
    pub fn is_about_fields(&self) -> bool {
        self.code == Some(422) && self.causes.iter().any(|cause| !cause.field.is_empty())
    }

    /// Admission refuses with the same code as the authorizer.
    pub fn is_about_rights(&self) -> bool {
        self.code == Some(403) && self.message.contains("\" cannot ")
    }

    /// What to tell the user about a write of this manifest.
    pub fn explain(&self, manifest: &Manifest) -> String {
        let could_quote_secret =
            manifest.kind == "Secret" || manifest.json.get().contains("\"kind\":\"Secret\"");
        if !self.message.is_empty() && (self.is_about_rights() || !could_quote_secret) {
            return self.message.clone();
        }
        let fields: Vec<String> =
            self.causes.iter().map(|cause| format!("{} ({})", cause.field, cause.reason)).collect();
        if fields.is_empty() {
            self.summary.clone()
        } else {
            format!("{}: {}", self.summary, fields.join(", "))
        }
    }
}
