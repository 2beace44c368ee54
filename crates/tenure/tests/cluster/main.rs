//! Tests of the real binary against a real control plane. Run them with `cargo xtask test`.

#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

mod access;
mod case_files;
mod cli;
mod declare;
mod dice;
mod drift_cases;
mod every_output;
mod faults;
mod findings;
mod gitops;
mod guard;
mod helm;
mod history;
mod installing;
mod kustomize;
mod manual;
mod mcp;
mod mend;
mod narrow_rights;
mod oracle;
mod ownership;
mod plan;
mod repo;
mod requests;
mod scan;
mod secrets;
mod serve;
mod tables;
mod tutorial;
mod undiscoverable;
