//! What owns an object, what it owns, and which deployer lists it, as one caller may see it.
//!
//! A [`View`] answers from a [`Source`] through an [`Access`] policy. It asks the policy first, so an answer is
//! the same whether or not something that the caller may not read exists. It keeps its first read of each
//! object, so its answers agree with each other while the source changes. Make one for each caller and request.
//!
//! ```
//! use tenure_core::ownership::{End, InMemory, Kinds, Object, Scope, Unrestricted, View};
//! use tenure_core::{GroupKind, ObjectRef};
//!
//! let mut kinds = Kinds::default();
//! kinds.add("v1", "Pod", "pods", Scope::Namespaced);
//! kinds.add("batch/v1", "Job", "jobs", Scope::Namespaced);
//! let mut cluster = InMemory::new(kinds);
//! cluster.insert(Object::from_json(
//!     &GroupKind::new("batch", "Job"),
//!     r#"{"metadata": {"namespace": "shop", "name": "migrate", "uid": "1"}}"#,
//! )?);
//! cluster.insert(Object::from_json(
//!     &GroupKind::new("", "Pod"),
//!     r#"{"metadata": {"namespace": "shop", "name": "migrate-x", "uid": "2", "ownerReferences": [
//!         {"apiVersion": "batch/v1", "kind": "Job", "name": "migrate", "uid": "1", "controller": true}
//!     ]}}"#,
//! )?);
//!
//! let mut view = View::new(&cluster, &Unrestricted);
//! let chain = view.chain(&ObjectRef::new("", "Pod", "shop", "migrate-x")).found.expect("the Pod exists");
//! assert_eq!(chain.objects[1].id().to_string(), "Job shop/migrate");
//! assert_eq!(chain.end, End::Root);
//! view.finish()?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![warn(missing_docs)]

mod access;
mod children;
mod in_memory;
mod kinds;
mod managers;
mod members;
mod object;
mod references;
mod source;
mod view;

pub use access::{Access, Decision, Unrestricted};
pub use children::Children;
pub use in_memory::InMemory;
pub use kinds::{Kinds, Scope};
pub use managers::Managers;
pub use members::{ListState, Members};
pub use object::{MalformedObject, Object, Reference};
pub use references::{Chain, End, Outcome, Owner, Resolved};
pub use source::{Found, Source};
pub use view::{Answer, Read, SourceChanged, View};
