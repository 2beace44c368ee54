//! The flags of `guard manifests` and `serve manifests`.

use clap::Args;
use clap::builder::NonEmptyStringValueParser;
use serde_json::Value;
use tenure_core::report::Outcome;
use tenure_server::install::Pods;

use super::Global;
use crate::output;

#[derive(Args, Debug)]
pub struct Installing {
    /// Tenure's image, in your registry
    #[arg(long, default_value = concat!("tenure:", env!("CARGO_PKG_VERSION")), value_parser = NonEmptyStringValueParser::new())]
    image: String,

    /// Have cert-manager issue the certificate, instead of making one now
    #[arg(long)]
    cert_manager: bool,

    /// Compare with the manifests in this ConfigMap, instead of with the cluster's own records
    #[arg(long, value_name = "CONFIGMAP", value_parser = NonEmptyStringValueParser::new())]
    sources: Option<String>,
}

impl Installing {
    pub fn pods(self, global: &Global) -> Pods {
        Pods {
            image: self.image,
            namespace: global.namespace.clone(),
            cert_manager: self.cert_manager,
            sources: self.sources,
        }
    }
}

/// Prints the objects as YAML documents, or with `-o json` as one List.
pub fn print(global: &Global, objects: &[Value]) -> anyhow::Result<Outcome> {
    let list = serde_json::json!({"apiVersion": "v1", "kind": "List", "items": objects});
    output::report(global.output, &list, |_| {
        objects.iter().map(tenure_yaml::to_yaml).collect::<Vec<_>>().join("---\n")
    })?;
    Ok(Outcome::Clean)
}
