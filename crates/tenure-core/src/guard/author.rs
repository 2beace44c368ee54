//! Tells controllers from people by the authenticated user name.

/// Kubernetes keeps `system:` for service accounts and its own components, and EKS keeps `eks:` for its own.
const RESERVED_PREFIXES: [&str; 2] = ["system:", "eks:"];
/// The administrator of k3s and OpenShift, and callers without credentials.
const PEOPLE: [&str; 2] = ["system:admin", "system:anonymous"];

/// Who makes a write. A client chooses its own field manager name, so only the authenticated user decides this.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Author {
    Person,
    /// May do what operators ordinarily do, such as add a finalizer or replace a declared `caBundle`.
    Controller,
    /// A controller that may also change declared replicas.
    Autoscaler,
}

impl Author {
    pub fn of(user: &str) -> Self {
        if PEOPLE.contains(&user) || !RESERVED_PREFIXES.iter().any(|prefix| user.starts_with(prefix)) {
            return Self::Person;
        }
        let name = user.rsplit(':').next().unwrap_or(user);
        if name.contains("scaler") || name.starts_with("keda-") { Self::Autoscaler } else { Self::Controller }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_reserved_names_are_controllers() {
        for (user, author) in [
            ("alice@example.com", Author::Person),
            ("cluster-autoscaler", Author::Person),
            ("oidc:system:serviceaccount:a:b", Author::Person),
            ("system:admin", Author::Person),
            ("system:serviceaccount:cert-manager:cert-manager-cainjector", Author::Controller),
            ("system:serviceaccount:autoscaler:default", Author::Controller),
            ("system:l7-lb-controller", Author::Controller),
            ("eks:cloud-controller-manager", Author::Controller),
            ("system:serviceaccount:openshift-keda:keda-operator", Author::Autoscaler),
            ("system:serviceaccount:ops:kube-downscaler", Author::Autoscaler),
        ] {
            assert_eq!(Author::of(user), author, "{user}");
        }
    }
}
