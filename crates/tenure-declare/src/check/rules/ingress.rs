//! Rules about an Ingress and the Services behind it.

use tenure_core::ObjectRef;

use super::Hits;
use crate::check::declared::Declared;
use crate::check::object::Object;

pub(super) fn port_missing<'o>(object: &'o Object<'_>, declared: &Declared) -> Hits<'o> {
    if object.kind() != ("networking.k8s.io", "Ingress") {
        return Vec::new();
    }
    let paths = object.get("spec.rules").items().flat_map(|rule| rule.get("http.paths").items());
    let backends = paths.map(|path| path.get("backend")).chain([object.get("spec.defaultBackend")]);
    backends
        .filter_map(|backend| {
            let service =
                ObjectRef::new("", "Service", &object.id.namespace, backend.get("service.name").text());
            let spellings = ["service.port.number", "service.port.name"].map(|keys| backend.get(keys));
            let port = spellings.into_iter().find(|port| port.is_set())?;
            // The AWS load balancer controller takes this name to mean an action in an annotation.
            if port.text() == "use-annotation" || declared.service_ports.get(&service)?.contains(port.value) {
                return None;
            }
            let message = format!("{service} has no port {}", port.value);
            Some((port, message))
        })
        .collect()
}
