//! The sides of `compare`.

use anyhow::{anyhow, ensure};
use tenure_cluster::Connection;
use tenure_engine::{Side, Target};

use super::Global;

impl Global {
    pub fn names_a_cluster(&self) -> bool {
        !self.context.is_empty() || self.from.is_some() || self.environment.is_some()
    }

    /// Reads `context:NAME[/NAMESPACE]`, `env:NAME` or a snapshot's path.
    pub fn side(&self, written: &str) -> anyhow::Result<Side> {
        let live = |context: &str| {
            Target::Live(Connection { context: Some(context.to_owned()), ..self.connection(true) })
        };
        let (context, namespace) = match written.split_once(':') {
            Some(("env", name)) => {
                let environment = self.settings.environment(name)?;
                (environment.context.0.as_str(), environment.namespace.as_ref().map(|it| it.0.clone()))
            }
            // A context's own name may have a slash, as that of EKS does.
            Some(("context", name)) => match name.rsplit_once('/').filter(|_| live(name).place().is_none()) {
                Some((context, namespace)) => (
                    context,
                    Some(super::namespace(namespace).map_err(|cause| anyhow!("{written}: {cause}"))?),
                ),
                None => (name, None),
            },
            _ => {
                ensure!(
                    std::path::Path::new(written).exists(),
                    "{written} is not a file; write context:NAME, context:NAME/NAMESPACE, env:NAME or a snapshot's path"
                );
                return Ok(Side {
                    target: Target::Snapshot { path: written.into(), namespace: None },
                    namespace: None,
                });
            }
        };
        ensure!(!context.is_empty(), "{written} names no context");
        let mut target = live(context);
        *target.namespace() = namespace.clone().or_else(|| self.namespace.clone());
        Ok(Side { target, namespace })
    }
}
