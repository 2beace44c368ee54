//! Staging objects of any kind by direct requests, always as `admin`.

use serde_json::{Value, json};

use crate::{Kind, Session};

/// An object that names no namespace is in the session's.
impl Session<'_> {
    /// Creates an object, with its status if it has one, and returns it as stored.
    #[track_caller]
    pub fn create(&self, object: &Value) -> Value {
        let created = self.lab.api().create(&self.collection(object), object).unwrap();
        match object.get("status") {
            Some(status) if *status != created["status"] => self.set_status(&created, status),
            _ => created,
        }
    }

    /// Merges fields into the status of an object whose kind has that subresource.
    #[track_caller]
    pub fn set_status(&self, object: &Value, status: &Value) -> Value {
        let path = format!("{}/status", self.path(object));
        self.lab.api().merge_patch(&path, &json!({"status": status})).unwrap()
    }

    #[track_caller]
    pub fn patch(&self, object: &Value, merge_patch: &Value) -> Value {
        self.lab.api().merge_patch(&self.path(object), merge_patch).unwrap()
    }

    /// Deletes as kubectl does, in the background, but does not wait.
    #[track_caller]
    pub fn delete(&self, object: &Value) {
        self.lab.api().delete(&format!("{}?propagationPolicy=Background", self.path(object))).unwrap();
    }

    /// Whether the server still has an object of that name.
    #[track_caller]
    pub fn has(&self, object: &Value) -> bool {
        let refusal = self.lab.api().get(&self.path(object)).err();
        refusal.inspect(|refusal| assert_eq!(refusal.code, 404, "{}", refusal.message)).is_none()
    }

    /// Where the API serves an object.
    pub fn path(&self, object: &Value) -> String {
        format!("{}/{}", self.collection(object), object["metadata"]["name"].as_str().unwrap())
    }

    fn collection(&self, object: &Value) -> String {
        let namespace = object["metadata"]["namespace"].as_str().unwrap_or(&self.namespace);
        Kind::of(self.lab.api(), object).collection(namespace)
    }
}
