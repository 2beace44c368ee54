//! Routes from outside, with certificates from cert-manager.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::inputs::inputs;
use super::members::{Members, merged, unless_empty};
use super::parts::network::{PATH_TYPES, ingress, ingress_path};
use super::{Defaults, Error, IntOrString, Metadata};

inputs! {
    /// An Ingress for several hosts, and an optional cert-manager Certificate for them all.
    pub struct SecureIngress {
        required {
            /// The hosts to serve.
            hosts: Vec<IngressHost>,
        }
        optional {
            /// Adds TLS, with a Certificate from this ClusterIssuer.
            cluster_issuer: Option<String>,
            /// Default: the cluster's default class.
            ingress_class_name: Option<String>,
            /// Annotations for the Ingress alone.
            annotations: BTreeMap<String, String>,
            /// Fields to merge over the objects, by member name.
            defaults: Defaults,
        }
    }
}

inputs! {
    /// A host of a SecureIngress.
    pub struct IngressHost {
        required {
            /// The host's DNS name.
            hostname: String,
            /// Where its requests go.
            paths: Vec<HostRoute>,
        }
        optional {}
    }
}

inputs! {
    /// A path of a host, and the Service behind it.
    pub struct HostRoute {
        required {
            /// The start of the URL's path.
            path: String,
            /// The Service's name.
            service_name: String,
            /// The Service port's number or name.
            service_port: IntOrString,
        }
        optional {
            /// How the path is matched. Default: Prefix.
            #[schemars(extend("enum" = PATH_TYPES))]
            path_type: Option<String>,
        }
    }
}

impl SecureIngress {
    /// The objects that this composite stands for.
    pub fn objects(&self, metadata: &Metadata) -> Result<Vec<Value>, Error> {
        let secret = metadata.suffixed("tls");
        let hostnames: Vec<_> = self.hosts.iter().map(|host| &host.hostname).collect();
        let mut annotations = self.annotations.clone();
        if let Some(issuer) = &self.cluster_issuer {
            annotations.insert("cert-manager.io/cluster-issuer".to_owned(), issuer.clone());
        }
        let ingress = ingress(json!({
            "ingressClassName": self.ingress_class_name,
            "rules": self.hosts.iter().map(IngressHost::rule).collect::<Value>(),
            "tls": [self.cluster_issuer.as_ref().map(|_| json!({"hosts": hostnames, "secretName": secret}))],
        }));
        let annotated = json!({"metadata": {"annotations": unless_empty(&annotations)}});

        let mut members = Members::of(metadata);
        members.add("ingress", "ingress", merged(ingress, annotated));
        if let Some(issuer) = &self.cluster_issuer {
            let certificate = json!({
                "apiVersion": "cert-manager.io/v1",
                "kind": "Certificate",
                "metadata": {"name": secret},
                "spec": {
                    "secretName": secret,
                    "dnsNames": hostnames,
                    "issuerRef": {"name": issuer, "kind": "ClusterIssuer"},
                },
            });
            members.add("certificate", "certificate", certificate);
        }
        members.finish(self, &self.defaults)
    }
}

impl IngressHost {
    fn rule(&self) -> Value {
        let path = |route: &HostRoute| {
            ingress_path(&route.path, route.path_type.as_deref(), &route.service_name, &route.service_port)
        };
        json!({"host": self.hostname, "http": {"paths": self.paths.iter().map(path).collect::<Value>()}})
    }
}
