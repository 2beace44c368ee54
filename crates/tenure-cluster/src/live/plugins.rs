//! Limits which credential plugins a kubeconfig may run. Only the file name is checked, so allowing `aws` also allows
//! any `./aws`.

use kube::config::AuthInfo;

/// Fails, before anything is run, if signing in as this user could start a program that is not listed.
pub(super) fn check(user: &AuthInfo, allowed: &[String]) -> Result<(), String> {
    let exec = user.exec.as_ref().and_then(|exec| exec.command.as_deref());
    match exec.filter(|command| allowed.iter().all(|name| file_name(name) != file_name(command))) {
        Some(command) => Err(format!(
            "its credential plugin {command} is not among the `exec-plugins` that tenure.toml allows: {}",
            if allowed.is_empty() { "none".to_owned() } else { allowed.join(", ") }
        )),
        None => Ok(()),
    }
}

fn file_name(command: &str) -> &str {
    let name = command.rsplit(std::path::is_separator).next().unwrap_or(command);
    [".exe", ".cmd", ".bat"].iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(name)
}
