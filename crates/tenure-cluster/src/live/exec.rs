//! Runs a kubeconfig's `exec` credential plugin.

use std::io::{self, ErrorKind, IsTerminal, Read, stdin};
use std::process::{Child, Command, ExitStatus, Stdio};

use jiff::Timestamp;
use kube::config::{ExecConfig, ExecInteractiveMode};
use serde::Deserialize;
use serde_json::json;

use super::failure::Failure;
use super::kubeconfig::non_empty;

/// A token, or a certificate chain with its key, takes a few KiB.
const MAX_OUTPUT_BYTES: u64 = 1 << 20;

#[derive(Deserialize)]
struct ExecCredential {
    status: Issued,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Issued {
    pub token: Option<String>,
    pub client_certificate_data: Option<String>,
    pub client_key_data: Option<String>,
    pub expiration_timestamp: Option<Timestamp>,
}

/// Messages name the program only: its arguments and its output may hold credentials.
pub(super) fn run(plugin: &ExecConfig, stdin_is_taken: bool) -> Result<Issued, Failure> {
    let program = non_empty(&plugin.command)
        .ok_or_else(|| Failure::Misconfigured("its credential plugin has no command".into()))?;
    let fault = |what: &str| format!("the credential plugin {program} {what}");

    let may_prompt = !stdin_is_taken && stdin().is_terminal();
    let interactive = may_prompt && plugin.interactive_mode != Some(ExecInteractiveMode::Never);
    if !may_prompt && plugin.interactive_mode == Some(ExecInteractiveMode::Always) {
        return Err(Failure::Misconfigured(fault("needs a terminal on standard input")));
    }
    let mut request = json!({"apiVersion": plugin.api_version, "kind": "ExecCredential", "spec": {"interactive": interactive}});
    if let Some(cluster) = &plugin.cluster {
        request["spec"]["cluster"] = json!(cluster);
    }
    let variables = plugin.env.iter().flatten().filter_map(|entry| entry.get("name").zip(entry.get("value")));
    let child = Command::new(program)
        .args(plugin.args.iter().flatten())
        .envs(variables)
        .env("KUBERNETES_EXEC_INFO", request.to_string())
        .stdin(if interactive { Stdio::inherit() } else { Stdio::null() })
        .stderr(Stdio::inherit())
        .stdout(Stdio::piped())
        .spawn()
        .map_err(|error| {
            let hint =
                non_empty(&plugin.install_hint).map(|hint| hint.split_whitespace().collect::<Vec<_>>());
            Failure::Misconfigured(match (error.kind(), hint) {
                (ErrorKind::NotFound, Some(hint)) => fault(&format!("is not installed: {}", hint.join(" "))),
                (ErrorKind::NotFound, None) => fault("is not installed"),
                _ => fault(&format!("cannot be started: {error}")),
            })
        })?;
    let (status, output) =
        output_of(child).map_err(|error| Failure::SignIn(fault(&format!("was stopped: {error}"))))?;
    if !status.success() {
        return Err(Failure::SignIn(fault(&format!("failed ({status})"))));
    }
    serde_json::from_slice(&output)
        .ok()
        .map(|ExecCredential { status }| status)
        .filter(|issued| non_empty(&issued.token).or(non_empty(&issued.client_certificate_data)).is_some())
        .ok_or_else(|| Failure::SignIn(fault("printed no credential")))
}

/// Stops the plugin as soon as it has printed too much.
fn output_of(mut plugin: Child) -> io::Result<(ExitStatus, Vec<u8>)> {
    let mut output = Vec::new();
    let read =
        plugin.stdout.as_mut().map_or(Ok(0), |pipe| pipe.take(MAX_OUTPUT_BYTES + 1).read_to_end(&mut output));
    let read = read.and_then(|length| match length as u64 {
        ..=MAX_OUTPUT_BYTES => Ok(()),
        _ => Err(io::Error::other(format!("it printed more than {} MiB", MAX_OUTPUT_BYTES >> 20))),
    });
    if read.is_err() {
        _ = plugin.kill();
    }
    let status = plugin.wait();
    read.and(status).map(|status| (status, output))
}
