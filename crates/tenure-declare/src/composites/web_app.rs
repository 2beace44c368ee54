//! A stateless HTTP server.

use serde_json::{Map, Value, json};

use super::inputs::inputs;
use super::members::{Members, merged};
use super::parts::container::main_container;
use super::parts::network::{PATH_TYPES, http_service, ingress, ingress_path};
use super::parts::workload::workload;
use super::{Defaults, EnvVar, Error, InitContainer, IntOrString, Metadata, Sizes};

inputs! {
    /// A Deployment with HTTP probes, its Service, and an optional Ingress.
    pub struct WebApp {
        required {
            /// The main container's image.
            image: String,
        }
        optional {
            /// The port that the container listens on. Default: 80.
            port: Option<u16>,
            /// Default: 2.
            replicas: Option<u32>,
            /// The path that the probes ask for. Default: the root.
            probe_path: Option<String>,
            /// Adds an Ingress for this host.
            ingress_host: Option<String>,
            /// The Ingress's class. Default: the cluster's default class.
            ingress_class_name: Option<String>,
            /// The Secret that holds the host's certificate.
            ingress_tls_secret: Option<String>,
            /// The host's paths. Default: the root, to this app.
            ingress_paths: Vec<IngressPath>,
            /// The main container's environment.
            env: Vec<EnvVar>,
            /// The main container's `envFrom`, as in a Pod: `secretRef`, for one.
            env_from: Vec<Map<String, Value>>,
            /// The main container's `securityContext`, as in a Pod.
            security_context: Option<Map<String, Value>>,
            /// Containers that run first.
            init_containers: Vec<InitContainer>,
            /// How long a Pod may take to stop.
            termination_grace_period_seconds: Option<u32>,
            /// The Pods' PriorityClass.
            priority_class_name: Option<String>,
            /// Adds a PodDisruptionBudget that keeps this count or percentage of the Pods.
            min_available: Option<IntOrString>,
            /// Fields to merge over the objects, by member name.
            defaults: Defaults,
        }
        shared {
            /// Requests and limits.
            sizes: Sizes,
        }
    }
}

inputs! {
    /// A path of a WebApp's Ingress.
    pub struct IngressPath {
        required {
            /// The start of the URL's path.
            path: String,
        }
        optional {
            /// How the path is matched. Default: Prefix.
            #[schemars(extend("enum" = PATH_TYPES))]
            path_type: Option<String>,
            /// Default: the app's own Service.
            service_name: Option<String>,
            /// The Service port's number or name. Default: 80.
            service_port: Option<IntOrString>,
        }
    }
}

impl WebApp {
    /// The objects that this composite stands for.
    pub fn objects(&self, metadata: &Metadata) -> Result<Vec<Value>, Error> {
        let (port, path) = (self.port.unwrap_or(80), self.probe_path.as_deref().unwrap_or("/"));
        let probe = |seconds: u32| json!({"httpGet": {"path": path, "port": port}, "initialDelaySeconds": seconds, "periodSeconds": seconds});
        let server = json!({
            "ports": [{"name": "http", "containerPort": port}],
            "envFrom": self.env_from,
            "resources": self.sizes.for_app(),
            "livenessProbe": probe(10),
            "readinessProbe": probe(5),
        });
        let main = main_container(metadata, &self.image, &self.env, &self.security_context);
        let pod = json!({
            "containers": [merged(main, server)],
            "initContainers": self.init_containers,
            "terminationGracePeriodSeconds": self.termination_grace_period_seconds,
            "priorityClassName": self.priority_class_name,
        });
        let spec = json!({"replicas": self.replicas.unwrap_or(2)});

        let mut members = Members::of(metadata);
        members.add("deployment", "server", workload(metadata, "Deployment", spec, pod));
        members.add("service", "server", http_service(metadata, port));
        if let Some(host) = &self.ingress_host {
            members.add("ingress", "ingress", self.ingress(metadata, host));
        } else if self.ingress_tls_secret.is_some()
            || self.ingress_class_name.is_some()
            || !self.ingress_paths.is_empty()
        {
            return Err(Error::at(
                &["spec", "ingressHost"],
                "is required by the other inputs of the Ingress",
            ));
        }
        members.add_budget(&self.min_available);
        members.finish(self, &self.defaults)
    }

    fn ingress(&self, metadata: &Metadata, host: &str) -> Value {
        let root = [IngressPath::new("/")];
        let paths = if self.ingress_paths.is_empty() { &root[..] } else { &self.ingress_paths };
        let route = |path: &IngressPath| {
            let service = path.service_name.as_ref().unwrap_or(&metadata.name);
            let port = path.service_port.as_ref().unwrap_or(&IntOrString::Int(80));
            ingress_path(&path.path, path.path_type.as_deref(), service, port)
        };
        ingress(json!({
            "ingressClassName": self.ingress_class_name,
            "rules": [{"host": host, "http": {"paths": paths.iter().map(route).collect::<Value>()}}],
            "tls": [self.ingress_tls_secret.as_ref().map(|secret| json!({"hosts": [host], "secretName": secret}))],
        }))
    }
}
