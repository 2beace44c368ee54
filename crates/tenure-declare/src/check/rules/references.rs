//! Rules about what an object needs of another in the same input. A target that the input lacks may exist all the same.

use super::Hits;
use crate::check::declared::Declared;
use crate::check::field::Field;
use crate::check::object::Object;

const INGRESS: (&str, &str) = ("networking.k8s.io", "Ingress");

pub(super) fn ingress_port_missing<'o>(object: &'o Object<'_>, declared: &Declared) -> Hits<'o> {
    if object.kind() == INGRESS { port_missing(object, declared) } else { Vec::new() }
}

pub(super) fn service_port_missing<'o>(object: &'o Object<'_>, declared: &Declared) -> Hits<'o> {
    if object.kind() == INGRESS { Vec::new() } else { port_missing(object, declared) }
}

fn port_missing<'o>(object: &'o Object<'_>, declared: &Declared) -> Hits<'o> {
    let hits = object.references(&declared.reference_rules).into_iter().filter_map(|(name, reference)| {
        let service = reference.named()?;
        let port = declared.offers.get(service)?.lacking_port(&reference)?;
        let holder =
            Field { value: &object.value, path: Vec::new() }.at(name.path.split_last()?.1.iter().copied())?;
        let spellings = ["port.number", "port.name", "port"].map(|keys| holder.get(keys));
        Some((spellings.into_iter().find(Field::is_set)?, format!("{service} has no port {port}")))
    });
    hits.collect()
}

pub(super) fn key_missing<'o>(object: &'o Object<'_>, declared: &Declared) -> Hits<'o> {
    let hits = object.references(&declared.reference_rules).into_iter().filter_map(|(name, reference)| {
        let target = reference.named().filter(|_| reference.is_needed())?;
        let key = declared.offers.get(target)?.lacking_key(&reference)?;
        Some((name, format!("{target} has no key {key}")))
    });
    hits.collect()
}
