//! Serves one client on standard input and output.

use rmcp::ServiceExt;
use rmcp::service::{QuitReason, ServerInitializeError};

use crate::Questions;
use crate::tools::Tools;

#[derive(Debug, thiserror::Error)]
pub enum ServeError {
    #[error("cannot start the MCP server: {0}")]
    Runtime(#[from] std::io::Error),
    #[error("the client did not open an MCP session: {0}")]
    Handshake(Box<ServerInitializeError>),
    #[error("the MCP server stopped: {0}")]
    Stopped(#[from] tokio::task::JoinError),
}

/// Returns when standard input closes.
pub fn serve(questions: Questions) -> Result<(), ServeError> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
    let served = runtime.block_on(async {
        match Tools::new(questions).serve(rmcp::transport::stdio()).await {
            Ok(session) => match session.waiting().await? {
                QuitReason::JoinError(error) => Err(error.into()),
                _ => Ok(()),
            },
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(ServeError::Handshake(Box::new(error))),
        }
    });
    // Do not wait for a call that is still reading the cluster: its client is gone.
    runtime.shutdown_background();
    served
}
