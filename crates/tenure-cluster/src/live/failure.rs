//! Why a request brought no usable reply. No message quotes a reply, which could hold a Secret's value.

use std::error::Error;
use std::time::Duration;
use std::{io, iter};

use http::StatusCode;
use serde::Deserialize;
use tenure_core::Reason;
use tenure_core::apply::{Cause, Rejection};

#[derive(Clone, Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error("{0}")]
    Misconfigured(String),
    #[error("{0}")]
    SignIn(String),
    /// The connection was refused or timed out, so a retry is pointless.
    #[error("{0}")]
    NoServer(String),
    #[error("the connection failed: {0}")]
    Broken(String),
    #[error("no complete answer within {0:?}")]
    Deadline(Duration),
    #[error("{}", .0.describe())]
    Refused(Refusal),
    #[error("the reply is larger than {} MiB", .0 >> 20)]
    TooLarge(usize),
    #[error("the reply is not what a Kubernetes API server sends")]
    Unreadable,
}

/// A reply with a status other than 200, 201 or 202.
#[derive(Clone, Debug)]
pub(super) struct Refusal {
    pub code: StatusCode,
    pub retry_after: Option<Duration>,
    /// Empty unless the body was the API server's own `Status`.
    pub status: Box<Status>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Status {
    kind: String,
    reason: String,
    message: String,
    details: StatusDetails,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct StatusDetails {
    kind: String,
    name: String,
    causes: Vec<Cause>,
}

impl Failure {
    /// Names a transport error by its root cause: the layers above that say only "client error".
    pub fn of_transport(error: &kube::Error) -> Self {
        let causes = || iter::successors(Some(error as &(dyn Error + 'static)), |error| (*error).source());
        let root = causes().last().map(ToString::to_string).unwrap_or_default();
        match causes().find_map(|cause| cause.downcast_ref::<io::Error>()).map(io::Error::kind) {
            Some(io::ErrorKind::ConnectionRefused) => Self::NoServer("connection refused".into()),
            Some(io::ErrorKind::TimedOut) => Self::NoServer("the connection timed out".into()),
            _ => Self::Broken(root),
        }
    }

    pub fn reason(&self) -> Reason {
        match self {
            Self::Misconfigured(_) | Self::SignIn(_) => Reason::Unauthenticated,
            Self::NoServer(_) | Self::Broken(_) | Self::Deadline(_) => Reason::Unreachable,
            Self::Refused(_) if self.is(StatusCode::UNAUTHORIZED) => Reason::Unauthenticated,
            Self::Refused(_) if self.is(StatusCode::FORBIDDEN) => Reason::Denied,
            Self::Refused(_) | Self::TooLarge(_) | Self::Unreadable => Reason::ReadFailed,
        }
    }

    pub fn rejection(self) -> Rejection {
        let (reason, summary) = (self.reason(), self.to_string());
        let (code, Status { message, details, .. }) = match self {
            Self::Refused(refusal) => (Some(refusal.code.as_u16()), *refusal.status),
            _ => Default::default(),
        };
        Rejection { reason, code, summary, message, causes: details.causes }
    }

    pub fn is(&self, code: StatusCode) -> bool {
        matches!(self, Self::Refused(refusal) if refusal.code == code)
    }

    /// Whether the same request may succeed if it is sent again shortly.
    pub fn is_transient(&self) -> bool {
        match self {
            Self::Refused(Refusal { code, .. }) => {
                code.is_server_error() || *code == StatusCode::TOO_MANY_REQUESTS
            }
            other => matches!(other, Self::Broken(_)),
        }
    }

    /// Whether the API server itself said that this object, or its namespace, does not exist.
    /// A proxy, or an API that has gone away, answers 404 too.
    pub fn says_absent(&self, namespace: &str, name: &str) -> bool {
        let Self::Refused(Refusal { code: StatusCode::NOT_FOUND, status, .. }) = self else { return false };
        let Status { kind, reason, details, .. } = &**status;
        let names_namespace =
            details.kind == "namespaces" && !namespace.is_empty() && details.name == namespace;
        kind == "Status" && reason == "NotFound" && (details.name == name || names_namespace)
    }
}

impl Refusal {
    fn describe(&self) -> String {
        match self.code {
            StatusCode::UNAUTHORIZED => "the server did not accept your credentials".into(),
            StatusCode::FORBIDDEN if self.status.message.contains("cannot impersonate") => {
                "you may not impersonate that user or group".into()
            }
            code => format!("the server answered {code}"),
        }
    }
}
