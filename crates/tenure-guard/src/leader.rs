//! Leader election with a Lease. Only the leader runs watches and schedules.
//!
//! A leader that cannot renew its Lease pauses instead of stepping down: its queues wait, and resume if it still
//! holds the Lease when the API server is back. Time is measured on this process's own clock, so the replicas' clocks
//! need not agree.

use std::time::Duration;

use k8s_openapi::api::coordination::v1::{Lease, LeaseSpec};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use kube::api::{ObjectMeta, PostParams};
use kube::{Api, Client};
use tokio::sync::watch;
use tokio::time::{Instant, sleep, sleep_until, timeout};
use tokio_util::sync::CancellationToken;

use crate::error::{describe_call, status_code};
use crate::metrics::Gauge;
use crate::module::Program;

/// The leader's permission to run callbacks. It expires at a deadline, which each renewal of the Lease extends.
#[derive(Clone)]
pub(crate) struct Leadership(watch::Receiver<Instant>);

impl Leadership {
    /// Waits until the leadership is valid, then runs `action`. If the leadership expires first, cancels the action
    /// and returns `None`.
    pub async fn act<T>(&self, action: impl Future<Output = T>) -> Option<T> {
        let mut until = self.0.clone();
        if until.wait_for(|until| *until > Instant::now()).await.is_err() {
            // The term is over, and its tasks are about to be dropped.
            return std::future::pending().await;
        }
        let lapsed = async {
            while *until.borrow() > Instant::now() {
                let moment = *until.borrow();
                sleep_until(moment).await;
            }
        };
        tokio::select! {
            biased;
            outcome = action => Some(outcome),
            () = lapsed => None,
        }
    }
}

enum Holder {
    We,
    Another,
    Unknown,
}

pub(crate) struct Election {
    leases: Api<Lease>,
    name: String,
    identity: String,
    duration: Duration,
    is_leader: Gauge,
    /// The resource version of the Lease while another replica holds it, and when that version was first seen.
    observed: Option<(Option<String>, Instant)>,
}

impl Election {
    pub fn new(client: &Client, namespace: &str, program: &Program) -> Self {
        let host = std::env::var("HOSTNAME").unwrap_or_else(|_| program.id.clone());
        Self {
            leases: Api::namespaced(client.clone(), namespace),
            name: program.id.clone(),
            identity: format!("{host}_{:016x}", crate::util::random()),
            duration: program.settings.lease_duration,
            is_leader: program.context.metrics().gauge("leader", "1 while this replica holds the Lease", &[]),
            observed: None,
        }
    }

    /// Runs `term` each time that this replica is elected. `term` must return only after `stop`, and is dropped if
    /// another replica takes the Lease.
    pub async fn run<Term: Future<Output = ()>>(
        mut self,
        stop: &CancellationToken,
        term: impl Fn(Leadership) -> Term,
    ) {
        while let Some(until) = stop.run_until_cancelled(self.win()).await {
            tracing::info!(identity = self.identity, "elected leader");
            self.is_leader.set(1.0);
            let (renewals, leadership) = watch::channel(until);
            let is_deposed = tokio::select! {
                () = term(Leadership(leadership)) => false,
                () = self.hold(renewals) => true,
            };
            self.is_leader.set(0.0);
            if !is_deposed {
                timeout(self.duration / 3, self.resign()).await.ok();
                return;
            }
            tracing::warn!("another replica has taken the Lease");
        }
    }

    async fn win(&mut self) -> Instant {
        loop {
            if let (Holder::We, until) = self.try_claim(true).await {
                return until;
            }
            sleep(self.duration / 8).await;
        }
    }

    /// Keeps renewing the Lease. Returns when another replica has taken it.
    async fn hold(&mut self, renewals: watch::Sender<Instant>) {
        loop {
            sleep(self.duration / 8).await;
            match self.try_claim(false).await {
                (Holder::We, until) => drop(renewals.send_replace(until)),
                (Holder::Another, _) => return,
                (Holder::Unknown, _) => {}
            }
            self.is_leader.set(f64::from(u8::from(*renewals.borrow() > Instant::now())));
        }
    }

    /// Tries to take or renew the Lease. Also returns when the leadership would expire, which is a third of the
    /// Lease's duration before another replica may take over.
    async fn try_claim(&mut self, may_take: bool) -> (Holder, Instant) {
        let until = Instant::now() + self.duration * 2 / 3;
        let reason = match timeout(self.duration / 2, self.claim(may_take)).await {
            Ok(Ok(holder)) => return (holder, until),
            Ok(Err(error)) if status_code(&error) == Some(409) => return (Holder::Unknown, until),
            Ok(Err(error)) => describe_call(&error),
            Err(_) => "no answer".into(),
        };
        tracing::warn!(lease = self.name, reason, "cannot read or write the Lease");
        // After an outage the leader gets a full duration to renew.
        self.observed = None;
        (Holder::Unknown, until)
    }

    async fn claim(&mut self, may_take: bool) -> kube::Result<Holder> {
        let Some(mut lease) = self.leases.get_opt(&self.name).await? else {
            let metadata = ObjectMeta { name: Some(self.name.clone()), ..ObjectMeta::default() };
            let lease = Lease { metadata, spec: Some(self.renewed(LeaseSpec::default())) };
            return self.leases.create(&PostParams::default(), &lease).await.map(|_| Holder::We);
        };
        let spec = lease.spec.take().unwrap_or_default();
        let may_write = self.is_ours(&spec) || may_take && self.is_free(&spec, &lease.metadata);
        if !may_write {
            return Ok(Holder::Another);
        }
        lease.spec = Some(self.renewed(spec));
        self.leases.replace(&self.name, &PostParams::default(), &lease).await.map(|_| Holder::We)
    }

    fn is_ours(&self, spec: &LeaseSpec) -> bool {
        spec.holder_identity.as_ref() == Some(&self.identity)
    }

    fn is_free(&mut self, spec: &LeaseSpec, metadata: &ObjectMeta) -> bool {
        self.observed.take_if(|(version, _)| *version != metadata.resource_version);
        let (_, since) =
            self.observed.get_or_insert_with(|| (metadata.resource_version.clone(), Instant::now()));
        let stated =
            spec.lease_duration_seconds.map(|seconds| Duration::from_secs(seconds.unsigned_abs().into()));
        spec.holder_identity.as_ref().is_none_or(String::is_empty)
            || since.elapsed() >= stated.unwrap_or(self.duration)
    }

    fn renewed(&self, mut spec: LeaseSpec) -> LeaseSpec {
        let now = Some(MicroTime(jiff::Timestamp::now()));
        if !self.is_ours(&spec) {
            spec.holder_identity = Some(self.identity.clone());
            spec.acquire_time = now.clone();
            spec.lease_transitions = Some(spec.lease_transitions.map_or(0, |count| count.saturating_add(1)));
        }
        LeaseSpec { renew_time: now, lease_duration_seconds: self.duration.as_secs().try_into().ok(), ..spec }
    }

    /// Releases the Lease, so that another replica can take over at once.
    async fn resign(&self) -> kube::Result<()> {
        let mut lease = self.leases.get(&self.name).await?;
        if let Some(spec) = lease.spec.as_mut().filter(|spec| self.is_ours(spec)) {
            spec.holder_identity = None;
            self.leases.replace(&self.name, &PostParams::default(), &lease).await?;
        }
        Ok(())
    }
}
