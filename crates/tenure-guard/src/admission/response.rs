//! The answer to a review.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;

/// The module's answer to one request.
#[derive(Clone, Debug, Default)]
pub struct Response {
    pub(crate) denial: Option<Denial>,
    pub(crate) warnings: Vec<String>,
    pub(crate) patch: Option<String>,
    pub(crate) audit_annotations: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Denial {
    code: u16,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'static str>,
    message: String,
}

impl Response {
    /// Whether the write may go on.
    pub fn is_allowed(&self) -> bool {
        self.denial.is_none()
    }

    /// Why it was denied: the messages of all denials, joined by `"; "`.
    pub fn message(&self) -> Option<&str> {
        self.denial.as_ref().map(|denial| denial.message.as_str())
    }

    /// The HTTP status of the first denial.
    pub fn code(&self) -> Option<u16> {
        self.denial.as_ref().map(|denial| denial.code)
    }

    /// The warnings that the client is shown, whether the request is allowed or denied.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The JSON Patch, if the mutations changed anything.
    pub fn patch(&self) -> Option<&str> {
        self.patch.as_deref()
    }

    /// What goes to the API server's audit log.
    pub fn audit_annotations(&self) -> &BTreeMap<String, String> {
        &self.audit_annotations
    }

    pub(crate) fn deny(&mut self, code: u16, message: String) {
        match &mut self.denial {
            Some(first) => first.message = format!("{}; {message}", first.message),
            None => {
                self.denial = Some(Denial { code, reason: (code == 403).then_some("Forbidden"), message })
            }
        }
    }

    /// Adds a warning. Control characters become spaces, since the API server drops a warning that holds any.
    pub(crate) fn warn(&mut self, warning: &str) {
        self.warnings.push(warning.replace(char::is_control, " "));
    }

    pub(crate) fn to_review(&self, uid: &str) -> Vec<u8> {
        #[derive(Serialize)]
        #[serde(rename_all = "camelCase")]
        struct Envelope<'a> {
            api_version: &'a str,
            kind: &'a str,
            response: Wire<'a>,
        }
        #[derive(Serialize)]
        #[serde(rename_all = "camelCase")]
        struct Wire<'a> {
            uid: &'a str,
            allowed: bool,
            #[serde(skip_serializing_if = "Option::is_none")]
            status: Option<&'a Denial>,
            #[serde(skip_serializing_if = "Option::is_none")]
            patch: Option<String>,
            #[serde(skip_serializing_if = "Option::is_none")]
            patch_type: Option<&'a str>,
            #[serde(skip_serializing_if = "<[_]>::is_empty")]
            warnings: &'a [String],
            #[serde(skip_serializing_if = "BTreeMap::is_empty")]
            audit_annotations: &'a BTreeMap<String, String>,
        }
        let response = Wire {
            uid,
            allowed: self.is_allowed(),
            status: self.denial.as_ref(),
            patch: self.patch.as_ref().map(|patch| BASE64_STANDARD.encode(patch)),
            patch_type: self.patch.as_ref().map(|_| "JSONPatch"),
            warnings: &self.warnings,
            audit_annotations: &self.audit_annotations,
        };
        serde_json::to_vec(&Envelope {
            api_version: "admission.k8s.io/v1",
            kind: "AdmissionReview",
            response,
        })
        .unwrap_or_default()
    }
}
