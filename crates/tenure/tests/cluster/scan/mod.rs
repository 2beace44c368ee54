//! `scan` beyond Helm, and what it shares with `diff`.

mod accept;
mod applied;
mod ci;
mod exact;
mod gitops;
pub mod lab;
mod narrowing;
