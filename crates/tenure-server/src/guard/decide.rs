//! From one request to its verdict. Whatever cannot be judged passes.

use std::sync::Arc;

use parking_lot::RwLockReadGuard;
use serde_json::value::RawValue;
use tenure_core::declaration::{Declaration, Declarer};
use tenure_core::deployers::helm::{self, Revision};
use tenure_core::drift::{EditRecord, ObjectDiff};
use tenure_core::guard::ProposedWrite;
use tenure_core::{ApiVersion, GroupKind, ObjectRef};
use tenure_guard::{Operation, Request, Verdict};

use super::break_glass::{self, CLUSTER_NAMESPACE, expiry};
use super::ledger::{Ledger, Metadata};
use super::proposed::Proposed;
use super::{Guard, Mode, author, message};

/// A write that the guard objects to.
pub(super) struct Objection {
    pub report: ObjectDiff,
    /// What it was judged against. `None` if the object is a record of declarations.
    pub declaration: Option<Declaration>,
    pub api: ApiVersion,
    pub old: Option<Box<RawValue>>,
    pub new: Option<Box<RawValue>>,
}

impl Guard {
    pub(super) fn ledger(&self) -> RwLockReadGuard<'_, Ledger> {
        self.ledger.read()
    }

    pub(super) fn decide(&self, request: &Request) -> Verdict {
        let (ledger, user) = (self.ledger(), request.user());
        if self.settings.deployers.exempt(&user.username, &user.groups) {
            return Verdict::allow();
        }
        if GroupKind::new(request.group(), request.kind()) == EditRecord::kind() {
            let is_own = self.identity.get().is_none_or(|own| *own == user.username);
            return if is_own {
                Verdict::allow()
            } else {
                Verdict::deny("only the drift guard writes its records")
            };
        }
        let place = if request.group().is_empty() && request.resource() == "namespaces" {
            Some(request.name())
        } else {
            request.namespace()
        };
        let mode = match place.map(|namespace| ledger.namespaces.get(namespace)) {
            None => self.settings.cluster_scoped,
            // Refusing now would only leave the namespace half gone.
            Some(Some(guarded)) if guarded.is_terminating && request.operation() == Operation::Delete => None,
            Some(guarded) => guarded.map(|guarded| guarded.mode),
        };
        let Some((mode, objection)) = mode.and_then(|mode| Some((mode, self.objection(&ledger, request)?)))
        else {
            return Verdict::allow();
        };
        let is_outdated = ledger.is_outdated;
        drop(ledger);

        let namespace = place.unwrap_or(CLUSTER_NAMESPACE);
        // From the watch cache and not the ledger, so that a new grant, or a gap, counts while the keeper is busy.
        let grant = break_glass::held_by(&*self.service.source(), &user.username, namespace);
        let lines = message::lines(&objection);
        let advice = match (&grant, mode) {
            (Ok(Some(grant)), _) => message::under_grant(expiry(grant)),
            (_, Mode::Warn) => message::advice(),
            (Err(_), Mode::Deny) => message::unsure("BreakGlasses"),
            (Ok(None), Mode::Deny) if is_outdated => message::unsure("its latest sources"),
            (Ok(None), Mode::Deny) => {
                let way_out = message::way_out(namespace, &user.username);
                return Verdict::deny(format!("{}. {way_out}", lines.join("; ")));
            }
        };
        if !request.is_dry_run() {
            let reason = grant.ok().flatten().map(|grant| grant.spec.reason);
            self.propose(Proposed::new(objection, &user.username, reason));
        }
        lines.into_iter().chain([advice]).fold(Verdict::allow(), Verdict::with_warning)
    }

    fn objection(&self, ledger: &Ledger, request: &Request) -> Option<Objection> {
        let api = ApiVersion::new(request.group(), request.version());
        let (object, old, new) =
            if request.subresource().is_some() { scaled(ledger, request)? } else { written(request) };
        // Deleting again what is already going changes nothing.
        if new.is_none() && old.as_deref().is_some_and(|old| Metadata::of(old).deletion_timestamp.is_some()) {
            return None;
        }
        let (report, declaration) = match self.declaration(ledger, &object, &api, old.as_deref()) {
            // The API server sends the write in the declared version too.
            Some(declaration) if *declaration.api() != api => return None,
            Some(declaration) => {
                let proposal = ProposedWrite {
                    author: author::of(&request.user().username),
                    object: &object,
                    declaration: &declaration,
                    old: old.as_deref(),
                    new: new.as_deref(),
                };
                (proposal.judge(ledger.schemas.get(&api)?, &self.service.policy.classes)?, Some(declaration))
            }
            None => (record_change(ledger, &object, old.as_deref(), new.as_deref())?, None),
        };
        // What the user's policy ignores or has accepted is no drift.
        let mut report = report;
        self.service.policy.classify(std::slice::from_mut(&mut report));
        report.has_drift().then_some(Objection { report, declaration, api, old, new })
    }

    /// An object's own record is taken from the request, so that it cannot be stale.
    fn declaration(
        &self,
        ledger: &Ledger,
        object: &ObjectRef,
        api: &ApiVersion,
        old: Option<&RawValue>,
    ) -> Option<Declaration> {
        let known = ledger.declared.get(object).map(|declared| &declared.declaration);
        if known.is_some_and(Declaration::has_values) || !ledger.trusts_objects {
            return known.cloned();
        }
        let lister = known.map(|declaration| &declaration.by).filter(|by| matches!(by, Declarer::Object(_)));
        Declaration::on_record(object, api, old?, lister, &self.service.policy.classes)
    }
}

type Sides = (ObjectRef, Option<Box<RawValue>>, Option<Box<RawValue>>);

fn written(request: &Request) -> Sides {
    let raw = |json: Option<&str>| RawValue::from_string(json?.into()).ok();
    let object = ObjectRef::new(
        request.group(),
        request.kind(),
        request.namespace().unwrap_or_default(),
        request.name(),
    );
    (object, raw(request.old_json()), raw(request.object_json()))
}

/// A Scale holds only the replicas, so they are put into the stored object.
fn scaled(ledger: &Ledger, request: &Request) -> Option<Sides> {
    let kind = ledger.scalable_kinds.get(&(request.group().to_owned(), request.resource().to_owned()))?;
    let object =
        ObjectRef::new(request.group(), kind, request.namespace().unwrap_or_default(), request.name());
    let stored = ledger.declared.get(&object)?.scalable.as_ref()?;
    let with = |scale: Option<&str>| tenure_core::guard::scaled(stored, scale?);
    Some((object, Some(with(request.old_json())?), Some(with(request.object_json())?)))
}

/// Whoever changes a record changes what counts as declared.
fn record_change(
    ledger: &Ledger,
    object: &ObjectRef,
    old: Option<&RawValue>,
    new: Option<&RawValue>,
) -> Option<ObjectDiff> {
    let records = &ledger.records;
    let by = match (old, new) {
        (Some(_), None) => records.objects.get(object).cloned(),
        (None, Some(new)) if helm::is_record(object) => {
            let release = Revision::from_metadata(&object.group_kind(), new)?.release_ref();
            records.deployed_releases.contains(&release).then(|| Declarer::Object(Arc::new(release)))
        }
        (Some(old), Some(new)) if helm::is_record(object) => {
            let is_rewritten = helm::rewrites_deployed(&object.group_kind(), old, new);
            records.objects.get(object).filter(|_| is_rewritten).cloned()
        }
        _ => None,
    }?;
    Some(ObjectDiff::of_record(object.clone(), by, new.is_none()))
}
