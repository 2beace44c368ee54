//! Runs the real binary, and reads its reports.

use serde::Deserialize;
use serde_json::Value;
use tenure_lab::{Answer, Served, Session};

pub trait Tenure {
    /// Runs `tenure` as the session's user, in its folder. Arguments are split at spaces.
    fn tenure(&self, arguments: &str) -> Run;

    /// Starts `tenure serve` with these arguments, and returns once it is ready.
    fn served(&self, arguments: &str) -> Served;
}

impl Tenure for Session<'_> {
    fn served(&self, arguments: &str) -> Served {
        self.serve(env!("CARGO_BIN_EXE_tenure"), &format!("serve {arguments}"))
    }

    fn tenure(&self, arguments: &str) -> Run {
        let mut command = self.command(env!("CARGO_BIN_EXE_tenure"));
        let output = command.args(arguments.split_whitespace()).output().unwrap();
        Run {
            code: output.status.code().unwrap_or_else(|| panic!("tenure {arguments}: {}", output.status)),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

/// The document of a route, with the exit code that a drift report would have.
impl From<Answer> for Run {
    fn from(answer: Answer) -> Self {
        let report: Value = serde_json::from_str(&answer.text).unwrap();
        let code = match () {
            () if answer.status != 200 => 2,
            () if ["drifted", "missing"]
                .iter()
                .any(|verdict| report["summary"][verdict].as_u64() > Some(0)) =>
            {
                1
            }
            () if report["complete"] == false => 3,
            () => 0,
        };
        Self { code, stdout: answer.text.clone(), stderr: answer.text }
    }
}

impl Run {
    /// Checks the exit code, and shows the output if it is another.
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "exit code\n{}{}", self.stdout, self.stderr);
        self
    }

    /// The document of a run with `-o json`.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }

    /// The objects of a drift report.
    #[track_caller]
    pub fn objects(&self) -> Vec<Object> {
        serde_json::from_value(self.json()["objects"].take()).unwrap()
    }

    /// A sorted line for each object, such as `Secret/db unobserved denied`.
    #[track_caller]
    pub fn verdicts(&self) -> Vec<String> {
        let line = |object: &Object| match &object.reason {
            Some(reason) => format!("{} {} {reason}", object.label(), object.verdict),
            None => format!("{} {}", object.label(), object.verdict),
        };
        let mut lines: Vec<_> = self.objects().iter().map(line).collect();
        lines.sort();
        lines
    }
}

#[derive(Debug, Deserialize)]
pub struct Object {
    pub kind: String,
    pub name: String,
    pub verdict: String,
    pub reason: Option<String>,
    #[serde(default)]
    pub fields: Vec<Field>,
}

impl Object {
    pub fn label(&self) -> String {
        format!("{}/{}", self.kind, self.name)
    }
}

#[derive(Debug, Deserialize)]
pub struct Field {
    pub path: String,
    pub change: String,
    pub origin: String,
    #[serde(default)]
    by: Vec<Writer>,
}

#[derive(Debug, Deserialize)]
struct Writer {
    manager: String,
}

impl Field {
    /// Whether this is the field at `path`, or a part of it.
    pub fn is_under(&self, path: &str) -> bool {
        self.path.strip_prefix(path).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
    }

    pub fn is_by(&self, manager: &str) -> bool {
        self.by.iter().any(|writer| writer.manager == manager)
    }
}

/// Fails with every fault of a batch, one a line.
#[track_caller]
pub fn assert_no_faults(faults: &[String]) {
    assert!(faults.is_empty(), "{} faults:\n{}", faults.len(), faults.join("\n"));
}
