//! `cargo xtask bench`

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};
use tenure_lab::{Grant, Network, Session};

use super::fleet::{self, OBJECTS_PER_APP};
use super::measure::{Measured, measure, summarize};

const EDITED_EVERY: usize = 100;
const ROUND_TRIP: Duration = Duration::from_millis(50);
const LISTS: [&str; 5] = [
    "apis/apps/v1/deployments",
    "api/v1/services",
    "api/v1/configmaps",
    "api/v1/serviceaccounts",
    "apis/networking.k8s.io/v1/networkpolicies",
];

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// The sizes to measure, in apps of five objects, from the smallest
    #[arg(long, value_delimiter = ',', default_value = "40,400,4000")]
    apps: Vec<usize>,
    /// How many times to run the floor and Tenure, after one warm-up
    #[arg(long, default_value = "15")]
    runs: NonZeroUsize,
    /// Leave out `kubectl diff`, which takes minutes on the largest size
    #[arg(long)]
    no_kubectl_diff: bool,
}

#[derive(Clone, Copy)]
enum Contender {
    Floor,
    Diff,
    Tree,
    Kubectl,
}

struct Race<'r> {
    user: Session<'r>,
    server: String,
    tenure: &'r Path,
    apps: usize,
}

pub fn run(admin: &Session, tenure: &Path, arguments: &Arguments) -> Result<()> {
    ensure!(
        arguments.apps.is_sorted() && arguments.apps.first() > Some(&1),
        "give sizes from the smallest, of 2 or more"
    );
    let mut staged = 0;
    for &apps in &arguments.apps {
        fleet::stage(&admin.api(), staged..apps)?;
        for app in staged..apps {
            admin.write(&format!("fleet/{}/app-{app}.yaml", fleet::namespace(app)), fleet::manifests(app));
        }
        (staged..apps)
            .filter(|app| app % EDITED_EVERY == 0)
            .try_for_each(|app| fleet::edit(&admin.api(), app, 7))?;
        staged = apps;

        println!("\n{} declared objects", apps * OBJECTS_PER_APP);
        let mut race = Race {
            user: admin.user_with(&[Grant::read(&["*"])]),
            server: admin.server().0.into(),
            tenure,
            apps,
        };
        let floor = race.quick_ones(arguments.runs)?;
        if !arguments.no_kubectl_diff {
            let writer =
                Race { user: admin.user_with(&[Grant::new(&["*"], &["*"])]), server: String::new(), ..race };
            let run = writer.once(Contender::Kubectl)?;
            print(Contender::Kubectl, &[run], floor, writer.user.requests().len());
        }
        println!("  and {} ms away", ROUND_TRIP.as_millis());
        race.server = race.user.connect_through(Network { round_trip: ROUND_TRIP, ..Network::default() });
        race.quick_ones(arguments.runs)?;
    }
    Ok(())
}

impl Race<'_> {
    /// They take turns, so that noise strikes all alike. Gives the floor's median.
    fn quick_ones(&self, runs: NonZeroUsize) -> Result<f64> {
        let mut results = [Contender::Floor, Contender::Diff, Contender::Tree].map(|it| (it, Vec::new(), 0));
        for (contender, _, requests) in &mut results {
            self.once(*contender)?;
            let before = self.user.requests().len();
            self.once(*contender)?;
            *requests = self.user.requests().len() - before;
        }
        for _ in 0..runs.get() {
            for (contender, measured, _) in &mut results {
                measured.push(self.once(*contender)?);
            }
        }
        let (floor, _) = summarize(&results[0].1);
        results
            .iter()
            .for_each(|(contender, measured, requests)| print(*contender, measured, floor, *requests));
        Ok(floor)
    }

    /// A run counts only if its answer is right.
    fn once(&self, contender: Contender) -> Result<Measured> {
        let run =
            |program: &Path, words: &str| measure(&self.user, program, &Vec::from_iter(words.split(' ')));
        let edited =
            BTreeSet::from_iter((0..self.apps).step_by(EDITED_EVERY).map(|app| format!("app-{app}")));
        let (run, is_right) = match contender {
            Contender::Floor => {
                let (token, certificate) = (self.user.token(), self.user.server().1);
                let lists = LISTS.map(|list| format!("-o /dev/null {}/{list}", self.server)).join(" ");
                let trust = format!("--cacert {} --oauth2-bearer {token}", certificate.display());
                let run = run(Path::new("curl"), &format!("-sfZ {trust} {lists}"))?;
                let is_right = run.output.status.success();
                (run, is_right)
            }
            Contender::Diff => {
                let run = run(self.tenure, "diff -Rf fleet -o json")?;
                let objects = run.list("objects")?;
                let odd = objects.iter().filter(|object| object["verdict"] != "in-sync");
                let odd = Vec::from_iter(
                    odd.map(|it| (it["verdict"] == "drifted").then(|| it["name"].as_str()).flatten()),
                );
                let is_right = objects.len() == self.apps * OBJECTS_PER_APP
                    && odd.len() == edited.len()
                    && odd.iter().all(|name| name.is_some_and(|name| edited.contains(name)));
                (run, is_right)
            }
            Contender::Tree => {
                let run = run(self.tenure, "tree -n team-0 deploy/app-1 -o json")?;
                let is_right = run.list("nodes")?.len() == 4;
                (run, is_right)
            }
            Contender::Kubectl => {
                let run = run(
                    Path::new("kubectl"),
                    "diff --server-side --force-conflicts --concurrency=8 -Rf fleet",
                )?;
                let is_right = String::from_utf8_lossy(&run.output.stdout).matches("-  replicas: 7").count()
                    == edited.len();
                (run, is_right)
            }
        };
        ensure!(
            is_right,
            "{} gave a wrong answer: {}",
            contender.name(),
            String::from_utf8_lossy(&run.output.stderr)
        );
        Ok(run)
    }
}

impl Contender {
    fn name(self) -> &'static str {
        match self {
            Self::Floor => "the floor",
            Self::Diff => "tenure diff",
            Self::Tree => "tenure tree",
            Self::Kubectl => "kubectl diff",
        }
    }
}

fn print(contender: Contender, runs: &[Measured], floor: f64, requests: usize) {
    let (seconds, peak) = summarize(runs);
    let (name, ratio) = (contender.name(), seconds / floor);
    println!("  {name:12} {seconds:8.3} s {ratio:6.2} times the floor {peak:4.0} MiB {requests:6} requests");
}
