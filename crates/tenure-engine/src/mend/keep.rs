//! Finds edits of the sources that make them say what the cluster says.
//!
//! For each finding, guesses are rendered until one settles it and moves nothing else. At the end all the sources are
//! rendered once more, since a file may be shared.

use std::collections::{HashMap, HashSet};

use tenure_core::ObjectRef;
use tenure_core::drift::mend::{self, KnownSecrets, MendReport, MendedField, MendedObject};
use tenure_core::drift::{Field, ObjectDiff};
use tenure_core::path::{self, FieldPath};
use tenure_declare::editing::{Drafts, Wish};

use super::source::{Rendering, Source, Sources};
use super::{Choice, Found};
use crate::{Error, ManifestSources};

/// Edits that have been proved. No file has changed yet.
pub struct Kept {
    pub report: MendReport,
    pub drafts: Drafts,
    pub secrets: KnownSecrets,
}

/// The findings that are gone.
type Settled = HashSet<(ObjectRef, FieldPath)>;

struct Keeper<'f> {
    found: &'f Found<'f>,
    chosen: HashMap<&'f ObjectRef, &'f ObjectDiff>,
    sources: Sources<'f>,
    drafts: Drafts,
    /// For each source that has been edited: what it now renders, and what that settles.
    edited: HashMap<Source, (Rendering<'f>, Settled)>,
}

impl Found<'_> {
    pub fn plan_keep(&self, choice: &Choice, sources: &ManifestSources) -> Result<Kept, Error> {
        let chosen = choice.diffs.iter().map(|it| (&it.object, it)).collect();
        let mut keeper = Keeper {
            found: self,
            chosen,
            sources: Sources::new(self, sources),
            drafts: Drafts::default(),
            edited: HashMap::new(),
        };
        let mut objects =
            Vec::from_iter(choice.diffs.iter().filter(|it| it.has_drift()).map(|diff| keeper.keep(diff)));
        let mut secrets = KnownSecrets::default();
        if !keeper.edited.is_empty() {
            if let Err(reason) = keeper.prove_all() {
                objects.iter_mut().for_each(|object| object.skip_planned(&reason));
                keeper.drafts = Drafts::default();
            }
            secrets = KnownSecrets::of(keeper.sources.original(&Source::All)?.values());
        }
        Ok(Kept { report: self.report(choice, objects), drafts: keeper.drafts, secrets })
    }
}

impl<'f> Keeper<'f> {
    fn keep(&mut self, diff: &ObjectDiff) -> MendedObject {
        if diff.differs_whole() {
            let reason = "`keep` adds no object to the sources, and removes none";
            return MendedObject::new(&diff.object, vec![MendedField::skipped(None, reason)]);
        }
        let mut keep = |field: &Field| match self.keep_field(diff, field) {
            Ok(file) => MendedField {
                file,
                warning: field.risk_of_keeping().map(str::to_owned),
                ..MendedField::planned(Some(field))
            },
            Err(reason) => MendedField::skipped(Some(field), reason),
        };
        // An item is placed by its neighbours, so they must be in order first.
        let mut fields = Vec::from_iter(diff.drift());
        fields.sort_by_key(|field| field.note.is_none());
        MendedObject::new(&diff.object, fields.into_iter().map(&mut keep).collect())
    }

    /// Returns the file that is edited. It is `None` if an earlier edit has settled this finding too.
    fn keep_field(&mut self, diff: &ObjectDiff, field: &Field) -> Result<Option<String>, String> {
        let (found, id) = (self.found, &diff.object);
        let source = self.sources.of(found.declared(id).ok_or("nothing declares it")?)?;
        let original = self.sources.original(&source).map_err(|error| error.to_string())?.get(id);
        let manifest =
            original.and_then(|it| it.declaration.manifest()).ok_or("its source has changed")?.clone();
        let (rendering, settled) = self.edited.get(&source).map(|it| (&it.0, &it.1)).unzip();
        let mut wanted = settled.cloned().unwrap_or_default();
        if !wanted.insert((id.clone(), field.path.clone())) {
            return Ok(None);
        }
        let current =
            rendering.and_then(|it| it.get(id)?.declaration.manifest()).unwrap_or(&manifest).value();
        let edit = found
            .with_subject(diff, |subject| subject.keep(field, &current))
            .ok_or("its kind has no schema")??;

        let (mut closed, mut side_effect) = (None, None);
        for guess in self.sources.guesses(
            &source,
            &self.drafts,
            Wish { manifest: &manifest, current: &current, edits: std::slice::from_ref(&edit) },
        ) {
            let drafts = match guess {
                Ok(drafts) => drafts,
                Err(reason) => {
                    closed = closed.or(Some(reason));
                    continue;
                }
            };
            let Some(file) = drafts.changed_since(&self.drafts).map(|it| it.name.display().to_string())
            else {
                continue;
            };
            let Ok(rendering) = self.sources.render(&source, &drafts) else { continue };
            let after = rendering.get(id).and_then(|it| it.declaration.manifest()).map(|it| it.value());
            let has_hit = after.is_some_and(|it| path::find(&it, &edit.path.steps()) == edit.value.as_ref());
            match self.prove(&source, &rendering) {
                Ok(settled) if settled.is_superset(&wanted) && !self.copies_a_secret(&drafts) => {
                    self.drafts = drafts;
                    self.edited.insert(source, (rendering, settled));
                    return Ok(Some(file));
                }
                Err(reason) if has_hit => side_effect = side_effect.or(Some(reason)),
                _ => {}
            }
        }
        Err(side_effect.or(closed).unwrap_or_else(|| "no edit of its source gives this value".to_owned()))
    }

    /// What a rendering with drafts settles, or else what it moves that it should not.
    fn prove(&mut self, source: &Source, rendering: &Rendering<'_>) -> Result<Settled, String> {
        let original = self.sources.original(source).map_err(|error| error.to_string())?;
        let moves = |id: &ObjectRef| {
            format!("the edit that gives this value would also change something else in {id}")
        };
        // A chart's tests often have random names.
        let only_in = |one: &Rendering<'_>, other: &Rendering<'_>| {
            let alone =
                one.values().filter(|it| !it.declaration.is_hook() && !other.contains_key(&it.object));
            alone.map(|it| it.object.clone()).min()
        };
        if let Some(id) = only_in(original, rendering).or_else(|| only_in(rendering, original)) {
            return Err(format!("the edit that gives this value would also add or drop {id}"));
        }
        let mut settled = Settled::new();
        for (before, after) in original.values().filter_map(|it| Some((it, rendering.get(&it.object)?))) {
            let [old, new] = [before, after].map(|it| it.declaration.manifest().map(|it| it.json.get()));
            // A manager's own values are what was edited.
            let is_edited_manager =
                *source == Source::All && self.edited.contains_key(&Source::Manager(before.object.clone()));
            if old == new
                || is_edited_manager && !self.chosen.contains_key(&before.object)
                || mend::is_same_but_for(before, after, &[])
            {
                continue;
            }
            let gone = self
                .chosen
                .get(&before.object)
                .and_then(|diff| self.found.with_subject_as(before, diff, |it| it.settled_by(after))?);
            settled.extend(
                gone.ok_or_else(|| moves(&before.object))?
                    .into_iter()
                    .map(|path| (before.object.clone(), path)),
            );
        }
        Ok(settled)
    }

    fn prove_all(&mut self) -> Result<(), String> {
        let rendering = self
            .sources
            .render(&Source::All, &self.drafts)
            .map_err(|error| format!("after the edit, {error}"))?;
        let settled = self.prove(&Source::All, &rendering)?;
        let is_whole = self.edited.values().all(|(_, own)| own.is_subset(&settled));
        is_whole.then_some(()).ok_or_else(|| "another source overrides the edit".to_owned())
    }

    /// Whether a file would gain a value that Flux takes from a Secret.
    fn copies_a_secret(&self, drafts: &Drafts) -> bool {
        let count = |text: &str| {
            let mut masked = text.to_owned();
            self.found.names.mask_message(&mut masked);
            masked.matches("***").count()
        };
        !self.found.names.is_empty()
            && drafts.iter().any(|(_, changed)| count(&changed.after) > count(&changed.before))
    }
}
