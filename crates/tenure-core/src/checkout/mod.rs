//! The rules of `--repo`, where Flux's and Argo CD's own objects, the *managers*, say what a git checkout declares.
//! `tenure_repo` renders each manager. This module turns the result into declarations, and says what was compared.

mod manager;
mod report;

use std::sync::Arc;

use serde_json::Value;

pub use self::manager::{LiveManager, destination, with_status};
pub use self::report::{ComparedWith, ManagerReport, Revision, remarks};
use crate::declaration::{Basis, DeclaredObject};
pub use crate::deployers::argo_cd::instance_name;
pub use crate::deployers::flux::helm_release as release_of;
use crate::deployers::ignore_rules::IgnoreRule;
use crate::discovery::Discovery;
use crate::manifest::{Manifest, Obstacle};
use crate::secrets::Substituted;
use crate::{Gap, ObjectRef, Reason};

/// One object of a manager.
pub struct Rendered {
    pub manifest: Manifest,
    /// The object from a second run of Helm, if that differs. What differs is random.
    pub repeat: Option<Value>,
    /// The object as it would be if every Secret had other values, if that differs. What differs comes from a Secret.
    /// It is null if there is no telling.
    pub decoy: Option<Value>,
}

/// What all objects of one manager share.
pub struct Placement<'p> {
    pub manager: &'p ObjectRef,
    /// For the objects that name none.
    pub namespace: &'p str,
    /// The values of the Secrets that went into the objects.
    pub secrets: &'p Arc<[String]>,
    /// Whether the live manager uses a Secret that cannot be read.
    pub lacks_secret: bool,
}

impl Placement<'_> {
    /// `None` for a hook with a random name, which no live object can match.
    pub fn place<'d>(&self, rendered: Rendered, discovery: &'d Discovery) -> Option<DeclaredObject<'d>> {
        let Rendered { mut manifest, repeat, decoy } = rendered;
        let real = || serde_json::from_str::<Value>(manifest.json.get()).unwrap_or_default();
        let mut random = Vec::new();
        if let Some(repeat) = repeat.filter(Value::is_object) {
            unlike(&real(), &repeat, "", &mut random);
        }
        let substituted = match decoy {
            Some(decoy) => {
                Some(Substituted::new(self.secrets, self.lacks_secret).with_decoy(&real(), &decoy))
            }
            None => self.substituted(),
        };
        if random.iter().any(|pointer| pointer == "/metadata/name") {
            manifest.obstacle = Some((!manifest.hook).then_some(Obstacle::GeneratedName)?);
        }
        let mut declared = DeclaredObject::of_manifest(
            manifest,
            self.manager.into(),
            Basis::Manifest,
            discovery,
            self.namespace,
        );
        declared.mark_random(random);
        declared.declaration.substituted = substituted.map(Arc::new);
        Some(declared)
    }

    /// Makes an object from Helm's record one of the HelmRelease's.
    pub fn adopt(&self, recorded: &mut DeclaredObject<'_>) {
        recorded.declaration.by = self.manager.into();
        recorded.declaration.substituted = self.substituted().map(Arc::new);
    }

    fn substituted(&self) -> Option<Substituted> {
        (self.lacks_secret || !self.secrets.is_empty())
            .then(|| Substituted::new(self.secrets, self.lacks_secret))
    }
}

/// Adds a JSON Pointer for each place where two values differ.
fn unlike(one: &Value, other: &Value, pointer: &str, found: &mut Vec<String>) {
    match (one, other) {
        _ if one == other => {}
        (Value::Object(entries), Value::Object(_)) => {
            for (key, value) in entries {
                // The comparison sees a Secret's `stringData` as `data`.
                let token = if pointer.is_empty() && key == "stringData" { "data" } else { key };
                unlike(
                    value,
                    &other[key],
                    &format!("{pointer}/{}", token.replace('~', "~0").replace('/', "~1")),
                    found,
                );
            }
        }
        (Value::Array(items), Value::Array(others)) if items.len() == others.len() => {
            for (index, item) in items.iter().enumerate() {
                unlike(item, &other[index], &format!("{pointer}/{index}"), found);
            }
        }
        _ => found.push(pointer.to_owned()),
    }
}

pub fn not_rendered(manager: &ObjectRef, cause: &str) -> Gap {
    Gap::new(&manager.group_kind(), &manager.namespace, Reason::NotRendered, format!("{manager}: {cause}"))
}

impl DeclaredObject<'_> {
    /// For an object of a chart. `installed_as` is its release, if that exists, and `repeat` the same object from a
    /// second run of Helm.
    pub fn mark_as_of_chart(&mut self, installed_as: Option<Arc<ObjectRef>>, repeat: Option<&Manifest>) {
        self.declaration.installed_as = installed_as;
        if let Some((own, repeat)) =
            self.declaration.manifest().zip(repeat).filter(|(own, it)| own.json.get() != it.json.get())
        {
            let mut random = Vec::new();
            unlike(&own.value(), &repeat.value(), "", &mut random);
            self.mark_random(random);
        }
    }

    fn mark_random(&mut self, pointers: Vec<String>) {
        self.declaration.random =
            (!pointers.is_empty()).then(|| Arc::new(IgnoreRule::of_random_values(&pointers)));
        self.declaration.random_pointers = pointers.into();
    }

    /// For a manager that is itself declared. It is then at best `unobserved`, even if its own fields are in sync.
    pub fn mark_not_rendered(&mut self, gap: Gap) {
        self.declaration.gap = Some(Box::new(gap));
    }
}
