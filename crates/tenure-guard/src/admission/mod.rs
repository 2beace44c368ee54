//! Admission: parses an AdmissionReview, runs the mutations or validations that match it, and builds the response.

mod align;
mod chain;
mod decide;
mod draft;
mod outline;
mod patch;
mod request;
mod response;
mod review;

pub(crate) use decide::{Route, decide};
pub(crate) use draft::Draft;
pub(crate) use patch::apply as apply_patch;
pub use request::{Operation, Request, User};
pub use response::Response;
pub use review::{Review, Verdict};
