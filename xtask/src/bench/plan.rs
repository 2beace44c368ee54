//! `cargo xtask bench plan`

use std::num::NonZeroUsize;
use std::path::Path;

use anyhow::{Result, ensure};
use tenure_lab::{Grant, Session};

use super::fleet::{self, OBJECTS_PER_APP};
use super::measure::{measure, summarize};

#[derive(clap::Args)]
pub struct Arguments {
    /// How many apps of five objects to stage
    #[arg(long, default_value = "400")]
    apps: usize,
    /// How many times to run each command, after one warm-up
    #[arg(long, default_value = "15")]
    runs: NonZeroUsize,
}

pub fn run(admin: &Session, tenure: &Path, &Arguments { apps, runs }: &Arguments) -> Result<()> {
    let user = admin.user_with(&[Grant::read(&["*"])]);
    fleet::stage(&admin.api(), 0..apps)?;
    for app in 0..apps {
        let manifests = fleet::manifests(app);
        let released = if app % 10 == 0 { manifests.replace("web:1", "web:2") } else { manifests.clone() };
        let configured = if app % 100 == 1 {
            released.replace("LOG_LEVEL: info", "LOG_LEVEL: debug")
        } else {
            released.clone()
        };
        admin.write(&format!("released/{app}.yaml"), released);
        admin.write(&format!("configured/{app}.yaml"), configured);
    }
    // Each command, with the list entries that a right answer has.
    let commands = [
        ("diff -f released", "verdict", "drifted", apps.div_ceil(10)),
        ("plan -f released", "action", "update", apps.div_ceil(10)),
        ("plan -f configured", "action", "update", apps.div_ceil(10) + apps.div_ceil(100)),
        ("compare context:lab context:lab -A", "kind", "Deployment", apps),
    ];
    let mut measured = commands.map(|_| Vec::new());
    for _ in 0..=runs.get() {
        for ((command, key, value, count), all) in commands.iter().zip(&mut measured) {
            let run = measure(&user, tenure, &Vec::from_iter(command.split(' ').chain(["-o", "json"])))?;
            let found = run.list("objects")?.iter().filter(|it| it[key] == *value).count();
            ensure!(found == *count, "{command} gives {found} with the {key} {value}");
            all.push(run);
        }
    }
    println!("{} declared objects, medians of {runs}", apps * OBJECTS_PER_APP);
    let summaries = measured.each_ref().map(|runs| summarize(runs.iter().skip(1)));
    for ((command, ..), (seconds, mib)) in commands.iter().zip(summaries) {
        println!("{command}: {seconds:.3} s, {mib:.0} MiB, {:.2} times diff", seconds / summaries[0].0);
    }
    Ok(())
}
