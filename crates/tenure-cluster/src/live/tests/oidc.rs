//! `auth-provider: oidc`, against a scripted identity provider.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock, mpsc};
use std::{env, fs, thread};

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use serde_json::{Value, json};
use tenure_core::Reason;

use super::certificates::{Pair, wrapped};
use super::mock::{Mock, Reply, connect, kubeconfig, reply};
use super::reads::get;
use crate::live::environment::Environment;
use crate::{Connection, Live, at_once, wait_for_token_refresh};

fn jwt(signature: &str, expiry: u64) -> String {
    format!("e30.{}.{signature}", URL_SAFE_NO_PAD.encode(json!({"exp": expiry}).to_string()))
}

fn valid(signature: &str) -> String {
    jwt(signature, 99_999_999_999)
}

fn rotated() -> Option<Reply> {
    reply(200, json!({"id_token": valid("new"), "refresh_token": "refresh-2"}))
}

/// A cluster, and an identity provider with a certificate authority of its own.
struct Stage {
    cluster: Mock,
    provider: Mock,
    /// The user's settings, with an expired ID token.
    settings: Value,
}

impl Stage {
    /// `token_endpoint` is told how often it was asked before.
    fn new(token_endpoint: impl Fn(usize) -> Option<Reply> + Send + Sync + 'static) -> Self {
        let (authority, url) = (Pair::authority(), Arc::new(OnceLock::<String>::new()));
        let own_url = url.clone();
        let provider = Mock::secure(authority.issue().server(), move |target, before| match target {
            "/.well-known/openid-configuration" => {
                Some(Reply::Whole(302, "location: /moved\r\n", Vec::new()))
            }
            "/moved" => reply(200, json!({"token_endpoint": format!("{}/token", own_url.wait())})),
            _ => token_endpoint(before).filter(|_| target == "/token"),
        });
        let settings = json!({
            "idp-issuer-url": url.get_or_init(|| provider.url()),
            "idp-certificate-authority-data": wrapped(&authority.pem()),
            "client-id": "cli",
            "client-secret": "s&t",
            "id-token": jwt("old", 1),
            "refresh-token": "hunter2+",
        });
        provider.write("ca.pem", authority.pem());
        let cluster = Mock::scripted(|target, before| {
            reply(401, "").filter(|_| target.ends_with("/revoked") && before == 0)
        });
        Self { cluster, provider, settings }
    }

    fn user(&self) -> Value {
        json!({"auth-provider": {"name": "oidc", "config": self.settings}})
    }

    fn connection(&self) -> Connection {
        self.cluster.connection(self.cluster.cluster(), self.user())
    }

    fn file(&self) -> PathBuf {
        self.cluster.folder.path().join("config")
    }

    fn saved(&self, key: &str) -> Value {
        let config: Value = serde_json::from_slice(&fs::read(self.file()).unwrap()).unwrap();
        config["users"][0]["user"]["auth-provider"]["config"][key].clone()
    }

    fn error(&self) -> String {
        let result = connect(&self.connection());
        assert_eq!(result.as_ref().err().unwrap().reason(), Some(Reason::Unauthenticated));
        let words = self.cluster.words(result).replace(&self.provider.url(), "IDP");
        words.strip_prefix("cannot sign in to context lab (current in ~/config): ").expect(&words).to_owned()
    }

    #[track_caller]
    fn assert_signed_in_with(&self, token: &str) {
        assert_eq!(self.cluster.headers("authorization"), [format!("authorization: Bearer {token}")]);
    }
}

#[test]
fn a_refresh_token_is_spent_once_and_its_successor_saved() {
    let stage = Stage::new(|_| rotated());
    let connection = stage.connection();
    at_once(&[(); 4], |()| connect(&connection).unwrap());
    stage.assert_signed_in_with(&valid("new"));
    assert_eq!(stage.provider.asked("/token").len(), 1);
    assert_eq!(stage.provider.headers("body"), ["body: grant_type=refresh_token&refresh_token=hunter2%2B"]);
    assert_eq!(
        stage.provider.headers("auth"),
        [format!("authorization: Basic {}", STANDARD.encode("cli:s%26t"))]
    );
    assert_eq!([stage.saved("id-token"), stage.saved("refresh-token")], [&*valid("new"), "refresh-2"]);
}

#[test]
fn only_the_tokens_change_and_only_in_the_file_that_defines_the_user() {
    let stage = Stage::new(|_| rotated());
    let (mock, user) = (&stage.cluster, stage.user());
    let users = |mine: &str| {
        format!(
            "# Mine.\nusers:\n- {{name: twin, user: {user}}}\n- name: me # Work.\n  user: {mine}\nnovel: on\n"
        )
    };
    let before = [
        "current-context: lab\n".to_owned(),
        users(&user.to_string()),
        kubeconfig(mock.cluster(), user.clone()),
    ];
    let files = [0, 1, 2].map(|n| mock.write(&format!("{n}.yaml"), &before[n]));
    let variables = [("KUBECONFIG".into(), env::join_paths(&files).unwrap())].into();
    Live::connect_in(&Environment { variables, ..Environment::default() }, &Connection::default()).unwrap();

    let mine = user.to_string().replace("hunter2+", "refresh-2").replace(&jwt("old", 1), &valid("new"));
    assert_eq!(files.map(|file| fs::read_to_string(file).unwrap()), [&*before[0], &users(&mine), &before[2]]);
    assert_eq!(fs::read_dir(mock.folder.path()).unwrap().count(), 3);
}

#[test]
fn a_first_id_token_is_added_and_a_refresh_token_that_does_not_rotate_is_kept() {
    let mut stage = Stage::new(|_| reply(200, json!({"id_token": valid("new")})));
    stage.settings.as_object_mut().unwrap().remove("id-token");
    let connection = stage.connection();
    let mut config: Value = serde_json::from_slice(&fs::read(stage.file()).unwrap()).unwrap();
    config["novel"] = json!({"text": "on", "list": [1]});
    fs::write(stage.file(), tenure_yaml::to_yaml(&config)).unwrap();
    connect(&connection).unwrap();
    config["users"][0]["user"]["auth-provider"]["config"]["id-token"] = valid("new").into();
    assert_eq!(fs::read_to_string(stage.file()).unwrap(), tenure_yaml::to_yaml(&config));
}

#[cfg(unix)]
#[test]
fn saving_keeps_a_link_and_the_mode_of_its_target() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let stage = Stage::new(|_| rotated());
    let link = stage.provider.folder.path().join("link");
    let connection = Connection { kubeconfig: Some(link.clone()), ..stage.connection() };
    symlink(stage.file(), &link).unwrap();
    fs::set_permissions(stage.file(), fs::Permissions::from_mode(0o640)).unwrap();
    connect(&connection).unwrap();
    assert_eq!(stage.saved("refresh-token"), "refresh-2");
    assert!(link.is_symlink());
    assert_eq!(stage.file().metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_refresh_token_is_not_spent_if_its_successor_could_not_be_saved() {
    let stage = Stage::new(|_| rotated());
    let lock = stage.cluster.write("config.lock", "");
    assert!(stage.error().ends_with("it is locked; if no kubectl is running, delete ~/config.lock"));
    assert_eq!((stage.provider.connections(), lock.exists()), (0, true));
}

#[test]
fn a_refresh_token_that_comes_without_an_id_token_is_still_saved() {
    let stage = Stage::new(|_| reply(200, json!({"refresh_token": "refresh-2"})));
    assert!(stage.error().starts_with("the identity provider IDP sent no usable id_token"));
    assert_eq!(stage.saved("refresh-token"), "refresh-2");
}

#[test]
fn a_process_can_wait_for_a_refresh_before_it_exits() {
    let (spent, was_spent) = mpsc::channel();
    let stage = Stage::new(move |_| spent.send(()).ok().and_then(|()| rotated()));
    let connection = stage.connection();
    thread::spawn(move || connect(&connection).is_ok());
    was_spent.recv().unwrap();
    wait_for_token_refresh();
    assert_eq!(stage.saved("refresh-token"), "refresh-2");
}

#[test]
fn after_a_401_the_token_of_a_newer_login_is_used_unless_it_is_for_another_client() {
    for (client, expected) in [("cli", "second"), ("another", "first")] {
        let mut stage = Stage::new(|_| rotated());
        stage.settings["id-token"] = valid("first").into();
        let live = connect(&stage.connection()).unwrap();
        stage.settings["id-token"] = valid("second").into();
        stage.settings["client-id"] = client.into();
        stage.connection();
        get(&live, "revoked");
        stage.assert_signed_in_with(&valid(expected));
        assert_eq!(stage.provider.connections(), 0);
    }
}

#[test]
fn a_provider_that_refuses_the_header_gets_the_client_in_the_form() {
    let stage = Stage::new(|before| if before == 0 { reply(401, "") } else { rotated() });
    connect(&stage.connection()).unwrap();
    assert!(stage.provider.headers("body")[0].ends_with("&client_id=cli&client_secret=s%26t"));
    assert_eq!(stage.provider.headers("authorization"), [""; 0]);
}

#[test]
fn the_provider_is_verified_against_its_own_certificate_authority() {
    let mut stage = Stage::new(|_| rotated());
    stage.settings["idp-certificate-authority-data"] = wrapped(&Pair::authority().pem()).into();
    assert!(
        stage
            .error()
            .starts_with("the identity provider IDP cannot be reached: the connection failed: invalid peer")
    );
    stage.settings["idp-certificate-authority-data"] = "".into();
    stage.settings["idp-certificate-authority"] = json!(stage.provider.folder.path().join("ca.pem"));
    connect(&stage.connection()).unwrap();
}

#[test]
fn a_failed_refresh_names_the_provider_and_quotes_no_token() {
    type Endpoint = fn(usize) -> Option<Reply>;
    let cases: [(Endpoint, &str); 3] = [
        (
            |_| reply(400, json!({"error": "invalid_grant", "error_description": "hunter2"})),
            "refused the refresh token (invalid_grant); log in again",
        ),
        (
            |_| reply(500, json!({"error": "hunter2"})),
            "answered 500 Internal Server Error to the refresh token",
        ),
        (|_| Some(Reply::Endless), "sent more than 1 MiB"),
    ];
    for (endpoint, expected) in cases {
        let stage = Stage::new(endpoint);
        assert_eq!(stage.error(), format!("the identity provider IDP {expected}"));
        assert_eq!((stage.saved("refresh-token"), stage.cluster.connections()), ("hunter2+".into(), 0));
    }
}

#[test]
fn other_auth_providers_are_refused_as_kubectl_refuses_them() {
    let mock = Mock::healthy();
    let user = json!({"auth-provider": {"name": "gcp", "config": null}});
    let words = mock.words(connect(&mock.connection(mock.cluster(), user)));
    assert!(words.ends_with("the auth-provider gcp is not supported; use an exec plugin instead"), "{words}");
}
