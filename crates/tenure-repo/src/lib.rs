//! Renders a git checkout as Flux and Argo CD do. A *manager* is a Kustomization, a HelmRelease or an Application.
//!
//! [`Renderer::render`] turns one manager into its objects. `flux` and `argo_cd` read its spec and choose files from a
//! `Tree`, which is a list of the checkout's files. `kustomize` and `helm` copy those files to a temporary folder, and
//! `tools` runs the user's program there. So no program sees the checkout, and the copies are the key of the cache.
//!
//! This crate reads no cluster. What a manager needs from one, it asks of its [`Job`].
//!
//! This crate is internal to Tenure and may change in any release.

mod argo_cd;
mod checkout;
mod export;
mod flux;
mod git;
mod helm;
mod kustomize;
mod memo;
mod pass;
mod renderer;
mod tools;
mod tree;
mod url;
mod yaml;

pub use self::checkout::{Checkout, CheckoutError, CheckoutName};
pub use self::export::Export;
pub use self::flux::{artifacts_of, generator_kind};
pub use self::renderer::{At, Input, Job, Renderer, Rendering, is_input};
pub use self::tools::{Allowed, Options};

/// For the fuzz targets.
#[doc(hidden)]
pub mod parsers {
    pub use crate::flux::envsubst::Substitution;
    pub use crate::flux::source_ignore::SourceIgnore;
    pub use crate::helm::values::{parse as parse_value, set as set_value};
    pub use crate::tree::Tree;
    pub use crate::url::RepoUrl;
}

/// Why a manager has no rendering. Each cause is a phrase about the manager, such as "it needs a plugin".
#[derive(Clone, Debug, PartialEq)]
pub enum Unrendered {
    /// Its source is none of the checkouts.
    Elsewhere(String),
    /// It is a HelmRelease whose chart only Flux can render rightly. Helm's record has the result.
    OnlyOnRecord(String),
    Failed(String),
}

impl Unrendered {
    pub fn cause(&self) -> &str {
        let (Self::Elsewhere(cause) | Self::OnlyOnRecord(cause) | Self::Failed(cause)) = self;
        cause
    }
}

type Result<T> = std::result::Result<T, Unrendered>;

fn failed(cause: impl Into<String>) -> Unrendered {
    Unrendered::Failed(cause.into())
}
