//! The rules of applying: what is sent and in which order, what belongs to a set, and what may be pruned.

mod adoption;
mod handover;
mod leftover;
mod outgoing;
mod parent;
mod prune;
mod rejection;
mod report;
mod set;
mod standing;

pub use adoption::{let_go, two_deployers};
pub use handover::{HANDOVER_MANAGER, autoscaled, handover, scale_target};
pub use leftover::Leftover;
pub use outgoing::{WAVES, built, wave, with_definitions};
pub use parent::{Extent, Parent, ParentError};
pub use prune::{Guarded, PruneDecision, PruneRules, Reviewed};
pub use rejection::{Cause, Conflict, Rejection};
pub use report::{Action, ApplyReport, Step, StepState};
pub(crate) use set::{MANAGER_PREFIX, PART_OF};
pub use set::{Set, SetName};
pub use standing::{Standing, is_established, same_content, takeover};
