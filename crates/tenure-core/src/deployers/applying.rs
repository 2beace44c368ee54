//! How a deployer writes an object, and what it does with one that is no longer declared.

use super::apply_set::ApplySet;

const SET: &str = "tenure apply";

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Applying {
    /// The deployer, as a report names it.
    pub tool: &'static str,
    pub method: Method,
    /// Whether it deletes an object and makes it again when the server refuses to change it.
    pub recreates: bool,
    /// How to make it do so, as a phrase that follows "or".
    pub recreate_with: Option<&'static str>,
    pub ignored: Ignored,
    /// Whether a field that the kind lacks fails the write. Otherwise the server drops it.
    pub is_strict: bool,
    /// Whether it may make the namespace that an object lacks.
    pub may_create_namespace: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Method {
    /// A three-way patch, by the last-applied annotation.
    ClientSide,
    /// A patch by the manifest on Helm's record. For a custom resource it ignores the live object, unless `is_three_way`.
    HelmPatch {
        is_three_way: bool,
    },
    ServerSide {
        manager: String,
        forces: bool,
        takes_over: TakesOver,
    },
    Replace,
}

/// The field managers whose fields a server-side apply makes its own first, and so can drop.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum TakesOver {
    Nobody,
    /// A client-side apply that came before it.
    ClientSideApply,
    /// Every kubectl command.
    Kubectl,
}

/// What a deployer does about a difference that its own ignore rules cover.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Ignored {
    Written,
    /// It is no reason to deploy, but is written along with any other change.
    WrittenWithOthers,
    Kept,
}

/// What a deployer does with an object that has left its source. Each has a phrase that says why, or how.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Dropped {
    Deleted(Option<&'static str>),
    Kept(&'static str),
}

impl Applying {
    pub fn new(tool: &'static str, method: Method) -> Self {
        let is_strict = matches!(method, Method::ServerSide { .. });
        Self {
            tool,
            method,
            recreates: false,
            recreate_with: None,
            ignored: Ignored::Written,
            is_strict,
            may_create_namespace: false,
        }
    }

    /// Whether it sends a Secret's `stringData` as `data`.
    pub fn folds_string_data(&self) -> bool {
        self.tool == SET
    }

    pub fn kubectl() -> Self {
        Self { is_strict: true, ..Self::new("kubectl apply", Method::ClientSide) }
    }

    pub fn of_set(set: &ApplySet, forces: bool) -> Self {
        let method = Method::ServerSide {
            manager: set.manager.clone(),
            forces,
            takes_over: TakesOver::ClientSideApply,
        };
        Self::new(SET, method)
    }

    /// By a tool of which nothing is known but its field manager.
    pub fn server_side(manager: &str) -> Self {
        let tool = if manager == super::kubectl::PLAIN {
            "kubectl apply --server-side"
        } else {
            "a server-side apply"
        };
        Self::new(
            tool,
            Method::ServerSide { manager: manager.to_owned(), forces: false, takes_over: TakesOver::Nobody },
        )
    }
}
