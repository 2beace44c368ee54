//! Renders one manager, and finds out which of its values are random or come from a Secret.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use serde_json::Value;
use tenure_core::checkout::{Rendered, Revision};
use tenure_core::deployers::inventory_kinds;
use tenure_core::manifest::Manifest;
use tenure_core::secrets::Substituted;
use tenure_core::{Lookup, ObjectRef};
use tenure_declare::Capabilities;

use crate::memo::Memo;
use crate::pass::{Pass, Purpose};
use crate::tools::{Options, Tools};
use crate::tree::Tree;
use crate::{Checkout, Result, Unrendered, flux, yaml};

/// An object that a rendering depends on: a manager, its source, or a ConfigMap or Secret with variables or values.
#[derive(Debug, Default, PartialEq)]
pub struct Input {
    pub json: String,
    /// See [`Rendered::decoy`].
    pub decoy: Option<Value>,
    /// The values of the Secrets that went into it.
    pub secrets: Arc<[String]>,
}

/// Whether an object can be an [`Input`].
pub fn is_input(object: &ObjectRef) -> bool {
    object.is("", "ConfigMap")
        || object.is("", "Secret")
        || object.group == flux::SOURCES
        || object.group_kind() == flux::generator_kind()
        || inventory_kinds().contains(&object.group_kind())
}

/// Which state of the checkouts to render.
#[derive(Clone, Copy, PartialEq)]
pub enum At {
    WorkTree,
    /// The commits that the manager last applied.
    Applied,
}

pub struct Job<'j> {
    pub id: &'j ObjectRef,
    pub manager: &'j Input,
    /// Whether a checkout declares the manager.
    pub is_declared: bool,
    /// The status of the live manager, or null.
    pub status: &'j Value,
    pub at: At,
    /// For an ExternalArtifact, this must give the ArtifactGenerator that makes it, if one does.
    pub read: &'j dyn Fn(&ObjectRef) -> Lookup<Arc<Input>>,
    /// Whether the manager's kind has this field in its spec, which tells the version of its controller.
    pub has_spec_field: &'j dyn Fn(&str) -> bool,
    /// Of the cluster to which the manager deploys.
    pub capabilities: &'j dyn Fn() -> Arc<Capabilities>,
}

pub struct Rendering {
    pub objects: Result<Vec<Rendered>>,
    /// The namespace of the objects that name none.
    pub namespace: String,
    /// The values of the Secrets that were read.
    pub secrets: Arc<[String]>,
    /// One for each checkout that was read.
    pub revisions: Vec<Revision>,
    pub notes: Vec<String>,
}

pub struct Renderer {
    pub(crate) checkouts: Vec<Checkout>,
    pub(crate) tools: Tools,
    /// The files of Flux's sources.
    pub(crate) artifacts: Memo<Result<Arc<Tree>>>,
}

impl Renderer {
    pub fn new(named: Vec<Checkout>, options: &Options) -> Self {
        let mut checkouts: Vec<Checkout> = Vec::new();
        for checkout in named {
            match checkouts.iter_mut().find(|it| it.root == checkout.root) {
                Some(same) => same.urls.extend(checkout.urls),
                None => checkouts.push(checkout),
            }
        }
        Self { checkouts, tools: Tools::new(options), artifacts: Memo::default() }
    }

    /// The top folder of each checkout.
    pub fn roots(&self) -> impl Iterator<Item = &std::path::Path> {
        self.checkouts.iter().map(|checkout| checkout.root.as_path())
    }

    /// The URLs by which the checkouts are known, without credentials.
    pub fn urls(&self) -> Vec<String> {
        let urls = self.checkouts.iter().flat_map(|checkout| &checkout.urls).map(ToString::to_string);
        Vec::from_iter(BTreeSet::from_iter(urls))
    }

    /// Whether the manager reads any of the checkouts, or may do so. This runs no program.
    pub fn may_concern(&self, job: &Job<'_>) -> bool {
        !matches!(Pass::new(self, job, Purpose::Locate).run(), Err(Unrendered::Elsewhere(_)))
    }

    /// The values of the Secrets that the manager uses. `None` if one cannot be read. This runs no program.
    pub fn secrets(&self, job: &Job<'_>) -> Option<BTreeSet<String>> {
        let (mut pass, manager) = (Pass::new(self, job, Purpose::Real), job.manager.json.parse::<Value>());
        flux::read_secrets(&mut pass, &manager.ok()?["spec"]).ok()?;
        Some(pass.secrets)
    }

    pub fn render(&self, job: &Job<'_>) -> Rendering {
        let mut pass = Pass::new(self, job, Purpose::Real);
        let real = pass.run();
        let secrets: Arc<[String]> = pass.secrets.into_iter().collect();
        let objects = real.map(|mut real| {
            real.iter_mut().for_each(|built| locate(built, &pass.written));
            let variant = |purpose| variants(&real, Pass::new(self, job, purpose).run().unwrap_or_default());
            let mut repeats = pass.has_run_helm.then(|| variant(Purpose::Repeat)).into_iter().flatten();
            let mut decoys = (!secrets.is_empty()).then(|| variant(Purpose::Decoy)).into_iter().flatten();
            let rendered = |manifest| Rendered {
                manifest,
                repeat: repeats.next().flatten(),
                decoy: decoys.next().flatten(),
            };
            real.into_iter().map(rendered).collect()
        });
        let hide = |cause: String| Substituted::hide(&secrets, &cause);
        let objects = objects.map_err(|error| match error {
            Unrendered::Elsewhere(cause) => Unrendered::Elsewhere(hide(cause)),
            Unrendered::OnlyOnRecord(cause) => Unrendered::OnlyOnRecord(hide(cause)),
            Unrendered::Failed(cause) => Unrendered::Failed(hide(cause)),
        });
        Rendering {
            objects,
            namespace: pass.namespace,
            revisions: pass.revisions,
            notes: pass.notes,
            secrets,
        }
    }
}

/// Places a built object at the fullest manifest of its kind and name. kustomize may have added to the name.
fn locate(built: &mut Manifest, written: &[Manifest]) {
    let alike = written.iter().filter(|it| it.kind == built.kind && built.name.contains(&it.name));
    if let Some(source) =
        alike.max_by_key(|it| (it.name.len(), it.namespace == built.namespace, it.json.get().len()))
    {
        built.at = source.at.clone();
    }
}

/// For each object, its counterpart in another pass, unless the two are equal. An object with no counterpart gets null.
fn variants(real: &[Manifest], other: Vec<Manifest>) -> Vec<Option<Value>> {
    fn id(manifest: &Manifest) -> [&str; 3] {
        [&manifest.kind, &manifest.namespace, &manifest.name]
    }
    let by_id: HashMap<_, _> = other.iter().map(|it| (id(it), it)).collect();
    let variant = |(index, own): (usize, &Manifest)| {
        // The name itself may vary.
        let in_place = other.get(index).filter(|it| it.kind == own.kind && other.len() == real.len());
        let in_place_by_name = in_place.filter(|it| id(it) == id(own));
        match in_place_by_name.or(by_id.get(&id(own)).copied()).or(in_place) {
            Some(counterpart) if counterpart.json.get() == own.json.get() => None,
            counterpart => Some(counterpart.map(yaml::value_of).unwrap_or_default()),
        }
    };
    real.iter().enumerate().map(variant).collect()
}
