//! The HTTPS server, spoken to directly.

use std::thread;
use std::time::Duration;

use tempfile::TempDir;
use tenure_guard::Options;
use tenure_guard::k8s_openapi::api::core::v1::ConfigMap;
use tenure_guard::prelude::*;
use tenure_lab::eventually;
use tokio_util::sync::CancellationToken;

use crate::https::{Https, Identity, review};
use crate::stage::{Heard, Replica, map};

struct Site {
    folder: TempDir,
    identity: Identity,
    heard: Heard,
}

impl Site {
    fn new() -> Self {
        let site =
            Self { folder: TempDir::new().unwrap(), identity: Identity::new(), heard: Heard::default() };
        site.identity.write(site.folder.path());
        site
    }

    /// A ConfigMap named `slow` blocks its callback until `release` is heard.
    fn module(&self) -> Module {
        let (mut maps, heard) = (Capability::new("maps"), self.heard.clone());
        maps.on::<ConfigMap>().created().named("slow").validate(async move |_, _| {
            heard.push("began");
            heard.wait_for("release");
            Ok(Verdict::deny("at last"))
        });
        Module::new("site").capability(maps).webhook_timeout(Duration::from_secs(30))
    }

    fn options(&self) -> Options {
        let file = |name| self.folder.path().join(name);
        Options::new(file("tls.crt"), file("tls.key")).listen("127.0.0.1:0".parse().unwrap())
    }

    fn start(&self, options: Options) -> (Replica, Https) {
        let replica = Replica::start(self.module(), options);
        let https = Https::new(replica.address(), &self.identity.certificate);
        (replica, https)
    }
}

#[test]
fn malformed_reviews_are_refused_with_a_reason_that_quotes_nothing() {
    let site = Site::new();
    let (_replica, https) = site.start(site.options());
    let sound = review("configmaps", &map("a", "hunter2"));
    let cases: [(Vec<u8>, &str); 7] = [
        (Vec::new(), "EOF while parsing"),
        (sound[..sound.len() - 9].into(), "EOF while parsing"),
        (b"{\"a\": \"\xff\"}".into(), "not UTF-8"),
        (r#"{"apiVersion": "admission.k8s.io/v1"}"#.into(), "missing field `request`"),
        (sound.replace("CREATE", "hunter2").into(), "not what the protocol has there"),
        (sound.replace("CREATE", "DELETE").into(), "holds no object"),
        (sound.replace("k8s.io/v1", "k8s.io/v1beta1").into(), "apiVersion is not"),
    ];
    for (body, reason) in cases {
        let (status, text) = https.post("/validate", body);
        assert!(
            status == 400 && text.contains(reason) && !text.contains("hunter2"),
            "{reason}: {status} {text}"
        );
    }
    let deep = sound
        .replace("\"hunter2\"", &("[".repeat(100_000) + &"]".repeat(100_000)))
        .replace("\"a\"", "\"slow\"");
    assert!(https.post("/validate", deep).1.contains("the object is no"));
    assert_eq!(
        https.send("POST /mutate", 21 << 20, b"").unwrap(),
        (413, "a review has at most 20 MiB\n".into())
    );
    assert_eq!(https.send("POST /mutate?timeout=1s", 100, b"{").unwrap().0, 408);
    assert_eq!([https.get("/mutate").unwrap().0, https.get("/other").unwrap().0], [405, 404]);
    assert!(https.post("/validate", sound).1.contains(r#""uid":"7","allowed":true"#));
}

#[test]
fn large_reviews_that_stall_do_not_hold_up_another() {
    let site = Site::new();
    let (_replica, https) = site.start(site.options());
    let large = review("configmaps", &map("a", &"x".repeat(2 << 20)));
    for sent in [0, 3 << 19] {
        let stall = |_| https.begin("POST /validate", large.len(), &large.as_bytes()[..sent]).unwrap();
        let _stalled = Vec::from_iter((0..4).map(stall));
        assert_eq!(https.post("/validate?timeout=20s", &large).0, 200, "{sent}");
    }
}

#[test]
fn the_path_token_is_checked_and_reviews_are_counted() {
    let site = Site::new();
    let (_replica, https) = site.start(site.options().path_token("sesame"));
    let body = review("configmaps", &map("a", ""));
    let statuses =
        ["/mutate", "/mutate/sesam", "/mutate/sesame?timeout=10s"].map(|path| https.post(path, &body).0);
    assert_eq!(statuses, [401, 401, 200]);
    let metrics = https.get("/metrics").unwrap().1;
    for line in [
        "site_refusals_total{status=\"401\"} 2",
        "site_reviews_total{route=\"mutate\",verdict=\"allowed\"} 1",
        "site_review_duration_seconds_count{route=\"mutate\"} 1",
    ] {
        assert!(metrics.lines().any(|own| own == line), "{line}\n{metrics}");
    }
    assert!(!metrics.contains("site_review_duration_seconds_sum{route=\"mutate\"} 0.0\n"));
}

#[test]
fn blocked_callbacks_stall_nothing_else_and_are_answered_during_a_shutdown() {
    const BLOCKED: usize = 12;
    let site = Site::new();
    let (replica, https) = site.start(site.options());
    thread::scope(|threads| {
        let ask = || https.post("/validate", review("configmaps", &map("slow", "")));
        let slow: Vec<_> = (0..BLOCKED).map(|_| threads.spawn(ask)).collect();
        eventually("the callbacks", || (site.heard.count("began") == BLOCKED).then_some(()));
        assert_eq!(https.get("/healthz").unwrap().0, 200);
        threads.spawn(|| replica.stop());
        eventually("the port to close", || https.get("/healthz").err());
        site.heard.push("release");
        slow.into_iter().for_each(|answer| assert!(answer.join().unwrap().1.contains("at last")));
    });
}

#[test]
fn a_certificate_is_swapped_under_load_with_no_failed_request() {
    let (site, next) = (Site::new(), Identity::new());
    let (replica, old) = site.start(site.options());
    let either = Https::new(replica.address(), &format!("{}{}", site.identity.certificate, next.certificate));
    let over = CancellationToken::new();
    thread::scope(|threads| {
        let _end_the_load = over.drop_guard_ref();
        threads.spawn(|| {
            while !over.is_cancelled() {
                assert_eq!(either.post("/mutate", review("configmaps", &map("a", ""))).0, 200);
                thread::sleep(Duration::from_millis(5));
            }
        });
        // For longer than the server takes to look, the certificate does not go with the key.
        std::fs::write(site.folder.path().join("tls.crt"), &next.certificate).unwrap();
        thread::sleep(Duration::from_millis(2500));
        let is_old_served = old.get("/healthz").is_ok();
        next.write(site.folder.path());
        let new = Https::new(replica.address(), &next.certificate);
        eventually("the new certificate", || new.get("/healthz").ok());

        assert!(is_old_served);
    });
}

#[tokio::test(flavor = "multi_thread")]
async fn a_deferred_module_is_alive_but_serves_no_review() {
    let site = Site::new();
    let (load, loaded) = tokio::sync::oneshot::channel();
    let running =
        site.module().ready_after(async { loaded.await.unwrap() }).start(site.options()).await.unwrap();
    let https = Https::new(running.address(), &site.identity.certificate);
    let statuses = || {
        [
            https.get("/livez").unwrap().0,
            https.get("/healthz").unwrap().0,
            https.post("/mutate", review("configmaps", &map("a", ""))).0,
        ]
    };
    assert_eq!(statuses(), [200, 503, 503]);
    load.send(()).unwrap();
    running.ready().await;
    assert_eq!(statuses(), [200, 200, 200]);
}
