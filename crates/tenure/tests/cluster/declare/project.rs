//! A folder whose `tenure.toml` binds the environment `dev` to a namespace of its own.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};

use serde_json::Value;
use tenure_lab::{Grant, Lab, Session};

use super::manifests::object;
use crate::cli::{Run, Tenure};

pub const PART_OF: &str = "applyset.kubernetes.io/part-of";

pub struct Project<'lab> {
    pub admin: Session<'lab>,
    /// Runs Tenure. It may do anything, and its requests are logged.
    pub user: Session<'lab>,
}

impl<'lab> Project<'lab> {
    pub fn new() -> Self {
        Self::on(Lab::shared())
    }

    pub fn on(lab: &'lab Lab) -> Self {
        Self::within(lab.namespace("declare"))
    }

    pub fn within(admin: Session<'lab>) -> Self {
        let project = Self { user: admin.user_with(&[Grant::new(&["*"], &["*"])]), admin };
        project.set_sources("files = ['deploy']");
        project
    }

    /// A project that has applied these.
    #[track_caller]
    pub fn applied(objects: &[Value]) -> Self {
        let project = Self::new();
        project.declare(objects);
        project.apply("").exits(0);
        project
    }

    pub fn set_sources(&self, toml: &str) {
        let binding = format!("context = 'lab'\nnamespace = '{}'\nset = 'shop'", self.admin.namespace);
        self.admin.write("tenure.toml", format!("[environments.dev]\n{binding}\n{toml}\n"));
    }

    /// Replaces what is declared.
    pub fn declare(&self, objects: &[Value]) {
        let document = |object| format!("---\n{}", serde_yaml_ng::to_string(object).unwrap());
        self.admin.write("deploy/all.yaml", objects.iter().map(document).collect::<String>());
    }

    /// Runs a command in the environment, with JSON output.
    pub fn run(&self, arguments: &str) -> Run {
        self.user.tenure(&format!("{arguments} -e dev -o json"))
    }

    pub fn apply(&self, flags: &str) -> Run {
        self.run(&format!("apply --yes {flags}"))
    }

    pub fn start_apply(&self, flags: &str) -> Child {
        let mut command = self.user.command(env!("CARGO_BIN_EXE_tenure"));
        command.args(["apply", "-e", "dev"]).args(flags.split_whitespace());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    /// Applies, and calls `answer` while Tenure waits at its prompt.
    pub fn apply_answering(&self, flags: &str, answer: impl FnOnce() -> &'static str) -> Run {
        let mut child = self.start_apply(&format!("-o json {flags}"));
        let mut stderr = BufReader::new(child.stderr.take().unwrap());
        let mut shown = Vec::new();
        while !shown.ends_with(b"[y/N]") {
            let length = stderr.read_until(b']', &mut shown).unwrap();
            assert_ne!(length, 0, "no prompt: {}", String::from_utf8_lossy(&shown));
        }
        child.stdin.take().unwrap().write_all(answer().as_bytes()).unwrap();
        std::io::copy(&mut stderr, &mut shown).unwrap();
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Run { code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(shown) }
    }

    #[track_caller]
    pub fn live(&self, object: &Value) -> Value {
        self.admin.api().get(&self.admin.path(object)).unwrap()
    }

    /// An annotation of the set's parent, named without its prefix.
    #[track_caller]
    pub fn recorded(&self, key: &str) -> Value {
        self.live(&parent())["metadata"]["annotations"][format!("applyset.kubernetes.io/{key}")].take()
    }

    #[track_caller]
    pub fn set_id(&self) -> Value {
        self.live(&parent())["metadata"]["labels"]["applyset.kubernetes.io/id"].take()
    }

    /// The URI of each write that was no dry run.
    pub fn real_writes(&self) -> Vec<String> {
        let uris = self.user.writes().into_iter().map(|request| request.uri);
        uris.filter(|uri| !uri.contains("dryRun=All")).collect()
    }

    #[track_caller]
    pub fn assert_untouched(&self) {
        assert_eq!(self.real_writes(), [""; 0]);
    }
}

pub fn parent() -> Value {
    object("v1", "Secret", "shop")
}

impl Run {
    /// A sorted line for each step of an apply, such as `ConfigMap/a create done`.
    #[track_caller]
    pub fn steps(&self) -> Vec<String> {
        let line = |step: &Value| {
            let [kind, name, action, state] =
                ["kind", "name", "action", "state"].map(|key| step[key].as_str().unwrap());
            format!("{kind}/{name} {action} {state}")
        };
        let mut lines: Vec<_> = self.json()["objects"].as_array().unwrap().iter().map(line).collect();
        lines.sort();
        lines
    }

    /// The `message` of the step for the object of that name.
    #[track_caller]
    pub fn reason(&self, name: &str) -> String {
        let report = self.json();
        let step = report["objects"].as_array().unwrap().iter().find(|object| object["name"] == name);
        step.and_then(|step| step["message"].as_str())
            .unwrap_or_else(|| panic!("no reason for {name}: {report}"))
            .to_owned()
    }

    /// The report's first entry of that kind.
    #[track_caller]
    pub fn entry(&self, kind: &str) -> Value {
        let report = self.json();
        let found = report["objects"].as_array().unwrap().iter().find(|object| object["kind"] == kind);
        found.unwrap_or_else(|| panic!("no {kind}: {report}")).clone()
    }

    /// Checks that Tenure could not run, and that it names this cause.
    #[track_caller]
    pub fn refuses_for(self, cause: &str) {
        let stderr = self.exits(2).stderr;
        assert!(stderr.contains(cause), "`{cause}` is not in: {stderr}");
    }
}
