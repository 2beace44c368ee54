//! Selects the bindings that match a request, runs them, and combines their results into one response.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::chain::{Chain, Results};
use crate::error::describe;
use crate::isolate::{Fault, on_own_thread};
use crate::module::{AdmissionRule, Program};
use crate::{ErrorMode, Operation, Request, Response, Verdict};

const INTERNAL_ERROR: u16 = 500;

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum Route {
    Mutate,
    Validate,
}

impl Route {
    pub const BOTH: [Self; 2] = [Self::Mutate, Self::Validate];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Mutate => "mutate",
            Self::Validate => "validate",
        }
    }
}

/// Answers within `time_limit`, whatever the callbacks do.
pub(crate) async fn decide(
    program: &Program,
    route: Route,
    request: &Arc<Request>,
    time_limit: Duration,
) -> Response {
    // A tenth of the time is reserved for the response to reach the API server.
    let deadline = Instant::now() + time_limit.mul_f64(0.9);
    let callback_timeout = program.settings.callback_timeout.unwrap_or(time_limit / 2);
    for hook in &program.settings.before {
        let (hook, request) = (hook.clone(), request.clone());
        call_hook(program, "before", time_limit / 10, move || hook(&request)).await;
    }

    let is_unchangeable = route == Route::Mutate && request.operation() == Operation::Delete;
    let concerned =
        program.admission(route).iter().filter(|rule| !is_unchangeable && rule.selector.concerns(request));
    let chain = Chain {
        rules: concerned.filter(|rule| rule.selects(&**request)).cloned().collect(),
        request: request.clone(),
        context: program.context.clone(),
        callback_timeout,
        deadline,
        stops_at_fault: route == Route::Mutate && program.settings.error_mode == ErrorMode::Reject,
    };
    let (rules, results) = chain.run().await;
    let response = Answer { program, route, request, response: Response::default() }.gather(&rules, results);

    for hook in &program.settings.after {
        let (hook, request, response) = (hook.clone(), request.clone(), response.clone());
        let left = (deadline + time_limit / 20).saturating_duration_since(Instant::now());
        call_hook(program, "after", left.min(time_limit / 10), move || hook(&request, &response)).await;
    }
    response
}

async fn call_hook(program: &Program, name: &str, limit: Duration, hook: impl FnOnce() + Send + 'static) {
    let call = async move || {
        hook();
        Ok(())
    };
    if let Err(fault) = on_own_thread(limit, call).await {
        program.context.metrics().count_fault(name, &fault);
    }
}

struct Answer<'a> {
    program: &'a Program,
    route: Route,
    request: &'a Request,
    response: Response,
}

impl Answer<'_> {
    fn gather(mut self, rules: &[Arc<AdmissionRule>], Results { verdicts, mut draft }: Results) -> Response {
        let mut statuses = BTreeMap::new();
        for (rule, verdict) in rules.iter().zip(verdicts) {
            if self.program.settings.status_annotation && self.route == Route::Mutate {
                let key = format!("{}.tenure.dev/{}", self.program.id, rule.capability);
                let status = statuses.entry(key).or_insert("succeeded");
                *status = if verdict.is_err() { "warning" } else { status };
            }
            match verdict {
                Ok(verdict) => self.add_verdict(&rule.label, verdict),
                Err(fault) => self.add_fault(&rule.label, &fault),
            }
        }
        if self.response.is_allowed() {
            let annotated = if statuses.is_empty() {
                Ok(())
            } else {
                draft.annotate(self.request, serde_json::json!(statuses))
            };
            match annotated.and_then(|()| draft.into_patch(self.request)) {
                Ok(patch) => self.response.patch = patch,
                Err(error) => self.add_fault("the patch", &Fault::Failed(describe(&*error))),
            }
        }
        self.response
    }

    fn add_verdict(&mut self, label: &str, Verdict { denial, code, warnings }: Verdict) {
        warnings.iter().for_each(|warning| self.response.warn(warning));
        match denial {
            Some(message) if message.is_empty() => {
                self.response
                    .deny(code, format!("{label} denies {} {}", self.request.kind(), self.request.name()));
            }
            Some(message) => self.response.deny(code, message),
            None => {}
        }
    }

    fn add_fault(&mut self, label: &str, fault: &Fault) {
        self.program.context.metrics().count_fault(label, fault);
        let message = format!("{label} {fault}");
        match self.program.settings.error_mode {
            mode if mode == ErrorMode::Reject
                || self.route == Route::Validate && mode != ErrorMode::Allow =>
            {
                self.response.deny(INTERNAL_ERROR, message);
            }
            mode => {
                self.response.warn(&message);
                if mode == ErrorMode::Audit {
                    let key = format!("failure-{}", self.response.audit_annotations.len() + 1);
                    self.response.audit_annotations.insert(key, message);
                }
            }
        }
    }
}
