//! Seeded choices for the property tests.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::Range;

/// The seeds of `TENURE_SEEDS=100..200`, or else these.
pub fn seeds(usual: Range<usize>) -> Vec<usize> {
    let Ok(range) = std::env::var("TENURE_SEEDS") else { return usual.collect() };
    let (start, end) = range.split_once("..").expect("TENURE_SEEDS is written as 0..40");
    (start.parse().unwrap()..end.parse().unwrap()).collect()
}

pub struct Dice(u64);

impl Dice {
    pub fn new(seed: usize, purpose: &str) -> Self {
        Self(hash((seed, purpose)))
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.0 = hash(self.0);
        self.0 as usize % limit
    }

    pub fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == 0
    }
}

fn hash(value: impl std::hash::Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}
