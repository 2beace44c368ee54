//! Posts the messages that wait in the store. A URL may hold a token, so it is never stored or logged.

use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use hmac::{Hmac, Mac};
use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use sha2::Sha256;
use tenure_core::history::{MessageFormat, Route};
use tenure_store::{Message, Store};
use ureq::Agent;
use ureq::http::Uri;
use ureq::tls::{Certificate, RootCerts, TlsConfig};

use crate::Error;

const SECRET_VARIABLE: &str = "TENURE_WEBHOOK_SECRET";
const LOOK_EVERY: Duration = Duration::from_millis(250);
const TIMEOUT: Duration = Duration::from_secs(15);
const LONGEST_WAIT_SECONDS: i64 = 300;
const GIVE_UP_AFTER: SignedDuration = SignedDuration::from_hours(72);
/// The answers that say that this message will never be taken. Trying again would hold up the later ones.
const FINAL_REFUSALS: [u16; 4] = [400, 410, 413, 422];

pub(super) struct Receiver {
    pub route: Route,
    pub format: MessageFormat,
    url: Uri,
    signer: Option<Hmac<Sha256>>,
}

impl Receiver {
    pub fn new(route: &Route) -> Result<Self, Error> {
        let fault = |problem: String| Error::Notify { route: route.name.clone(), problem };
        let variable =
            |name: &str| std::env::var(name).map_err(|_| fault(format!("the variable {name} is not set")));
        let url = route.url.strip_prefix("env:").map_or(Ok(route.url.clone()), variable)?;
        let url =
            url.trim().parse::<Uri>().ok().filter(|url| matches!(url.scheme_str(), Some("http" | "https")));
        let url = url.ok_or_else(|| fault("its URL must start with https:// or http://".into()))?;
        let format = route.format.unwrap_or(if url.host() == Some("hooks.slack.com") {
            MessageFormat::Slack
        } else {
            MessageFormat::Webhook
        });
        let secret =
            route.secret_env.as_deref().map(variable).transpose()?.or(variable(SECRET_VARIABLE).ok());
        let signer = secret.map(|secret| {
            signer(&secret).ok_or_else(|| fault("its secret must be whsec_ and a key in base64".into()))
        });
        if signer.is_none() && format == MessageFormat::Webhook {
            tracing::warn!(route = route.name, "messages are not signed, since {SECRET_VARIABLE} is not set");
        }
        Ok(Self { route: route.clone(), format, url, signer: signer.transpose()? })
    }

    fn post(&self, agent: &Agent, Message { id, body, .. }: &Message) -> Result<u16, ureq::Error> {
        let now = Timestamp::now().as_second();
        let mut request = agent
            .post(&self.url)
            .content_type("application/json")
            .header("webhook-id", id)
            .header("webhook-timestamp", now);
        if let Some(signer) = &self.signer {
            request = request.header("webhook-signature", signature(signer, id, now, body));
        }
        Ok(request.send(body)?.status().as_u16())
    }

    /// A failure says when to try again, if at all.
    fn attempt(&self, agent: &Agent, message: &Message) -> Result<(), Option<Timestamp>> {
        let (reason, is_final) = match self.post(agent, message) {
            Ok(200..300) => return Ok(()),
            Ok(status) => (format!("it answered {status}"), FINAL_REFUSALS.contains(&status)),
            // The text of some errors quotes the URL.
            Err(ureq::Error::Io(error)) if error.kind() == std::io::ErrorKind::InvalidData => {
                ("its certificate is not trusted, or it does not speak TLS".to_owned(), false)
            }
            Err(ureq::Error::Io(error)) => (error.kind().to_string(), false),
            Err(ureq::Error::Timeout(_)) => ("it did not answer in time".to_owned(), false),
            Err(_) => ("it cannot be reached".to_owned(), false),
        };
        let (now, wait) =
            (Timestamp::now(), 2_i64.saturating_pow(message.attempts).min(LONGEST_WAIT_SECONDS));
        let is_given_up = is_final || now.duration_since(message.created) > GIVE_UP_AFTER;
        tracing::warn!(
            route = self.route.name,
            id = message.id,
            reason,
            given_up = is_given_up,
            "a notification was not delivered"
        );
        Err(now.checked_add(SignedDuration::from_secs(wait)).ok().filter(|_| !is_given_up))
    }
}

fn signer(secret: &str) -> Option<Hmac<Sha256>> {
    let key = BASE64_STANDARD
        .decode(secret.trim().trim_start_matches("whsec_"))
        .ok()
        .filter(|key| !key.is_empty())?;
    Hmac::new_from_slice(&key).ok()
}

/// As Standard Webhooks defines it.
fn signature(signer: &Hmac<Sha256>, id: &str, time: i64, body: &str) -> String {
    let digest = signer.clone().chain_update(format!("{id}.{time}.{body}")).finalize().into_bytes();
    format!("v1,{}", BASE64_STANDARD.encode(digest))
}

/// Starts a thread for each receiver, so that a slow one holds up no other.
pub(super) fn start(store: &Arc<Mutex<Store>>, receivers: &Arc<[Receiver]>) -> Result<(), Error> {
    let names = Vec::from_iter(receivers.iter().map(|it| it.route.name.as_str()));
    for route in store.lock().write(|batch| batch.drop_other_routes(&names))? {
        tracing::warn!(route, "dropped the waiting notifications of a route that no longer exists");
    }
    for index in 0..receivers.len() {
        let (store, receivers) = (store.clone(), receivers.clone());
        std::thread::Builder::new()
            .name("notifier".into())
            .spawn(move || deliver(&store, &receivers[index]))?;
    }
    Ok(())
}

fn deliver(store: &Mutex<Store>, receiver: &Receiver) {
    let roots = rustls_native_certs::load_native_certs().certs;
    let roots = RootCerts::from(roots.iter().map(|it| Certificate::from_der(it).to_owned()));
    #[allow(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but is the provider that kube brings"
    )]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder().root_certs(roots).unversioned_rustls_crypto_provider(provider).build();
    let config = Agent::config_builder()
        .tls_config(tls)
        .timeout_global(Some(TIMEOUT))
        .max_redirects(0)
        .http_status_as_error(false);
    let agent = config.user_agent(concat!("tenure/", env!("CARGO_PKG_VERSION"))).build().new_agent();
    loop {
        let due = store.lock().write(|batch| batch.due(&receiver.route.name, Timestamp::now()));
        let Ok(Some(message)) = due else {
            std::thread::sleep(LOOK_EVERY);
            continue;
        };
        let attempt = receiver.attempt(&agent, &message);
        let next = attempt.err().flatten();
        // On a full disk, going on would post the same message again and again.
        while store.lock().write(|batch| batch.note_attempt(&message.id, next)).is_err() {
            std::thread::sleep(LOOK_EVERY);
        }
        if attempt.is_ok() {
            tracing::info!(route = receiver.route.name, id = message.id, "delivered a notification");
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_example_of_standard_webhooks_gets_its_published_signature() {
        let signer = super::signer(concat!("whsec_", "MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw")).unwrap();
        let signature = super::signature(
            &signer,
            "msg_p5jXN8AQM9LWM0D4loKWxJek",
            1_614_265_330,
            r#"{"test": 2432232314}"#,
        );
        assert_eq!(signature, "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=");
    }
}
