//! Results that are computed once, however many threads ask.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

pub(crate) struct Memo<T>(Mutex<HashMap<String, Arc<OnceLock<T>>>>);

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone> Memo<T> {
    /// Other keys can be computed meanwhile.
    pub fn get(&self, key: String, compute: impl FnOnce() -> T) -> T {
        let slot = Arc::clone(self.0.lock().entry(key).or_default());
        slot.get_or_init(compute).clone()
    }
}
