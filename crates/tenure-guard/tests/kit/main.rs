//! Tests that need no cluster, written with the test kit as a user would.

#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

mod admission;
mod automation;
mod misbound;
