//! What an admission callback is given, and what it answers.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::Arc;

use serde::de::DeserializeOwned;

use crate::head::decode;
use crate::{Context, Failure, Request};

const FORBIDDEN: u16 = 403;

/// The [`Request`] as one callback sees it.
pub struct Review<K> {
    request: Arc<Request>,
    context: Context,
    warnings: RefCell<Vec<String>>,
    object: PhantomData<fn() -> K>,
}

impl<K> Review<K> {
    pub(crate) fn new(request: &Arc<Request>, context: &Context) -> Self {
        Self {
            request: request.clone(),
            context: context.clone(),
            warnings: RefCell::default(),
            object: PhantomData,
        }
    }

    /// The stored object. `None` on a create.
    pub fn old(&self) -> Result<Option<K>, Failure>
    where
        K: DeserializeOwned,
    {
        self.old_json().map(|old| decode(old, self.is_secret())).transpose()
    }

    /// Shows the client a warning.
    pub fn warn(&self, warning: impl Into<String>) {
        self.warnings.borrow_mut().push(warning.into());
    }

    /// Gives access to the module's Kubernetes client and metrics.
    pub fn context(&self) -> &Context {
        &self.context
    }

    pub(crate) fn conclude(self, mut verdict: Verdict) -> Verdict {
        verdict.warnings.splice(..0, self.warnings.into_inner());
        verdict
    }
}

impl<K> Deref for Review<K> {
    type Target = Request;

    fn deref(&self) -> &Request {
        &self.request
    }
}

/// A validation's answer.
#[derive(Clone, Debug, Eq, PartialEq)]
#[must_use]
pub struct Verdict {
    pub(crate) denial: Option<String>,
    pub(crate) code: u16,
    pub(crate) warnings: Vec<String>,
}

impl Verdict {
    /// Allows the request, unless another validation denies it.
    pub fn allow() -> Self {
        Self { denial: None, code: FORBIDDEN, warnings: Vec::new() }
    }

    /// Refuses the request. An empty message is replaced by one that names the binding and the object.
    pub fn deny(message: impl Into<String>) -> Self {
        Self { denial: Some(message.into()), ..Self::allow() }
    }

    /// The HTTP status of a denial, instead of 403. Avoid 401, on which kubectl tells the user to log in.
    pub fn with_code(self, code: u16) -> Self {
        Self { code: if (400..600).contains(&code) { code } else { FORBIDDEN }, ..self }
    }

    /// Shows the client a warning too.
    pub fn with_warning(mut self, warning: impl Into<String>) -> Self {
        self.warnings.push(warning.into());
        self
    }
}
