//! Tells whether two URLs name one repository.

use std::fmt;

/// A repository's address, without what varies between its spellings. It is shown without credentials.
#[derive(Clone, Debug)]
pub struct RepoUrl {
    host: String,
    port: Option<String>,
    path: String,
    is_ssh: bool,
    /// Whether an `@` follows the host. A password with `/`, `?` or `#` in it may then have been read as the address.
    may_hold_password: bool,
}

impl RepoUrl {
    pub fn new(url: &str) -> Self {
        let url = url.trim().to_lowercase();
        let (url, query) = url.split_once(['?', '#']).unwrap_or((&url, ""));
        let (is_ssh, (authority, path)) = match (url.split_once("://"), url.split_once(':')) {
            (Some((scheme, rest)), _) => (scheme.contains("ssh"), rest.split_once('/').unwrap_or((rest, ""))),
            (None, Some((host, path))) if !host.contains('/') => (true, (host, path)),
            (None, _) => (false, url.split_once('/').unwrap_or((url, ""))),
        };
        let may_hold_password = path.contains('@') || query.contains('@');
        let authority = authority.rsplit('@').next().unwrap_or_default();
        // `ssh://git@host:org/repo` is a common slip, which some clients forgive.
        let (host, port, path) = match authority.rsplit_once(':').filter(|(_, after)| !after.ends_with(']')) {
            Some((host, port)) if port.parse::<u16>().is_ok() => (host, Some(port), path.to_owned()),
            Some((host, start)) => (host, None, format!("{start}/{path}")),
            None => (authority, None, path.to_owned()),
        };
        let path = path.trim_matches('/');
        let (host, path) = hosted(host, path.strip_suffix(".git").unwrap_or(path).trim_end_matches('/'));
        let port = port.filter(|port| !["22", "80", "443"].contains(port)).map(str::to_owned);
        Self { host, port, path, is_ssh, may_hold_password }
    }

    /// A server has one port for SSH and another for HTTP, so ports tell servers apart only within one protocol.
    pub fn is_same(&self, other: &Self) -> bool {
        (&self.host, &self.path) == (&other.host, &other.path)
            && (self.port == other.port || self.is_ssh != other.is_ssh)
    }
}

/// One spelling for the services that give a repository different hosts or paths for SSH and for HTTP.
fn hosted(host: &str, path: &str) -> (String, String) {
    const AZURE: &str = "dev.azure.com";
    let path = path.replace("/_git/", "/");
    let less = |prefix| path.strip_prefix(prefix).unwrap_or(&path).to_owned();
    match (host, host.strip_suffix(".visualstudio.com")) {
        ("ssh.dev.azure.com" | "vs-ssh.visualstudio.com", _) => (AZURE.to_owned(), less("v3/")),
        (_, Some(organisation)) => {
            (AZURE.to_owned(), format!("{organisation}/{}", less("defaultcollection/")))
        }
        ("localhost", _) => ("127.0.0.1".to_owned(), path),
        _ => {
            let bare = ["ssh.", "altssh.", "www."].iter().find_map(|prefix| host.strip_prefix(prefix));
            // Bitbucket Data Center serves HTTP under `scm/`.
            (bare.unwrap_or(host).to_owned(), less("scm/"))
        }
    }
}

impl fmt::Display for RepoUrl {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.may_hold_password {
            return out.write_str("(a URL that may hold a password)");
        }
        let port = self.port.as_ref().map(|port| format!(":{port}")).unwrap_or_default();
        write!(out, "{}{port}/{}", self.host, self.path)
    }
}

#[cfg(test)]
mod tests {
    use super::RepoUrl;

    #[test]
    fn the_spellings_of_a_repository_match_each_other_and_no_other() {
        let repositories = [
            "https://github.com/Acme/Fleet ssh://git@github.com/acme/fleet.git git@github.com:acme/fleet.git
             https://bot:token@github.com:443/acme/fleet.git/ ssh://git@ssh.github.com:443/acme/fleet
             ssh://git@github.com:acme/fleet github.com/acme/fleet",
            "https://github.com/acme/fleet-2",
            "https://gitlab.com/acme/fleet",
            "https://acme@dev.azure.com/acme/ops/_git/fleet git@ssh.dev.azure.com:v3/acme/ops/fleet
             https://acme.visualstudio.com/DefaultCollection/ops/_git/fleet",
            "https://git.example.com/scm/ops/fleet.git ssh://git@git.example.com:7999/ops/fleet.git",
            "http://127.0.0.1:3000/fleet.git http://localhost:3000/fleet",
            "http://127.0.0.1:3001/fleet.git",
            "/srv/git/fleet.git file:///srv/git/fleet",
        ];
        let all = repositories
            .iter()
            .enumerate()
            .flat_map(|(index, urls)| urls.split_whitespace().map(move |url| (index, url)));
        for (one, url) in all.clone() {
            for (other, other_url) in all.clone() {
                assert_eq!(
                    RepoUrl::new(url).is_same(&RepoUrl::new(other_url)),
                    one == other,
                    "{url} and {other_url}"
                );
            }
        }
    }

    #[test]
    fn credentials_are_not_shown() {
        for url in [
            "https://bot:hunter2@example.com/a",
            "https://bot:hun/ter2@example.com/a",
            "https://bot:hunter2#x@example.com/a",
            "https://hunter2?@example.com/a",
            "https://example.com/a?token=hunter2",
        ] {
            let shown = RepoUrl::new(url).to_string();
            assert!(!shown.contains("hun") && !shown.contains("ter2"), "{shown}");
        }
    }
}
