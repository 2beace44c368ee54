//! Prometheus metrics: the module's own, and its users'.

use std::any::Any;
use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use parking_lot::Mutex;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::{counter, gauge, histogram};
use prometheus_client::registry::{Metric, Registry};

type Labels = Vec<(String, String)>;
type Histograms = Family<Labels, histogram::Histogram, fn() -> histogram::Histogram>;

/// The registry of a module. Each name gets the module's id as its prefix, and a counter gets `_total`.
///
/// Asking for a name again gives the same metric. Keep label values few: never use an object's name.
#[derive(Clone)]
pub struct Metrics(Arc<Mutex<Families>>);

struct Families {
    registry: Registry,
    by_name: HashMap<String, Box<dyn Any + Send>>,
}

/// A number that only rises.
#[derive(Clone, Debug)]
pub struct Counter(counter::Counter);

/// A number that rises and falls.
#[derive(Clone, Debug)]
pub struct Gauge(gauge::Gauge<f64, AtomicU64>);

/// How often each size of value was seen, in buckets that double from 0.00025 to 32.768.
#[derive(Clone, Debug)]
pub struct Histogram(histogram::Histogram);

impl Metrics {
    pub(crate) fn new(module: &str) -> Self {
        let registry = Registry::with_prefix(identifier(module));
        Self(Arc::new(Mutex::new(Families { registry, by_name: HashMap::new() })))
    }

    /// The counter of this name and these labels.
    pub fn counter(&self, name: &str, help: &str, labels: &[(&str, &str)]) -> Counter {
        let family: Family<Labels, counter::Counter> =
            self.family(name.trim_end_matches("_total"), help, Family::default);
        Counter(family.get_or_create_owned(&owned(labels)))
    }

    /// The gauge of this name and these labels.
    pub fn gauge(&self, name: &str, help: &str, labels: &[(&str, &str)]) -> Gauge {
        let family: Family<Labels, gauge::Gauge<f64, AtomicU64>> = self.family(name, help, Family::default);
        Gauge(family.get_or_create_owned(&owned(labels)))
    }

    /// The histogram of this name and these labels.
    pub fn histogram(&self, name: &str, help: &str, labels: &[(&str, &str)]) -> Histogram {
        let buckets = || histogram::Histogram::new(histogram::exponential_buckets(0.00025, 2.0, 18));
        let family = self.family(name, help, || Histograms::new_with_constructor(buckets));
        Histogram(family.get_or_create_owned(&owned(labels)))
    }

    /// What `/metrics` serves, as OpenMetrics text.
    pub fn text(&self) -> String {
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.0.lock().registry).ok();
        text
    }

    fn family<F: Metric + Clone>(&self, name: &str, help: &str, make: impl Fn() -> F) -> F {
        let name = identifier(name);
        let Families { registry, by_name } = &mut *self.0.lock();
        let family = by_name.entry(name.clone()).or_insert_with(|| {
            let family = make();
            registry.register(
                &name,
                help.trim_end_matches('.').replace(['\n', '\\', '"'], " "),
                family.clone(),
            );
            Box::new(family)
        });
        family.downcast_ref().cloned().unwrap_or_else(|| {
            tracing::error!(name, "a metric of another type has this name, so this one is not served");
            make()
        })
    }

    pub(crate) fn count_fault(&self, binding: &str, fault: &crate::isolate::Fault) {
        tracing::error!(binding, cause = fault.cause(), "the callback {fault}");
        let labels = [("binding", binding), ("cause", fault.cause())];
        self.counter("callback_failures", "Callbacks that failed, panicked or timed out", &labels)
            .increment();
    }
}

/// Turns any text into a valid metric or label name. One invalid name would make Prometheus refuse the whole scrape.
fn identifier(name: &str) -> String {
    let lead = if name.starts_with(|c: char| c.is_ascii_alphabetic()) { "" } else { "_" };
    lead.chars().chain(name.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' })).collect()
}

fn owned(labels: &[(&str, &str)]) -> Labels {
    let mut labels: Labels =
        labels.iter().map(|(name, value)| (identifier(name), (*value).to_owned())).collect();
    labels.sort();
    labels
}

impl Counter {
    /// Adds one.
    pub fn increment(&self) {
        self.0.inc();
    }

    /// Adds several.
    pub fn add(&self, amount: u64) {
        self.0.inc_by(amount);
    }
}

impl Gauge {
    /// Replaces the value.
    pub fn set(&self, value: f64) {
        self.0.set(value);
    }

    /// Adds to the value, or takes from it.
    pub fn add(&self, amount: f64) {
        self.0.inc_by(amount);
    }
}

impl Histogram {
    /// Counts one value.
    pub fn observe(&self, value: f64) {
        self.0.observe(value);
    }
}
