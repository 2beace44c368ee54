//! The async runtime behind the live client.

use std::io;

use tokio::runtime::{Builder, Handle, Runtime};

/// Unlike a plain [`Runtime`], it may be dropped by one of its own tasks, as the last watch does.
pub(super) struct Background {
    pub handle: Handle,
    runtime: Option<Runtime>,
}

impl Background {
    pub fn start() -> io::Result<Self> {
        let runtime = Builder::new_multi_thread().worker_threads(2).enable_all().build()?;
        Ok(Self { handle: runtime.handle().clone(), runtime: Some(runtime) })
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        self.runtime.take().into_iter().for_each(Runtime::shutdown_background);
    }
}
