//! `scan` beyond Helm, and what it shares with `diff`.

mod accept;
mod applied;
mod ci;
mod exact;
pub mod lab;
mod made_by_hand;
mod narrowing;
mod operators;
