//! The rules of `tenure apply`: what is sent and in which order, and what may be pruned.

mod candidate;
mod live_object;
mod other_deployers;
mod outgoing;
mod prune;
mod rejection;
mod replicas_handover;
mod report;

pub use candidate::PruneCandidate;
pub use live_object::{is_established, same_content, takeover};
pub use other_deployers::{let_go, two_deployers};
pub use outgoing::{WAVES, built, for_dry_run, wave, with_definitions};
pub use prune::{ProtectedKind, PruneDecision, PruneRules, Reviewed};
pub use rejection::{Cause, Conflict, Rejection};
pub use replicas_handover::{autoscaled, handover, scale_target};
pub use report::{Action, ApplyReport, Step, StepState};
