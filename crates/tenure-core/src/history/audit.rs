//! The writes and deletes in the API server's audit log, which alone knows the user of each.

use std::collections::{BTreeMap, HashMap};

use jiff::Timestamp;
use percent_encoding::percent_decode_str;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{Differ, Entry, Scope, Source, State};
use crate::discovery::{Discovery, Resource};
use crate::drift::attribute::field_managers::actor_of;
use crate::drift::{Actor, Writer};
use crate::guard::Author;
use crate::metadata::Metadata;
use crate::{ApiVersion, ObjectRef, deployers, sides};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Event<'l> {
    #[serde(default, rename = "auditID")]
    id: &'l str,
    stage: &'l str,
    verb: &'l str,
    #[serde(default, rename = "requestURI")]
    uri: String,
    #[serde(default)]
    user: User,
    impersonated_user: Option<User>,
    #[serde(default)]
    user_agent: String,
    object_ref: Option<Target>,
    response_status: Option<Status>,
    #[serde(borrow)]
    request_object: Option<&'l RawValue>,
    #[serde(borrow)]
    response_object: Option<&'l RawValue>,
    request_received_timestamp: Timestamp,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct User {
    username: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Target {
    resource: String,
    subresource: String,
    api_group: String,
    api_version: String,
    namespace: String,
    name: String,
}

#[derive(Deserialize)]
struct Status {
    code: Option<u16>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct DeleteOptions {
    dry_run: Vec<String>,
}

const DELETED: &str = "deleted";
const MAYBE_DELETED: &str = "may have been deleted, with all of its kind";

/// Takes a log line by line, and keeps only the newest entries.
pub struct AuditLog<'a> {
    scope: Scope<'a>,
    differ: Differ<'a>,
    resources: HashMap<(&'a str, &'a str), &'a Resource>,
    /// By their time and audit ID, so that logs may overlap.
    entries: BTreeMap<(Timestamp, String), Entry>,
    /// Where the log has the server's answers: the last of each object.
    states: HashMap<ObjectRef, State>,
    span: Option<[Timestamp; 2]>,
}

impl<'a> AuditLog<'a> {
    pub fn new(scope: Scope<'a>, discovery: &'a Discovery, differ: Differ<'a>) -> Self {
        let resources =
            discovery.resources.iter().map(|it| ((it.api.group.as_str(), it.plural.as_str()), it)).collect();
        Self { scope, differ, resources, entries: BTreeMap::new(), states: HashMap::new(), span: None }
    }

    /// Returns whether the line is an audit event.
    pub fn add(&mut self, line: &[u8]) -> bool {
        let Ok(event) = serde_json::from_slice::<Event<'_>>(line) else { return false };
        let time = event.request_received_timestamp;
        self.span = Some(self.span.map_or([time; 2], |[first, last]| [first.min(time), last.max(time)]));
        if let Some(entry) = self.entry(&event).filter(|_| self.scope.is_recent(time)) {
            self.entries.entry((time, event.id.to_owned())).or_insert(entry);
            // One more than the limit shows that there are more.
            if self.entries.len() > self.scope.limit.saturating_add(1) {
                self.entries.pop_first();
            }
        }
        true
    }

    /// The times of the first and the last event since this was last asked.
    pub fn take_span(&mut self) -> Option<[Timestamp; 2]> {
        self.span.take()
    }

    pub fn into_entries(self) -> impl Iterator<Item = Entry> {
        self.entries.into_values()
    }

    /// Whether an entry tells of a delete that may not have happened. A log with no bodies does not show a dry run.
    pub fn is_doubtful(entry: &Entry) -> bool {
        entry.summary == DELETED || entry.summary.starts_with(MAYBE_DELETED)
    }

    /// Whether the live object has outlived such an entry.
    pub fn is_refuted(entry: &Entry, live: &RawValue) -> bool {
        let is_older = |created| entry.time.duration_since(created).as_secs() >= 1;
        Metadata::of(live.get()).is_ok_and(|it| !it.is_terminating() && it.created().is_some_and(is_older))
    }

    fn entry(&mut self, event: &Event<'_>) -> Option<Entry> {
        let code = event
            .response_status
            .as_ref()?
            .code
            .filter(|code| event.stage == "ResponseComplete" && *code < 300)?;
        let target = event.object_ref.as_ref()?;
        let parameter = |name| {
            let value =
                event.uri.split(['?', '&']).find_map(|it| it.strip_prefix(name)?.strip_prefix('='))?;
            Some(percent_decode_str(&value.replace('+', " ")).decode_utf8_lossy().into_owned())
        };
        let matching = ["labelSelector", "fieldSelector"].into_iter().filter_map(parameter);
        let matching = String::from_iter(matching.map(|selector| format!(" that matched {selector}")));
        let summary = match (event.verb, target.subresource.as_str()) {
            ("create", "eviction") => "evicted",
            ("patch" | "update", "scale") => "scaled",
            ("create" | "patch", "") if code == 201 => "created",
            ("patch" | "update", "" | "ephemeralcontainers" | "resize") => "written",
            ("delete", "") => DELETED,
            ("deletecollection", "") if self.scope.object.is_some() => &format!("{MAYBE_DELETED}{matching}"),
            ("deletecollection", "") => &format!("all{matching} were deleted"),
            _ => return None,
        };
        let (kind, namespace) =
            match self.resources.get(&(target.api_group.as_str(), target.resource.as_str())) {
                Some(it) if !it.allows("get") || it.group_kind().is_event() => return None,
                Some(it) => (&it.kind, it.scope(&target.namespace)),
                // Of a kind that is no longer served, only the plural is known.
                None => (&target.resource, target.namespace.as_str()),
            };
        let answered = event.response_object.and_then(|it| Metadata::of(it.get()).ok());
        let name =
            answered.as_ref().map(Metadata::name).filter(|_| target.name.is_empty()).unwrap_or(&target.name);
        let mut object = ObjectRef::new(&target.api_group, kind, namespace, name);
        if let Some(named) = self.scope.object.filter(|_| event.verb == "deletecollection") {
            object.name.clone_from(&named.name);
        }
        let user = &event.impersonated_user.as_ref().unwrap_or(&event.user).username;
        let is_by_a_person = Author::of(user) == Author::Person;
        // Unless the question names them, Leases, Pods and the like count only if a person wrote them.
        let is_routine = !is_by_a_person && sides::listing(&object.group_kind()) != sides::Listing::Whole
            || deployers::helm::is_record(&object);
        let options = event.request_object.filter(|_| event.verb.starts_with("delete"));
        let options = options.and_then(|it| serde_json::from_str::<DeleteOptions>(it.get()).ok());
        if parameter("dryRun").is_some()
            || options.is_some_and(|it| !it.dry_run.is_empty())
            || !self.scope.holds(&object)
            || is_routine && self.scope.object.is_none()
        {
            return None;
        }

        let manager = parameter("fieldManager").unwrap_or(event.user_agent.split('/').next()?.to_owned());
        let actor = match actor_of(&manager, self.differ.classes) {
            Actor::Unknown if is_by_a_person => Actor::Person,
            actor => actor,
        };
        let user = Some(if *user == event.user.username {
            user.clone()
        } else {
            format!("{} as {user}", event.user.username)
        });
        let time = event.request_received_timestamp;
        let by =
            vec![Writer { manager, actor, time: Some(time), subresource: target.subresource.clone(), user }];
        let mut entry = Entry { by, ..Entry::new(&object, time, Source::Audit, summary) };
        let body = event
            .response_object
            .filter(|_| target.subresource.is_empty() && !event.verb.starts_with("delete"));
        let api = ApiVersion::new(&target.api_group, &target.api_version);
        // After a write whose result is not logged, the last state is no longer the one before.
        let old = self.states.remove(&object);
        if let Some(new) = body.and_then(|body| self.differ.state(&object, &api, body, None)) {
            let changes =
                old.and_then(|old| self.differ.changes(&object, [Some(&old), Some(&new)], None, time));
            entry.fields = changes.map(|it| it.fields).unwrap_or_default();
            self.states.insert(object, new);
        }
        Some(entry)
    }
}
