//! The macro that declares every struct of inputs, so that each refuses unknown keys and is `non_exhaustive`.

/// Declares a struct with public fields, and a `new` that takes the `required` ones in order.
///
/// A `shared` part is a field in Rust, while in YAML its inputs are flattened among the others. serde refuses unknown
/// keys only as long as a shared part has no shared part of its own.
macro_rules! inputs {
    (
        $(#[$about:meta])*
        pub struct $name:ident {
            required { $($(#[$required_about:meta])* $required:ident: $outer:ident $(<$item:ty>)?,)* }
            optional { $($(#[$optional_about:meta])* $optional:ident: $optional_type:ty,)* }
            $(shared { $($(#[$shared_about:meta])* $shared:ident: $shared_type:ty,)* })?
        }
    ) => {
        $(#[$about])*
        #[derive(Clone, Debug, PartialEq, serde::Deserialize, serde::Serialize, schemars::JsonSchema)]
        #[serde(rename_all = "camelCase", deny_unknown_fields)]
        #[non_exhaustive]
        pub struct $name {
            $($(#[$required_about])* pub $required: $outer $(<$item>)?,)*
            $($(#[$optional_about])* #[serde(default)] pub $optional: $optional_type,)*
            $($($(#[$shared_about])* #[serde(flatten)] pub $shared: $shared_type,)*)?
        }

        impl $name {
            /// Takes the required inputs, and leaves the others at their defaults.
            pub fn new($($required: $crate::composites::inputs::argument!($outer $(<$item>)?)),*) -> Self {
                Self {
                    $($required: $required.into(),)*
                    $($optional: Default::default(),)*
                    $($($shared: Default::default(),)*)?
                }
            }
        }
    };
}

/// What `new` accepts for a field. Numbers keep their exact type, so that a literal needs no suffix.
macro_rules! argument {
    (String) => { impl Into<String> };
    (Quantity) => { impl Into<Quantity> };
    (IntOrString) => { impl Into<IntOrString> };
    ($exact:ty) => { $exact };
}

pub(super) use {argument, inputs};
