//! Finds settings and bindings that could never work, so that a module fails at start instead of silently doing
//! nothing.

use std::collections::{BTreeSet, HashSet};
use std::time::Duration;

use super::program::label;
use super::{Module, Settings};
use crate::binding::{Action, Filter, Reaction, Selector};
use crate::util::{is_dns_label, is_label_word, is_qualified_name};
use crate::{Capability, Error};

/// The names of the module's objects are the id and a suffix, such as `-admission`, and must fit in a DNS label.
const LONGEST_ID: usize = 50;
const SECOND: Duration = Duration::from_secs(1);
const LONGEST_PERIOD: Duration = Duration::from_secs(10 * 366 * 24 * 3600);
const NAME_RULE: &str = "lower-case letters, digits and inner dashes";

#[derive(Default)]
struct Mistakes(Vec<String>);

impl Mistakes {
    fn unless(&mut self, holds: bool, place: &str, mistake: impl std::fmt::Display) {
        let mistake = format!("{place}: {mistake}");
        // The actions of one binding share its filters, so the same mistake can be found several times.
        if !holds && !self.0.contains(&mistake) {
            self.0.push(mistake);
        }
    }
}

pub(super) fn module(Module { id, capabilities, settings, .. }: &Module) -> Result<(), Error> {
    let mut mistakes = Mistakes::default();
    let is_id =
        is_dns_label(id) && id.len() <= LONGEST_ID && id.starts_with(|c: char| c.is_ascii_lowercase());
    mistakes.unless(
        is_id,
        id,
        format_args!("an id begins with a letter and has at most {LONGEST_ID} {NAME_RULE}"),
    );
    check_settings(id, settings, &mut mistakes);

    let (mut names, mut finalizers) = (HashSet::new(), HashSet::new());
    for capability in capabilities {
        mistakes.unless(names.insert(&capability.name), &capability.name, "two capabilities have this name");
        check_capability(capability, settings, &mut mistakes);
        for (selector, action) in &capability.bindings {
            let place = label(capability, selector);
            check_binding(&place, capability, selector, action, settings, &mut mistakes);
            if let Action::React(Reaction::Finalize(name, _)) = action {
                let is_own = finalizers.insert((&selector.kind.group, &selector.kind.plural, name));
                mistakes.unless(is_own, &place, format_args!("another binding has the finalizer {name}"));
                let is_valid = name.contains('/') && is_qualified_name(name);
                mistakes.unless(
                    is_valid,
                    &place,
                    format_args!("the finalizer {name:?} is not like example.com/cleanup"),
                );
            }
        }
    }
    if mistakes.0.is_empty() { Ok(()) } else { Err(Error::Misbound(mistakes.0)) }
}

fn check_settings(id: &str, settings: &Settings, mistakes: &mut Mistakes) {
    let in_seconds = [
        ("webhook_timeout", settings.webhook_timeout, 30),
        ("watch_silence", settings.watch_silence, 290),
        ("lease_duration", settings.lease_duration, 3600),
    ];
    for (name, value, most) in in_seconds {
        let fits = value.subsec_nanos() == 0 && (1..=most).contains(&value.as_secs());
        mistakes.unless(fits, id, format_args!("{name} takes 1 to {most} whole seconds"));
    }
    let free = [
        ("callback_timeout", settings.callback_timeout.unwrap_or(SECOND)),
        ("task_timeout", settings.task_timeout),
        ("relist_every", settings.relist_every),
    ];
    for (name, value) in free {
        mistakes.unless(
            !value.is_zero() && value <= LONGEST_PERIOD,
            id,
            format_args!("{name} is zero or over ten years"),
        );
    }
    let ignored = settings.ignored_in_admission.iter().chain(&settings.ignored_in_watches);
    check_namespaces(id, ignored.chain(settings.failure_policies.keys()), mistakes);
}

fn check_namespaces<'a>(
    place: &str,
    namespaces: impl IntoIterator<Item = &'a String>,
    mistakes: &mut Mistakes,
) {
    for namespace in namespaces {
        mistakes.unless(
            is_dns_label(namespace),
            place,
            format_args!("{namespace:?} cannot be the name of a namespace"),
        );
    }
}

fn check_capability(capability: &Capability, settings: &Settings, mistakes: &mut Mistakes) {
    let place = &capability.name;
    mistakes.unless(
        is_dns_label(place),
        place,
        format_args!("a capability's name has at most 63 {NAME_RULE}"),
    );
    check_namespaces(place, &capability.namespaces, mistakes);
    for namespace in &capability.namespaces {
        let is_ignored = settings.ignored_in_admission.contains(namespace)
            && settings.ignored_in_watches.contains(namespace);
        mistakes.unless(!is_ignored, place, format_args!("the module ignores the namespace {namespace}"));
    }
    let mut names = HashSet::new();
    for (spec, _) in &capability.schedules {
        let place = format!("{place}/{}", spec.name);
        mistakes.unless(names.insert(&spec.name), &place, "two schedules have this name");
        mistakes.unless(
            (SECOND..=LONGEST_PERIOD).contains(&spec.period),
            &place,
            "a period is 1 second to ten years",
        );
    }
}

fn check_binding(
    place: &str,
    capability: &Capability,
    selector: &Selector,
    action: &Action,
    settings: &Settings,
    mistakes: &mut Mistakes,
) {
    let Selector { kind, subresource, filters, .. } = selector;
    selector.mistakes.iter().for_each(|mistake| mistakes.unless(false, place, mistake));
    let is_named = !kind.version.is_empty() && (kind.plural == "*" || is_dns_label(&kind.plural));
    mistakes.unless(
        is_named,
        place,
        "a kind needs a version and a plural in lower case, such as `deployments`",
    );

    let is_watched = matches!(action, Action::React(_));
    mistakes.unless(!(is_watched && kind.has_wildcard()), place, "a kind with `*` cannot be watched");
    mistakes.unless(!(is_watched && subresource.is_some()), place, "a subresource cannot be watched");
    let is_finalizer = matches!(action, Action::React(Reaction::Finalize(..)));
    let is_late = is_finalizer && selector.wants_terminating();
    mistakes.unless(!is_late, place, "a finalizer cannot be added to an object that is terminating");
    let never_matches = !is_watched && selector.wants_terminating() && !selector.events.update;
    mistakes.unless(!never_matches, place, "no object is terminating when it is created");

    if let Some(period) = selector.resync_every {
        let fits = selector.events.update && (SECOND..=LONGEST_PERIOD).contains(&period);
        mistakes.unless(
            fits,
            place,
            "a resync needs a binding that takes updates, and a period of 1 second to ten years",
        );
    }
    check_subresource(place, selector, mistakes);

    let is_namespace = kind.is_core("namespaces");
    let is_out_of_reach = kind.cluster_scoped && !is_namespace && !capability.namespaces.is_empty();
    mistakes.unless(
        !is_out_of_reach,
        place,
        format_args!("{kind} is cluster-scoped, and the capability has namespaces"),
    );

    let ignored = if is_watched { &settings.ignored_in_watches } else { &settings.ignored_in_admission };
    for filter in filters {
        match filter {
            Filter::Within(_) | Filter::NamespaceMatching(_) => {
                let has_namespaces = !kind.cluster_scoped && !is_namespace;
                mistakes.unless(
                    has_namespaces,
                    place,
                    format_args!("{kind} is cluster-scoped, so filter it by name"),
                );
                check_namespace_filter(place, filter, capability, ignored, mistakes);
            }
            Filter::Label(key, value) => {
                let is_value = value.as_ref().is_none_or(|value| value.is_empty() || is_label_word(value));
                mistakes.unless(
                    is_qualified_name(key) && is_value,
                    place,
                    format_args!("no object can have such a label {key:?}"),
                );
            }
            Filter::Annotation(key, _) => {
                let is_key = is_qualified_name(&key.to_lowercase());
                mistakes.unless(is_key, place, format_args!("no object can have the annotation {key:?}"));
            }
            _ => {}
        }
    }
    let is_nowhere = selector.namespaces().is_some_and(|namespaces| namespaces.is_empty());
    mistakes.unless(!is_nowhere, place, "no namespace passes all of its filters");
    let names: BTreeSet<_> = selector.names().collect();
    mistakes.unless(names.len() < 2, place, "no object has two names");
}

fn check_subresource(
    place: &str,
    Selector { subresource, events, filters, .. }: &Selector,
    mistakes: &mut Mistakes,
) {
    let Some(name) = subresource.as_deref() else { return };
    let (is_sent, operation) = match name {
        "attach" | "exec" | "log" | "portforward" | "proxy" => {
            (false, "a connection, which no binding takes")
        }
        "approval" | "ephemeralcontainers" | "finalize" | "resize" | "scale" | "status" => {
            (events.update, "an update")
        }
        "binding" | "eviction" | "token" => (events.create, "a create"),
        _ => return,
    };
    mistakes.unless(is_sent, place, format_args!("a request to `{name}` is {operation}"));
    let is_bare = matches!(name, "scale" | "eviction" | "token");
    let needs_object = filters
        .iter()
        .any(|filter| matches!(filter, Filter::Label(..) | Filter::Annotation(..) | Filter::Terminating));
    mistakes.unless(
        !(is_bare && needs_object),
        place,
        format_args!("`{name}` carries only the name and namespace of its object"),
    );
}

fn check_namespace_filter(
    place: &str,
    filter: &Filter,
    capability: &Capability,
    ignored: &BTreeSet<String>,
    mistakes: &mut Mistakes,
) {
    for namespace in ignored {
        let mistake = format_args!("its filter takes the namespace {namespace}, which the module ignores");
        mistakes.unless(!filter.admits_namespace(namespace), place, mistake);
    }
    let own = &capability.namespaces;
    match filter {
        Filter::Within(namespaces) => {
            check_namespaces(place, namespaces, mistakes);
            for namespace in namespaces {
                let mistake = format_args!("the capability lacks the namespace {namespace}");
                mistakes.unless(own.is_empty() || own.contains(namespace), place, mistake);
            }
        }
        Filter::NamespaceMatching(patterns) => {
            mistakes.unless(!patterns.is_empty(), place, "its namespace filter has no valid pattern");
            for pattern in patterns {
                let fits = own.is_empty() || own.iter().any(|namespace| pattern.is_match(namespace));
                mistakes.unless(
                    fits,
                    place,
                    format_args!("{pattern} matches none of the capability's namespaces"),
                );
            }
        }
        _ => {}
    }
}
