//! Logs as JSON lines.

use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::isolate::panic_text;

/// Sends logs and panics to standard error, unless the program already has a subscriber. Internal to Tenure.
pub fn log_as_json(level: LevelFilter) {
    // kube logs the bodies that it cannot read, and those may be Secrets.
    let filter = Targets::new().with_default(level).with_target("kube", LevelFilter::OFF);
    let format =
        tracing_subscriber::fmt::layer().json().flatten_event(true).with_span_list(false).with_target(false);
    if tracing_subscriber::registry()
        .with(filter)
        .with(format.with_writer(std::io::stderr))
        .try_init()
        .is_ok()
    {
        std::panic::set_hook(Box::new(|panic| {
            let at = panic.location().map(ToString::to_string);
            tracing::error!(at, reason = panic_text(panic.payload()), "panic");
        }));
    }
}
