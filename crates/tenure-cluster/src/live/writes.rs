//! The only requests that can change a cluster.

use http::header::{ACCEPT, CONTENT_TYPE};
use http::{Method, Request};
use kube::client::Body;
use serde_json::json;
use serde_json::value::RawValue;
use tenure_core::ObjectRef;
use tenure_core::apply::Rejection;
use tenure_core::discovery::Resource;

use super::breaker::Topic;
use super::failure::Failure;
use super::objects::{escape, object_path};
use super::transport::{JSON, Transport};
use crate::Write;

pub(super) fn send(
    transport: &Transport,
    resource: &Resource,
    object: &ObjectRef,
    write: Write<'_>,
) -> Result<Box<RawValue>, Rejection> {
    let unaddressable = || {
        Failure::Misconfigured(format!("no {} can have that name and namespace", resource.kind)).rejection()
    };
    let path = object_path(resource, &object.namespace, &object.name).ok_or_else(unaddressable)?;
    let dry_run_if = |is_dry_run| if is_dry_run { "&dryRun=All" } else { "" };
    let (method, query, content_type, body) = match write {
        Write::Apply { object, manager, force, dry_run } => {
            let dry_run = dry_run_if(dry_run);
            let query =
                format!("?fieldManager={}&force={force}&fieldValidation=Strict{dry_run}", escape(manager));
            (Method::PATCH, query, "application/apply-patch+yaml", object.to_owned())
        }
        Write::Create { object, manager } => {
            (Method::POST, format!("?fieldManager={}", escape(manager)), JSON, object.to_owned())
        }
        Write::Patch(patch) => {
            (Method::PATCH, String::new(), "application/json-patch+json", patch.to_owned())
        }
        Write::Edit { patch, manager, dry_run } => {
            let query = format!("?fieldManager={}{}", escape(manager), dry_run_if(dry_run));
            (Method::PATCH, query, "application/json-patch+json", patch.to_owned())
        }
        Write::Delete { uid, resource_version } => {
            let preconditions = json!({"uid": uid, "resourceVersion": resource_version});
            let options = json!({"preconditions": preconditions, "propagationPolicy": "Background"});
            (Method::DELETE, String::new(), JSON, options.to_string())
        }
    };
    // Each object is a topic of its own. The server answers 500 to an unknown field, and that must not make the breaker
    // give up on the other objects of the kind.
    let topic = Topic { group: resource.api.group.clone(), collection: path.clone() };
    let path =
        path.rsplit_once('/').filter(|_| method == Method::POST).map_or(&*path, |(collection, _)| collection);
    // Each of these writes is safe to send again.
    let reply = transport.send(&topic, &|| {
        let request = Request::builder().method(&method).uri(format!("{path}{query}"));
        request
            .header(ACCEPT, JSON)
            .header(CONTENT_TYPE, content_type)
            .body(Body::from(body.clone().into_bytes()))
    });
    reply
        .and_then(|body| serde_json::from_slice(&body).map_err(|_| Failure::Unreadable))
        .map_err(Failure::rejection)
}
