//! The ways in which a request can fail.

use std::io::Read;

use anyhow::Result;
use serde_json::{Value, json};
use ureq::Body;
use ureq::http::Response;

use super::client::Client;

/// What a client gets in place of its answer. Only with `Cut` does the request reach the server.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Fault {
    /// A Status with this code and its usual reason. A 429 asks for a retry after one second.
    Status(u16),
    /// 200, then one watch event of type `ERROR` with a 410 Status, then the end.
    Expired,
    /// 200, then nothing, on a connection that stays open.
    Stall,
    /// Part of the real answer, then the connection closes. A watch lasts until its first event.
    Cut,
}

impl Fault {
    pub(super) fn inflict(
        self,
        client: &Client,
        forward: impl FnOnce() -> Result<Response<Body>>,
    ) -> Result<()> {
        match self {
            Self::Status(code) => answer(client, code, &status(code)),
            Self::Expired => answer(client, 200, &json!({"type": "ERROR", "object": status(410)})),
            Self::Stall => {
                client.head(&head(200)?)?;
                client.silence();
                Ok(())
            }
            Self::Cut => {
                let response = forward()?;
                client.head(&response)?;
                // So few bytes end inside the first object or event, where no client can take them for all.
                let mut start = [0; 32];
                match response.into_body().into_reader().read(&mut start)? / 2 {
                    0 => Ok(()),
                    half => client.chunk(&start[..half]),
                }
            }
        }
    }
}

fn answer(client: &Client, code: u16, body: &Value) -> Result<()> {
    client.head(&head(code)?)?;
    client.chunk(format!("{body}\n").as_bytes())?;
    client.chunk(&[])
}

fn head(code: u16) -> Result<Response<()>> {
    let head = Response::builder().status(code).header("content-type", "application/json");
    Ok(if code == 429 { head.header("retry-after", "1") } else { head }.body(())?)
}

fn status(code: u16) -> Value {
    let reason = match code {
        400 => "BadRequest",
        401 => "Unauthorized",
        403 => "Forbidden",
        404 => "NotFound",
        405 => "MethodNotAllowed",
        406 => "NotAcceptable",
        409 => "Conflict",
        410 => "Expired",
        413 => "RequestEntityTooLarge",
        415 => "UnsupportedMediaType",
        422 => "Invalid",
        429 => "TooManyRequests",
        500 => "InternalError",
        503 => "ServiceUnavailable",
        504 => "Timeout",
        _ => "",
    };
    let mut status = json!({
        "apiVersion": "v1",
        "kind": "Status",
        "metadata": {},
        "status": "Failure",
        "message": format!("the lab's proxy answered {code}"),
        "reason": reason,
        "code": code,
    });
    if code == 429 {
        status["details"] = json!({"retryAfterSeconds": 1});
    }
    status
}
