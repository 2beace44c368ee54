//! Gets and lists: their URLs, their replies, and the gap that each failure leaves.

use std::fmt::Display;

use http::StatusCode;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde_json::value::RawValue;
use tenure_core::deployers::helm;
use tenure_core::discovery::Resource;
use tenure_core::{ApiVersion, Gap, Lookup, Namespaces, ObjectRef, Reason, is_path_segment};

use super::breaker::Topic;
use super::failure::Failure;
use super::identity::identify;
use super::transport::{JSON, Transport};
use crate::reader::{denied, scope_of};
use crate::{Form, List, Page, PageError, large_records};

pub(super) const METADATA: &str =
    "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json";
const METADATA_LIST: &str =
    "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

#[derive(Deserialize)]
struct ListReply {
    #[serde(default)]
    metadata: ListMetadata,
    kind: Option<String>,
    /// Null is an empty list. A reply without the key is a list only if its kind says so, as Kubernetes 1.30 leaves
    /// the key out of an empty list of admission policies.
    #[serde(default, deserialize_with = "even_if_null")]
    items: Option<Vec<Box<RawValue>>>,
}

fn even_if_null<'j, D: serde::Deserializer<'j>>(items: D) -> Result<Option<Vec<Box<RawValue>>>, D::Error> {
    Option::deserialize(items).map(|items| Some(items.unwrap_or_default()))
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct ListMetadata {
    r#continue: Option<String>,
    remaining_item_count: Option<usize>,
    resource_version: Option<String>,
}

pub(super) fn get(
    transport: &Transport,
    resource: &Resource,
    namespace: &str,
    name: &str,
    form: Form,
) -> Lookup<Box<RawValue>> {
    let within = scope_of(resource, namespace);
    let Some(path) = object_path(resource, namespace, name) else {
        return Lookup::Unavailable(unaddressable(resource, within));
    };
    let accept = if form == Form::Metadata { METADATA } else { JSON };
    let item = transport.get(&topic(resource), &path, accept).and_then(|body| {
        let item = serde_json::from_slice(&body).and_then(identify);
        item.ok().filter(|item| item.name == name).ok_or(Failure::Unreadable)
    });
    match item {
        Ok(item) => {
            if helm::is_record(&ObjectRef::new(&resource.api.group, &resource.kind, namespace, name)) {
                large_records::note_size(item.json.get().len());
            }
            Lookup::Present(item.json)
        }
        Err(failure) if failure.says_absent(namespace, name) => Lookup::Absent,
        Err(failure) => Lookup::Unavailable(gap(resource, within, &failure)),
    }
}

pub(super) fn page(transport: &Transport, list: &List<'_>, resume: Option<&str>) -> Result<Page, PageError> {
    let (resource, within) = (list.resource, list.within);
    if !within.only().is_none_or(is_path_segment) {
        return Err(PageError::Unavailable(unaddressable(resource, within)));
    }
    let mut path = format!("{}?limit={}", collection_path(resource, within), list.limit);
    if !list.labels.is_empty() {
        path += &format!("&labelSelector={}", escape(list.labels));
    }
    if !list.fields.is_empty() {
        path += &format!("&fieldSelector={}", escape(list.fields));
    }
    if let Some(resume) = resume {
        path += &format!("&continue={}", escape(resume));
    }
    let accept = if list.form == Form::Metadata { METADATA_LIST } else { JSON };
    let get = if resume.is_some() { Transport::get_long } else { Transport::get };
    let body = get(transport, &topic(resource), &path, accept);
    body.and_then(|body| read_page(&body).map_err(|_| Failure::Unreadable)).map_err(|failure| match failure {
        _ if resume.is_some() && failure.is(StatusCode::GONE) => PageError::Expired,
        Failure::TooLarge(_) => PageError::TooLarge(gap(resource, within, &failure)),
        _ => PageError::Unavailable(gap(resource, within, &failure)),
    })
}

fn read_page(body: &[u8]) -> serde_json::Result<Page> {
    let ListReply { metadata, kind, items } = serde_json::from_slice(body)?;
    if items.is_none() && !kind.is_some_and(|kind| kind.ends_with("List")) {
        return Err(serde::de::Error::missing_field("items"));
    }
    Ok(Page {
        items: items.into_iter().flatten().map(identify).collect::<Result<_, _>>()?,
        resume: metadata.r#continue.filter(|token| !token.is_empty()),
        remaining: metadata.remaining_item_count,
        version: metadata.resource_version.unwrap_or_default(),
    })
}

/// `api/v1` or `apis/apps/v1`.
pub(super) fn api_path(api: &ApiVersion) -> String {
    match api.group.as_str() {
        "" => format!("api/{}", escape(&api.version)),
        group => format!("apis/{}/{}", escape(group), escape(&api.version)),
    }
}

/// `None` if no object can have that name and namespace.
pub(super) fn object_path(resource: &Resource, namespace: &str, name: &str) -> Option<String> {
    (is_path_segment(name) && (!resource.namespaced || is_path_segment(namespace)))
        .then(|| format!("{}/{}", collection_path(resource, scope_of(resource, namespace)), escape(name)))
}

pub(super) fn collection_path(resource: &Resource, within: Namespaces<'_>) -> String {
    let (api, plural) = (api_path(&resource.api), escape(&resource.plural));
    match within {
        Namespaces::All => format!("/{api}/{plural}"),
        Namespaces::Only(namespace) => format!("/{api}/namespaces/{}/{plural}", escape(namespace)),
    }
}

pub(super) fn escape(text: &str) -> impl Display {
    utf8_percent_encode(text, RESERVED)
}

fn topic(resource: &Resource) -> Topic {
    let collection = format!("{}/{}", resource.api.version, resource.plural);
    Topic { group: resource.api.group.clone(), collection }
}

fn unaddressable(resource: &Resource, within: Namespaces<'_>) -> Gap {
    let detail = format!("no {} can have that name and namespace", resource.kind);
    Gap::new(&resource.group_kind(), within.to_api(), Reason::ReadFailed, detail)
}

pub(super) fn gap(resource: &Resource, within: Namespaces<'_>, failure: &Failure) -> Gap {
    if failure.reason() == Reason::Denied {
        return denied(resource, within);
    }
    let detail = format!("cannot read {}: {failure}", resource.collection_in(within.to_api()));
    Gap::new(&resource.group_kind(), within.to_api(), failure.reason(), detail)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reply_without_items_is_an_empty_list_only_if_its_kind_is_a_list() {
        assert!(read_page(br#"{"kind": "ValidatingAdmissionPolicyList"}"#).unwrap().items.is_empty());
        assert!(read_page(br#"{"items": null}"#).unwrap().items.is_empty());
        assert!(read_page(br#"{"kind": "Status"}"#).is_err() && read_page(b"{}").is_err());
    }
}
