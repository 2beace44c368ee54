//! Answers one admission request: puts it to the rules in [`tenure_core::guard`], and words their decision.
//!
//! A write that cannot be judged passes.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::value::RawValue;
use tenure_core::declaration::Declaration;
use tenure_core::drift::{EditRecord, ObjectDiff};
use tenure_core::guard::{
    Author, BreakGlass, Decision, Grant, ProposedWrite, Warning, may_write_edit_records, scaled,
};
use tenure_core::metadata::Metadata;
use tenure_core::{ApiVersion, GroupKind, ObjectRef};
use tenure_guard::{Operation, Request, Verdict};

use super::pending_edits::PendingEdit;
use super::state::GuardState;
use super::{Guard, break_glass, message};

/// A write that the guard objects to.
pub(super) struct Objection {
    /// The drift that the write would make.
    pub diff: ObjectDiff,
    /// What the write was judged against. `None` if the object holds declarations, as Helm's release record does.
    pub declaration: Option<Declaration>,
    pub api: ApiVersion,
    pub old: Option<Box<RawValue>>,
    pub new: Option<Box<RawValue>>,
}

impl Guard {
    pub(super) fn review(&self, request: &Request) -> Verdict {
        let user = request.user().username.as_str();
        if self.settings.deployers.includes(user, &request.user().groups) {
            return Verdict::allow();
        }
        if GroupKind::new(request.group(), request.kind()) == EditRecord::kind() {
            return match may_write_edit_records(user, self.own_user.get().map(String::as_str)) {
                true => Verdict::allow(),
                false => Verdict::deny("only the drift guard writes its records"),
            };
        }
        let state = self.state.read();
        let guarded = target(&state, request).and_then(|object| {
            let is_delete = request.operation() == Operation::Delete;
            let mode = state.namespaces.mode_for(&object, is_delete, self.settings.cluster_scoped)?;
            Some((mode, self.objection(&state, &object, request)?))
        });
        let Some((mode, objection)) = guarded else { return Verdict::allow() };
        let are_sources_outdated = state.are_sources_outdated;
        drop(state);

        // Grants come straight from the watch cache, so that a new one, or a gap, counts while the updater is busy.
        let object = &objection.diff.object;
        let grant = break_glass::read_all(&*self.service.reader())
            .map(|grants| Grant::find(grants, user, object, Timestamp::now()));
        let mut lines = message::describe_drift(&objection);
        let Decision::Warn(warning) = Decision::of(mode, grant, are_sources_outdated) else {
            let way_out = message::way_out(BreakGlass::namespace_for(object), user);
            return Verdict::deny(format!("{}. {way_out}", lines.join("; ")));
        };
        lines.push(message::why_allowed(&warning));
        if !request.is_dry_run() {
            let reason = if let Warning::BreakGlass { reason, .. } = warning { Some(reason) } else { None };
            self.add_pending(PendingEdit::new(objection, user, reason));
        }
        lines.into_iter().fold(Verdict::allow(), Verdict::with_warning)
    }

    fn objection(&self, state: &GuardState, object: &ObjectRef, request: &Request) -> Option<Objection> {
        let (api, policy) = (ApiVersion::new(request.group(), request.version()), &self.service.policy);
        let [old, new] = old_and_new(state, object, request)?;
        // Deleting a terminating object again changes nothing.
        let is_terminating = |old: &RawValue| Metadata::of(old.get()).is_ok_and(|old| old.is_terminating());
        if new.is_none() && old.as_deref().is_some_and(is_terminating) {
            return None;
        }
        let declaration = state.declarations.find(object, &api, old.as_deref(), &policy.classes);
        let mut diff = match &declaration {
            // The API server also sends this write in the declared version, and that request is the one to judge.
            Some(declaration) if *declaration.api() != api => return None,
            Some(declaration) => {
                let field_manager = field_manager(request);
                let write = ProposedWrite {
                    author: Author::of(&request.user().username),
                    field_manager: field_manager.as_deref(),
                    object,
                    declaration,
                    old: old.as_deref(),
                    new: new.as_deref(),
                };
                write.judge(state.schemas.get(&api)?, &policy.classes)?
            }
            None => state.declaring_objects.judge(object, old.as_deref(), new.as_deref())?,
        };
        // What the user's policy ignores or has accepted is no drift.
        policy.classify(std::slice::from_mut(&mut diff));
        diff.has_drift().then_some(Objection { diff, declaration, api, old, new })
    }
}

/// The object that the request writes to. A request to `scale` has the kind `Scale`, so the object's own kind is looked
/// up. The guard is asked about no other subresource.
fn target(state: &GuardState, request: &Request) -> Option<ObjectRef> {
    let kind = match request.subresource() {
        Some(_) => state.scalable_kinds.get(&(request.group().to_owned(), request.resource().to_owned()))?,
        None => request.kind(),
    };
    Some(ObjectRef::new(request.group(), kind, request.namespace().unwrap_or_default(), request.name()))
}

/// The whole object before and after the write. A `Scale` holds only the replicas, so they are put into the stored object.
fn old_and_new(
    state: &GuardState,
    object: &ObjectRef,
    request: &Request,
) -> Option<[Option<Box<RawValue>>; 2]> {
    let [old, new] = [request.old_json(), request.object_json()];
    if request.subresource().is_none() {
        return Some([old, new].map(|json| RawValue::from_string(json?.into()).ok()));
    }
    let stored = state.scalable_objects.get(object)?;
    Some([Some(scaled(stored, old?)?), Some(scaled(stored, new?)?)])
}

fn field_manager(request: &Request) -> Option<String> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Options {
        field_manager: Option<String>,
    }
    serde_json::from_str::<Options>(request.options_json()?).ok()?.field_manager
}
