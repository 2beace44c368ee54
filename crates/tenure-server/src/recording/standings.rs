//! Records each change of an object's verdict or health.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use jiff::Timestamp;
use serde::Serialize;
use tenure_core::ObjectRef;
use tenure_core::drift::Verdict;
use tenure_core::health::State;
use tenure_core::history::{Entry, Source};
use tenure_store::{Batch, Cause};

use crate::latest_report::LatestReport;

pub(super) struct Standings {
    /// `None` for an object that only the store knows.
    by_object: HashMap<ObjectRef, Option<(Verdict, Option<State>)>>,
    recorded: Weak<LatestReport>,
}

fn word(state: impl Serialize) -> Option<String> {
    serde_json::to_value(state).ok()?.as_str().map(str::to_owned)
}

impl Standings {
    pub fn new(known: Vec<ObjectRef>) -> Self {
        Self { by_object: known.into_iter().map(|object| (object, None)).collect(), recorded: Weak::new() }
    }

    pub fn record(
        &mut self,
        batch: &Batch<'_>,
        latest: &Arc<LatestReport>,
        now: Timestamp,
    ) -> Result<(), Cause> {
        if std::mem::replace(&mut self.recorded, Arc::downgrade(latest)).ptr_eq(&self.recorded) {
            return Ok(());
        }
        let objects = &latest.report.objects;
        for report in objects {
            let health = latest.healths.get(&report.object);
            let standing = Some((report.verdict, health.map(|it| it.state)));
            if self.by_object.get(&report.object) == Some(&standing) {
                continue;
            }
            self.by_object.insert(report.object.clone(), standing);
            let after = [word(report.verdict), health.and_then(|it| word(it.state))];
            let before = batch.replace_standing(&report.object, &after)?;
            let cause = health
                .filter(|it| it.state != State::Healthy)
                .map(|it| format!(": {}", it.reason))
                .unwrap_or_default();
            for ((before, after), (source, cause)) in
                before.iter().zip(&after).zip([(Source::Verdict, ""), (Source::Health, &cause)])
            {
                if let Some((before, after)) =
                    before.as_ref().zip(after.as_ref()).filter(|(before, after)| before != after)
                {
                    batch.add(Entry::new(
                        &report.object,
                        now,
                        source,
                        format!("{before} → {after}{cause}"),
                    ))?;
                }
            }
        }
        if self.by_object.len() > objects.len() {
            for (object, _) in
                self.by_object.extract_if(|id, _| objects.binary_search_by(|it| it.object.cmp(id)).is_err())
            {
                batch.replace_standing(&object, &[None, None])?;
            }
        }
        Ok(())
    }
}
