//! A `tenure` that keeps running and answers over HTTP.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use serde_json::Value;
use ureq::Agent;
use ureq::http::{HeaderMap, Request, Response};

use crate::tether::{SHELL, Tether};
use crate::{Session, api, eventually};

/// It is killed when dropped, or when this process ends.
pub struct Served {
    process: Tether,
    log: PathBuf,
    agent: Agent,
    pub url: String,
}

pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

impl Answer {
    /// The document of a 200.
    #[track_caller]
    pub fn json(&self) -> Value {
        assert_eq!(self.status, 200, "{}", self.text);
        serde_json::from_str(&self.text).unwrap()
    }
}

impl Session<'_> {
    /// Writes `tls.crt` and `tls.key`, for 127.0.0.1.
    pub fn make_certificate(&self) {
        let identity = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        self.write("tls.crt", identity.cert.pem());
        self.write("tls.key", identity.signing_key.serialize_pem());
    }

    /// Runs a program with these arguments on a free loopback port, and returns once it is ready. It trusts the
    /// certificate in `tls.crt`, if the session's folder has one.
    pub fn serve(&self, program: impl AsRef<Path>, arguments: &str) -> Served {
        let log = tempfile::NamedTempFile::new_in(self.folder()).unwrap().keep().unwrap().1;
        let mut shell = self.command(SHELL);
        shell.stderr(File::create(&log).unwrap());
        let words = arguments.split_whitespace().chain(["--listen=127.0.0.1:0"]);
        let process = Tether::run_in(shell, program.as_ref(), words).unwrap();
        let agent = api::agent(&fs::read(self.folder().join("tls.crt")).unwrap_or_default());
        let mut served = Served { process, log, agent, url: String::new() };
        served.url = eventually("the server's address", || {
            assert!(!served.process.has_ended().unwrap(), "{arguments}: {}", served.log());
            served
                .log()
                .split_inclusive('\n')
                .find_map(|line| Some(line.strip_prefix("Serving at ")?.strip_suffix('\n')?.to_owned()))
        });
        let probe = if arguments.starts_with("guard") { "/healthz" } else { "/readyz" };
        eventually("the first sync", || (served.get(probe).status == 200).then_some(()));
        served
    }
}

impl Served {
    pub fn get(&self, path: &str) -> Answer {
        self.get_with(path, &[])
    }

    /// With that user's token.
    pub fn get_as(&self, caller: &Session, path: &str) -> Answer {
        self.get_with(path, &[("Authorization", &format!("Bearer {}", caller.token()))])
    }

    pub fn get_with(&self, path: &str, headers: &[(&str, &str)]) -> Answer {
        let (head, mut body) = self.send(path, headers).into_parts();
        let text = body.with_config().limit(u64::MAX).read_to_string().unwrap();
        Answer { status: head.status.as_u16(), headers: head.headers, text }
    }

    /// The data of each server-sent event.
    pub fn events(&self, caller: &Session, path: &str) -> impl Iterator<Item = Value> + use<> {
        let body = self.send(path, &[("Authorization", &format!("Bearer {}", caller.token()))]).into_body();
        let lines = BufReader::new(body.into_reader()).lines().map_while(Result::ok);
        lines.filter_map(|line| Some(serde_json::from_str(line.strip_prefix("data: ")?).unwrap()))
    }

    pub fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }

    pub fn process_id(&self) -> u32 {
        self.process.process_id()
    }

    fn send(&self, path: &str, headers: &[(&str, &str)]) -> Response<ureq::Body> {
        let request =
            headers.iter().fold(Request::get(format!("{}{path}", self.url)), |request, (name, value)| {
                request.header(*name, *value)
            });
        self.agent
            .run(request.body(()).unwrap())
            .unwrap_or_else(|error| panic!("{path}: {error}\n{}", self.log()))
    }
}
