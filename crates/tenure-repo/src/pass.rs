//! One pass over a manager: what it reads, and what it learns on the way.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde_json::Value;
use tenure_core::checkout::Revision;
use tenure_core::manifest::{Manifest, parse_stream};
use tenure_core::secrets::{WITHHELD, decode_base64};
use tenure_core::{Lookup, ObjectRef};

use crate::tools::{Allowed, Run, Tool};
use crate::tree::Tree;
use crate::url::RepoUrl;
use crate::yaml::{entries, text};
use crate::{At, Checkout, Input, Job, Renderer, Result, Unrendered, argo_cd, failed, flux};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    Real,
    /// Only finds the manager's source. The pass ends as soon as that is a checkout.
    Locate,
    /// Runs Helm once more. What comes out differently is random.
    Repeat,
    /// Uses other values for those of Secrets. What comes out differently must be masked.
    Decoy,
}

pub(crate) struct Pass<'p> {
    pub renderer: &'p Renderer,
    pub job: &'p Job<'p>,
    purpose: Purpose,
    pub namespace: String,
    pub secrets: BTreeSet<String>,
    pub revisions: Vec<Revision>,
    pub notes: Vec<String>,
    pub has_run_helm: bool,
    /// The manifests among the files that kustomize was given.
    pub written: Vec<Manifest>,
}

/// The files of a checkout, at the state that the job asks for.
pub(crate) struct Files {
    pub tree: Arc<Tree>,
    /// The commit, or the one on which the work tree stands.
    pub commit: String,
    /// Text that differs between trees.
    pub key: String,
}

impl<'p> Pass<'p> {
    pub fn new(renderer: &'p Renderer, job: &'p Job<'p>, purpose: Purpose) -> Self {
        let (secrets, revisions, notes) = Default::default();
        Self {
            renderer,
            job,
            purpose,
            namespace: "default".to_owned(),
            secrets,
            revisions,
            notes,
            has_run_helm: false,
            written: Vec::new(),
        }
    }

    pub fn run(&mut self) -> Result<Vec<Manifest>> {
        let manager = self.open(self.job.id, self.job.manager)?;
        match self.job.id.kind.as_str() {
            "Kustomization" => flux::kustomization::render(self, &manager["spec"]),
            "HelmRelease" => flux::helm_release::render(self, &manager),
            _ => argo_cd::render(self, &manager["spec"]),
        }
    }

    pub fn allowed(&self) -> Allowed {
        self.renderer.tools.allowed
    }

    /// Whether to fetch the chart of a manager that reads no checkout. Only one that a checkout declares is worth that.
    pub fn may_fetch_chart(&self) -> bool {
        self.allowed().remote && self.job.is_declared && self.purpose != Purpose::Locate
    }

    pub fn checkout_at(&self, url: &str) -> Result<&'p Checkout> {
        let url = RepoUrl::new(url);
        let found = self.renderer.checkouts.iter().find(|checkout| checkout.is_at(&url));
        found.ok_or_else(|| Unrendered::Elsewhere(format!("it needs another repository, {url}")))
    }

    /// `applied` is the revision of this repository that the manager last applied, as its controller spells it.
    pub fn files(&mut self, checkout: &Checkout, applied: &str) -> Result<Files> {
        let (applied, head) = (checkout.commit_in(applied), checkout.head.clone());
        let revision = Revision {
            checkout: checkout.name.clone(),
            head: head.clone(),
            modified: checkout.is_modified,
            applied: applied.map(str::to_owned),
        };
        if !self.revisions.contains(&revision) {
            self.revisions.push(revision);
        }
        let key = |state: &str| format!("{} {state}", checkout.root.display());
        match (self.purpose, self.job.at, applied) {
            (Purpose::Locate, ..) => Err(failed("its source is a checkout")),
            (_, At::WorkTree, _) => {
                Ok(Files { tree: checkout.work_tree.clone(), commit: head.unwrap_or_default(), key: key("") })
            }
            (_, At::Applied, Some(commit)) => {
                Ok(Files { tree: checkout.at_commit(commit)?, commit: commit.to_owned(), key: key(commit) })
            }
            (_, At::Applied, None) => Err(failed("the applied revision is not known")),
        }
    }

    pub fn output(&mut self, tool: Tool, mut run: Run) -> Result<Arc<str>> {
        run.has_secrets = !self.secrets.is_empty();
        if tool == Tool::Kustomize
            && self.renderer.tools.locates
            && self.purpose == Purpose::Real
            && !self.has_run_helm
        {
            for (path, bytes) in run.files() {
                self.written.extend(parse_stream(&path.into(), &tenure_yaml::decode(bytes)).flatten());
            }
        }
        self.has_run_helm |= tool == Tool::Helm;
        if tool == Tool::Helm && self.purpose == Purpose::Repeat {
            // So that the time differs too, where a template prints it.
            run.variables.push(("TZ", "Etc/GMT+12"));
        }
        self.renderer.tools.output(tool, &run)
    }

    /// `None` if there is no such object.
    pub fn read(&mut self, id: &ObjectRef) -> Result<Option<Value>> {
        match (self.job.read)(id) {
            Lookup::Present(input) => self.open(id, &input).map(Some),
            Lookup::Absent => Ok(None),
            Lookup::Unavailable(gap) => Err(failed(format!("it needs {id}, but {}", gap.detail))),
        }
    }

    fn open(&mut self, id: &ObjectRef, input: &Input) -> Result<Value> {
        self.secrets.extend(input.secrets.iter().cloned());
        match &input.decoy {
            Some(decoy) if self.purpose == Purpose::Decoy => Ok(decoy.clone()),
            _ => serde_json::from_str(&input.json).map_err(|_| failed(format!("{id} is malformed"))),
        }
    }

    /// The entries of a ConfigMap or Secret. A Secret's values must go through [`Self::guard`] before they are used.
    pub fn data(&mut self, id: &ObjectRef) -> Result<Option<BTreeMap<String, String>>> {
        let Some(object) = self.read(id)? else { return Ok(None) };
        let mut data = BTreeMap::new();
        for (key, value) in entries(&object["data"]) {
            let value = match text(value) {
                value if value.contains(WITHHELD) => {
                    return Err(failed(format!("it needs {id}, and the snapshot holds no Secret values")));
                }
                value if id.kind == "Secret" => {
                    let bytes =
                        decode_base64(value).ok_or_else(|| failed(format!("{id} is not valid base64")))?;
                    String::from_utf8_lossy(&bytes).into_owned()
                }
                value => value.to_owned(),
            };
            data.insert(key.clone(), value);
        }
        data.extend(entries(&object["stringData"]).map(|(key, value)| (key.clone(), text(value).to_owned())));
        Ok(Some(data))
    }

    /// Notes the text and numbers in a value as secret. In the pass for it, it also puts decoys in their place.
    pub fn guard(&mut self, value: &mut Value) {
        let is_decoy = self.purpose == Purpose::Decoy;
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| self.guard(item)),
            Value::Object(entries) => entries.values_mut().for_each(|item| self.guard(item)),
            Value::String(text) => {
                self.secrets.insert(text.clone());
                if is_decoy {
                    *text = text.chars().map(next_of_its_class).collect();
                }
            }
            Value::Number(number) => {
                self.secrets.insert(number.to_string());
                if is_decoy {
                    *value = (number.as_i64().unwrap_or(0) % 1000 + 1).into();
                }
            }
            Value::Bool(_) | Value::Null => {}
        }
    }
}

/// A decoy keeps the shape of its value, so that it fits wherever the value does.
fn next_of_its_class(character: char) -> char {
    match character {
        '9' => '1',
        'z' => 'a',
        'Z' => 'A',
        _ if character.is_ascii_alphanumeric() => char::from(character as u8 + 1),
        _ if character.is_ascii() => character,
        _ => 'x',
    }
}
