//! The rules of `tenure apply`: what is sent and in which order, and what may be pruned.

mod adoption;
mod candidate;
mod handover;
mod live;
mod outgoing;
mod prune;
mod rejection;
mod report;

pub use adoption::{let_go, two_deployers};
pub use candidate::PruneCandidate;
pub use handover::{autoscaled, handover, scale_target};
pub use live::{is_established, same_content, takeover};
pub use outgoing::{WAVES, built, for_dry_run, wave, with_definitions};
pub use prune::{ProtectedKind, PruneDecision, PruneRules, Reviewed};
pub use rejection::{Cause, Conflict, Rejection};
pub use report::{Action, ApplyReport, Step, StepState};
