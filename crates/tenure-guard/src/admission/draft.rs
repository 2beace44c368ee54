//! The object as the mutations so far have left it.

use std::any::TypeId;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::patch::{self, Step};
use crate::head::decode;
use crate::{Failure, Request};

/// The object under review, with the edits made so far. It is cheap to clone, so each mutation gets a copy, which is
/// dropped if the mutation fails.
///
/// Consecutive mutations that read the object as the same Rust type share an [`Edit`]. The edit becomes patch steps
/// only when a mutation of another type needs the object, or when the review ends. So each mutation costs one
/// serialization.
#[derive(Clone, Default)]
pub(crate) struct Draft {
    steps: Arc<Vec<Step>>,
    /// The request's object with `steps` applied, once there are any.
    patched: Option<Arc<str>>,
    edit: Option<Edit>,
}

/// The object as one Rust type serializes it, before the first mutation of that type and after the last.
#[derive(Clone)]
struct Edit {
    of: TypeId,
    before: Arc<String>,
    after: Arc<String>,
}

impl Draft {
    pub fn read<K: DeserializeOwned + 'static>(&mut self, request: &Request) -> Result<K, Failure> {
        if let Some(edit) = self.edit.as_ref().filter(|edit| edit.of == TypeId::of::<K>()) {
            return decode(&edit.after, request.is_secret());
        }
        let steps = self.close_edit(request)?;
        if !steps.is_empty() {
            self.patched = Some(
                patch::apply(self.document(request), &serde_json::to_string(&steps)?)?.to_string().into(),
            );
            Arc::make_mut(&mut self.steps).extend(steps);
        }
        decode(self.document(request), request.is_secret())
    }

    /// Records the object that [`Draft::read`] returned, before it is mutated.
    pub fn begin<K: Serialize + 'static>(&mut self, object: &K, request: &Request) -> Result<(), Failure> {
        if self.edit.is_none() {
            let before = serialize(object, self.document(request).len())?;
            self.edit = Some(Edit { of: TypeId::of::<K>(), after: before.clone(), before });
        }
        Ok(())
    }

    pub fn update<K: Serialize>(&mut self, object: &K) -> Result<(), Failure> {
        if let Some(edit) = &mut self.edit {
            edit.after = serialize(object, edit.after.len())?;
        }
        Ok(())
    }

    pub fn annotate(&mut self, request: &Request, annotations: Value) -> Result<(), Failure> {
        let mut object: Value = self.read(request)?;
        self.begin(&object, request)?;
        json_patch::merge(&mut object, &serde_json::json!({"metadata": {"annotations": annotations}}));
        self.update(&object)
    }

    /// The JSON Patch that turns the request's object into this draft, or `None` if nothing changed.
    pub fn into_patch(mut self, request: &Request) -> Result<Option<String>, Failure> {
        let last = self.close_edit(request)?;
        let steps: Vec<_> = self.steps.iter().chain(&last).collect();
        Ok(if steps.is_empty() { None } else { Some(serde_json::to_string(&steps)?) })
    }

    fn document<'a>(&'a self, request: &'a Request) -> &'a str {
        self.patched.as_deref().unwrap_or(request.reviewed_json())
    }

    fn close_edit(&mut self, request: &Request) -> Result<Vec<Step>, Failure> {
        let Some(Edit { before, after, .. }) = self.edit.take() else { return Ok(Vec::new()) };
        Ok(patch::between(self.document(request), &before, &after)?)
    }
}

fn serialize(object: &impl Serialize, like: usize) -> Result<Arc<String>, Failure> {
    let mut text = Vec::with_capacity(like + 512);
    serde_json::to_writer(&mut text, object)?;
    Ok(Arc::new(String::from_utf8(text)?))
}
