//! Interprets the API server's refusal of a write, and words it without revealing Secret values.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::secrets::SecretValues;
use crate::{Lookup, Reason};

#[derive(Clone, Debug)]
pub struct Rejection {
    pub reason: Reason,
    /// The HTTP status, or `None` if no answer came.
    pub code: Option<u16>,
    /// The failure in Tenure's own words. It quotes nothing, so it is always safe to show.
    pub summary: String,
    /// The server's message. It can quote the object, Secret values included.
    pub message: String,
    pub causes: Vec<Cause>,
}

/// One entry of `details.causes` in the server's `Status`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Cause {
    reason: String,
    message: String,
    field: String,
}

/// A field that another field manager owns with a different value, so that a server-side apply fails.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Conflict {
    pub manager: String,
    /// The path as the server spells it. It is only displayed.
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

    /// Whether the write failed for lack of something that the same apply may yet create, such as a
    /// Namespace, a ServiceAccount or a webhook's server.
    pub fn lacks_something(&self) -> bool {
        let is_lacking =
            ["not found", "was found", "does not exist"].iter().any(|words| self.message.contains(words));
        self.code == Some(404)
            || (self.code == Some(403) && is_lacking)
            || self.message.contains("failed calling webhook")
    }

    /// Whether validation refused the object's own fields. It would then be refused in any namespace.
    pub fn is_about_fields(&self) -> bool {
        self.code == Some(422) && self.causes.iter().any(|cause| !cause.field.is_empty())
    }

    /// Whether the authorizer refused, as in `secrets "db" is forbidden: User "ann" cannot patch resource …`.
    /// Admission refuses with the same code and with any words, but never at the start of the message.
    pub fn is_about_rights(&self) -> bool {
        let Some((object, reason)) = self.message.split_once(" is forbidden: ") else { return false };
        let after_resource = object.split_once(' ').map(|(_, name)| name);
        self.code == Some(403)
            && after_resource.is_none_or(|name| name.starts_with('"'))
            && reason.starts_with("User \"")
            && reason.contains("\" cannot ")
    }

    /// Splits the denial of a webhook or an admission policy in two. The first part is the server's own text,
    /// which names who denied. The second is the denier's reason, which can quote anything.
    fn denial(&self) -> Option<(&str, &str)> {
        let (start, end) = match self.message.starts_with("admission webhook \"") {
            true => (0, ["\" denied the request: ", "\" denied the request without explanation"]),
            false => {
                let (object, _) = self.message.split_once(" is forbidden: ValidatingAdmissionPolicy '")?;
                (object.len() + " is forbidden: ".len(), ["' denied request: "; 2])
            }
        };
        let message = self.message.get(start..)?;
        let (denier, reason) = end.iter().find_map(|end| message.split_once(end))?;
        Some((message.get(..denier.len() + 1)?, reason))
    }

    /// Whether the server would refuse the same write again, so that a retry cannot help.
    pub fn is_final(&self) -> bool {
        !self.lacks_something() && (self.denial().is_some() || matches!(self.code, Some(400 | 403 | 422)))
    }

    /// Says who refused the write, without quoting anything from the object.
    pub fn headline(&self) -> String {
        self.denial()
            .map_or_else(|| self.summary.clone(), |(denier, _)| format!("{denier} denied the request"))
    }

    /// What to tell the user. The server may quote the object that was `sent` or the `live` one, so the Secret
    /// values of both are taken out.
    pub fn explain(&self, kind: &str, sent: Option<&RawValue>, live: Lookup<&RawValue>) -> String {
        let is_live_unknown = matches!(live, Lookup::Unavailable(_));
        let mut values = SecretValues::default();
        for object in sent.into_iter().chain(live.present()) {
            values.add_object(kind, serde_json::from_str(object.get()).unwrap_or_default());
        }
        let could_quote_secret = kind == "Secret" || !values.is_empty();
        if !self.message.is_empty() && (self.is_about_rights() || !could_quote_secret) {
            return self.message.clone();
        }
        // Validation errors reformat the values that they quote, so scrubbing could miss one. Only the names
        // of the fields are shown.
        let reason = match self.denial() {
            Some((_, reason)) => reason,
            None if self.code == Some(403) => &self.message,
            None => "",
        };
        let fields = self.causes.iter().filter(|cause| !cause.field.is_empty() && self.denial().is_none());
        let fields: Vec<String> = fields.map(|cause| format!("{} ({})", cause.field, cause.reason)).collect();
        let detail = match values.scrub(reason).filter(|_| !is_live_unknown) {
            _ if reason.is_empty() => fields.join(", "),
            Some(reason) => reason,
            None => "its reason is left out, as it could quote a Secret".to_owned(),
        };
        if detail.is_empty() { self.headline() } else { format!("{}: {detail}", self.headline()) }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use serde_json::value::to_raw_value;

    use super::*;
    use crate::{Gap, ObjectRef};

    fn forbidden(message: &str) -> Rejection {
        let (summary, causes) = ("the server answered 403 Forbidden".to_owned(), vec![Cause::default()]);
        Rejection { reason: Reason::Denied, code: Some(403), summary, message: message.to_owned(), causes }
    }

    #[test]
    fn a_denial_names_its_policy_and_cause_and_no_value() {
        let [sent, live] =
            ["hunter2", "letmein"].map(|pin| to_raw_value(&json!({"stringData": {"pin": pin}})).unwrap());
        let reason = r#"User "hunter2" cannot replace "letmein""#;
        let policy = "ValidatingAdmissionPolicy 'pins' with binding 'all'";
        let webhook = r#"admission webhook "pins.example.com""#;
        for (denier, message) in [
            (policy, format!(r#"secrets "db" is forbidden: {policy} denied request: {reason}"#)),
            (webhook, format!("{webhook} denied the request: {reason}")),
        ] {
            let rejection = forbidden(&message);
            assert!(!rejection.is_about_rights() && rejection.is_final());
            assert_eq!(
                rejection.explain("Secret", Some(&sent), Lookup::Present(&live)),
                format!(r#"{denier} denied the request: User "…" cannot replace "…""#)
            );
            assert_eq!(
                rejection.explain(
                    "Secret",
                    Some(&sent),
                    Lookup::Unavailable(Gap::malformed(&ObjectRef::default()))
                ),
                format!("{denier} denied the request: its reason is left out, as it could quote a Secret")
            );
        }
    }

    #[test]
    fn only_the_authorizer_speaks_of_rights() {
        let own = r#"secrets "db" is forbidden: User "ann" cannot patch resource "secrets" in API group """#;
        assert!(forbidden(own).is_about_rights());
        assert!(forbidden(&own.replace(r#" "db""#, "")).is_about_rights());
        assert!(!forbidden(&format!(r#"admission webhook "x" denied the request: {own}"#)).is_about_rights());
    }
}
