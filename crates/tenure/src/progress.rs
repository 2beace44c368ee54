//! Shows that a long run is alive, on a terminal's standard error only.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use tenure_engine::Progress;

/// Nothing is shown before this delay, so that a quick run does not flicker.
const DELAY: Duration = Duration::from_millis(400);
const TICK: Duration = Duration::from_millis(100);

/// Runs `work`, showing for instance "Comparing 120/4000 objects" if it takes long. Work that cannot
/// be counted has no unit.
pub fn during<T>(doing: &str, unit: &str, work: impl FnOnce(Progress<'_>) -> T) -> T {
    let count = if unit.is_empty() { "" } else { "{pos}/{len}" };
    let style = ProgressStyle::with_template(&format!("{{spinner}} {doing} {count} {unit}"));
    let bar = &ProgressBar::hidden().with_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner()));
    let (finished, running) = mpsc::channel::<()>();
    thread::scope(|scope| {
        scope.spawn(move || {
            if running.recv_timeout(DELAY) == Err(RecvTimeoutError::Timeout) {
                bar.set_draw_target(ProgressDrawTarget::stderr());
                while running.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                    bar.tick();
                }
                bar.finish_and_clear();
            }
        });
        let result = work(&|done, total| {
            bar.set_length(total as u64);
            bar.set_position(done as u64);
        });
        drop(finished);
        result
    })
}
