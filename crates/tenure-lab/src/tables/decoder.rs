//! Asks the server what it makes of an object, valid or not.
//!
//! The audit log records a request's object once it is decoded, defaulted and converted, but before
//! admission and validation. So a probe needs no required fields.

use serde::Deserialize;
use serde_json::Value;

use crate::audit::{Log, PROBER};
use crate::{Api, Kind, Lab, eventually};

pub(super) struct Decoder {
    api: Api,
    log: Log,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Event {
    request_object: Option<Value>,
}

impl Decoder {
    /// Nobody else may use the lab: each event in its log is taken to be the latest probe.
    pub fn new(lab: &Lab) -> Self {
        Self { api: lab.site.api(PROBER).unwrap(), log: Log::open(&lab.site.folder) }
    }

    pub fn decode(&mut self, kind: &Kind, object: &Value) -> Value {
        let reply = self.api.create(&format!("{}?dryRun=All", kind.collection("default")), object);
        let event: Event = eventually("the probe's audit event", || self.log.next());
        event.request_object.unwrap_or_else(|| panic!("the server could not decode {object}: {reply:?}"))
    }
}
