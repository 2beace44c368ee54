//! `Debug` for the public types that hold tokens, keys or stored values. Each prints only the name of its type.

use std::fmt;

use crate::metrics::Metrics;
use crate::store::Write;
use crate::testing::{Harness, Submission};
use crate::{Capability, Context, Install, Module, Options, Running, Store};

macro_rules! by_name {
    ($($handle:ident),*) => {$(
        impl fmt::Debug for $handle {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                out.debug_struct(stringify!($handle)).finish_non_exhaustive()
            }
        }
    )*};
}

by_name!(Capability, Context, Harness, Install, Metrics, Module, Options, Running, Store, Submission, Write);
