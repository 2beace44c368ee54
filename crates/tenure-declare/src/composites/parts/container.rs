//! Containers and their sizes.

use serde_json::{Map, Value, json};

use crate::composites::inputs::inputs;
use crate::composites::{Metadata, Quantity};

inputs! {
    /// An environment variable.
    pub struct EnvVar {
        required {
            /// The variable's name.
            name: String,
        }
        optional {
            /// Its text.
            value: Option<String>,
            /// Where its text comes from, as in a Pod: `secretKeyRef`, for one.
            value_from: Option<Map<String, Value>>,
        }
    }
}

inputs! {
    /// A container that runs to completion before the others start.
    pub struct InitContainer {
        required {
            /// The container's name.
            name: String,
            /// Its image.
            image: String,
        }
        optional {
            /// Replaces the image's entrypoint.
            command: Vec<String>,
            /// Replaces the image's arguments.
            args: Vec<String>,
        }
    }
}

inputs! {
    /// The main container's requests and limits.
    #[derive(Default)]
    pub struct Sizes {
        required {}
        optional {
            /// Default: 100m, or 50m for a NodeAgent.
            cpu_request: Option<Quantity>,
            /// Default: 128Mi, or 64Mi for a NodeAgent.
            memory_request: Option<Quantity>,
            /// Default: 500m, or 200m for a NodeAgent.
            cpu_limit: Option<Quantity>,
            /// Default: 256Mi, or 128Mi for a NodeAgent.
            memory_limit: Option<Quantity>,
        }
    }
}

impl Sizes {
    pub(crate) fn for_app(&self) -> Value {
        self.resources(["100m", "128Mi"], ["500m", "256Mi"])
    }

    pub(crate) fn for_agent(&self) -> Value {
        self.resources(["50m", "64Mi"], ["200m", "128Mi"])
    }

    fn resources(&self, requests: [&str; 2], limits: [&str; 2]) -> Value {
        json!({
            "requests": amounts(&self.cpu_request, &self.memory_request, requests),
            "limits": amounts(&self.cpu_limit, &self.memory_limit, limits),
        })
    }
}

pub(crate) fn amounts(cpu: &Option<Quantity>, memory: &Option<Quantity>, defaults: [&str; 2]) -> Value {
    json!({"cpu": Quantity::or(cpu, defaults[0]), "memory": Quantity::or(memory, defaults[1])})
}

/// What every main container has.
pub(crate) fn main_container(
    metadata: &Metadata,
    image: &str,
    env: &[EnvVar],
    security_context: &Option<Map<String, Value>>,
) -> Value {
    json!({"name": metadata.name, "image": image, "env": env, "securityContext": security_context})
}
