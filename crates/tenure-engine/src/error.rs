//! Why a question could not be asked. Each message is complete, and on one line.

use tenure_core::ObjectRef;
use tenure_core::declaration::DeclaredTwice;
use tenure_core::deployers::apply_set::{ParentError, PartialSet};
use tenure_declare::LoadError;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    DeclaredTwice(#[from] DeclaredTwice),
    #[error(transparent)]
    Load(#[from] LoadError),
    #[error(transparent)]
    Parent(#[from] ParentError),
    #[error(transparent)]
    PartialSet(#[from] PartialSet),
    #[error(transparent)]
    Checkout(#[from] tenure_repo::CheckoutError),
    #[error(transparent)]
    Naming(#[from] tenure_core::naming::NamingError),
    #[error("{0}")]
    NoManager(String),
    #[error("nothing that was compared is {0}")]
    NotCompared(String),
    #[error(transparent)]
    Store(#[from] tenure_store::StoreError),
    #[error("{0}")]
    History(String),
    #[error("--base: {0}")]
    NoBase(String),
    #[error("a chart named `{0}` cannot give its name to a release; set `release`")]
    ChartName(String),
    #[error(
        "nothing was applied, as {object} may be undeclared by accident, and --prune would delete it: {causes}"
    )]
    NotPruned { object: Box<ObjectRef>, causes: String },
    #[error("{0}; nothing was applied")]
    NotApplied(String),
}
