//! `cargo xtask bench revert`

use std::path::Path;

use anyhow::{Result, ensure};
use tenure_lab::Session;

use super::fleet::{self, OBJECTS_PER_APP};
use super::measure::{measure, summarize};

const APPS: usize = 400;
const EDITED: usize = 40;
const RUNS: usize = 9;

pub fn run(admin: &Session, tenure: &Path) -> Result<()> {
    let api = admin.api();
    fleet::stage(&api, 0..APPS)?;
    (0..APPS).for_each(|app| admin.write(&format!("apps/{app}.yaml"), fleet::manifests(app)));
    // Each command, with what a right answer says of each edited object.
    let commands = [
        ("diff", "/verdict", "drifted"),
        ("keep", "/fields/0/outcome", "planned"),
        ("revert --dry-run", "/fields/0/outcome", "planned"),
        ("revert --yes", "/fields/0/outcome", "done"),
    ];
    let mut measured = commands.map(|_| Vec::new());
    for _ in 0..=RUNS {
        (0..APPS).step_by(APPS / EDITED).try_for_each(|app| fleet::edit(&api, app, 9))?;
        for ((command, pointer, value), all) in commands.iter().zip(&mut measured) {
            let run = measure(
                admin,
                tenure,
                &Vec::from_iter(command.split(' ').chain(["-f", "apps", "-o", "json"])),
            )?;
            let found = run
                .list("objects")?
                .iter()
                .filter(|it| it.pointer(pointer).is_some_and(|it| it == value))
                .count();
            ensure!(found == EDITED, "{command} gives {found} objects that are {value}");
            all.push(run);
        }
    }
    println!("{EDITED} edited among {} declared objects, medians of {RUNS}", APPS * OBJECTS_PER_APP);
    let summaries = measured.each_ref().map(|runs| summarize(runs.iter().skip(1)));
    for ((command, ..), (seconds, mib)) in commands.iter().zip(summaries) {
        println!("{command}: {seconds:.3} s, {mib:.0} MiB, {:.2} times diff", seconds / summaries[0].0);
    }
    Ok(())
}
