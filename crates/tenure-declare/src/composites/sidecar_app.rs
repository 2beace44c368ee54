//! A server with helpers in its Pod.

use std::collections::BTreeMap;
use std::iter::once;

use serde_json::{Map, Value, json};

use super::inputs::inputs;
use super::members::{Members, merged};
use super::parts::container::main_container;
use super::parts::network::http_service;
use super::parts::workload::workload;
use super::{Defaults, EnvVar, Error, InitContainer, Metadata, Quantity, Sizes};

inputs! {
    /// A Deployment of several containers that can share volumes, and its Service.
    pub struct SidecarApp {
        required {
            /// The main container's image.
            image: String,
            /// The containers beside the main one.
            sidecars: Vec<Sidecar>,
        }
        optional {
            /// The port that the main container listens on. Default: 80.
            port: Option<u16>,
            /// Default: 2.
            replicas: Option<u32>,
            /// The Pod's volumes.
            shared_volumes: Vec<SharedVolume>,
            /// The main container's environment.
            env: Vec<EnvVar>,
            /// The main container's `securityContext`, as in a Pod.
            security_context: Option<Map<String, Value>>,
            /// Containers that run first.
            init_containers: Vec<InitContainer>,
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
    /// A container beside the main one.
    pub struct Sidecar {
        required {
            /// The container's name.
            name: String,
            /// Its image.
            image: String,
        }
        optional {
            /// The ports that it listens on.
            ports: Vec<ContainerPort>,
            /// Its requests and limits.
            resources: Option<Resources>,
            /// Its environment.
            env: Vec<EnvVar>,
        }
    }
}

inputs! {
    /// A port of a sidecar.
    pub struct ContainerPort {
        required {
            /// The port's number.
            container_port: u16,
        }
        optional {
            /// Its name.
            name: Option<String>,
            /// Default: TCP.
            protocol: Option<String>,
        }
    }
}

inputs! {
    /// A sidecar's requests and limits, by resource name.
    #[derive(Default)]
    pub struct Resources {
        required {}
        optional {
            /// What is set aside for it.
            requests: Option<BTreeMap<String, Quantity>>,
            /// The most that it may use.
            limits: Option<BTreeMap<String, Quantity>>,
        }
    }
}

inputs! {
    /// A ConfigMap if one is named, or else an empty folder.
    pub struct SharedVolume {
        required {
            /// The volume's name.
            name: String,
        }
        optional {
            /// Where every container mounts it, init containers included.
            mount_path: Option<String>,
            /// The empty folder's settings, as in a Pod.
            empty_dir: Option<Map<String, Value>>,
            /// The ConfigMap to show.
            config_map_name: Option<String>,
        }
    }
}

impl SidecarApp {
    /// The objects that this composite stands for.
    pub fn objects(&self, metadata: &Metadata) -> Result<Vec<Value>, Error> {
        let port = self.port.unwrap_or(80);
        let mounts: Value = self.shared_volumes.iter().filter_map(SharedVolume::mount).collect();
        let mounting = |container| merged(container, json!({"volumeMounts": mounts}));
        let server =
            json!({"ports": [{"name": "http", "containerPort": port}], "resources": self.sizes.for_app()});
        let main = main_container(metadata, &self.image, &self.env, &self.security_context);
        let containers = once(merged(main, server)).chain(self.sidecars.iter().map(|sidecar| json!(sidecar)));
        let pod = json!({
            "containers": containers.map(mounting).collect::<Value>(),
            "initContainers": self.init_containers.iter().map(|init| mounting(json!(init))).collect::<Value>(),
            "volumes": self.shared_volumes.iter().map(SharedVolume::volume).collect::<Value>(),
        });
        let spec = json!({"replicas": self.replicas.unwrap_or(2)});

        let mut members = Members::of(metadata);
        members.add("deployment", "server", workload(metadata, "Deployment", spec, pod));
        members.add("service", "server", http_service(metadata, port));
        members.finish(self, &self.defaults)
    }
}

impl SharedVolume {
    fn volume(&self) -> Value {
        match &self.config_map_name {
            Some(config) => json!({"name": self.name, "configMap": {"name": config}}),
            None => json!({"name": self.name, "emptyDir": self.empty_dir.clone().unwrap_or_default()}),
        }
    }

    fn mount(&self) -> Option<Value> {
        self.mount_path.as_ref().map(|path| json!({"name": self.name, "mountPath": path}))
    }
}
