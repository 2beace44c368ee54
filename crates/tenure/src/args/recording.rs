//! The flags of `serve` for history and notifications.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ValueEnum};
use tenure_core::history::{MessageFormat, Route};
use tenure_server::{Limits, Recording};

use super::{Global, duration};

#[derive(Args, Debug)]
#[command(next_help_heading = "History")]
pub struct RecordingFlags {
    /// Record every change in this SQLite file
    #[arg(long, value_name = "FILE")]
    store: Option<PathBuf>,

    /// Drop entries that are older than this
    #[arg(long, value_name = "DURATION", default_value = "30d", value_parser = duration, requires = "store")]
    store_age: Duration,

    /// Drop the oldest entries while the file is larger than this
    #[arg(long, value_name = "SIZE", default_value = "1Gi", value_parser = size, requires = "store")]
    store_size: u64,

    /// Post each finding that opens or closes to this URL. `env:NAME` takes it from that variable
    #[arg(long, value_name = "URL", requires = "store")]
    notify: Option<String>,

    /// The format for --notify, if its URL is not Slack's own
    #[arg(long, value_name = "FORMAT", requires = "notify")]
    notify_format: Option<Format>,

    /// How long a finding must have been open, or closed, before it is posted
    #[arg(long, value_name = "DURATION", default_value = "10s", value_parser = duration, requires = "store")]
    notify_after: Duration,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Format {
    Webhook,
    Slack,
}

pub fn size(text: &str) -> Result<u64, &'static str> {
    let bytes = tenure_core::drift::Quantity::parse(text).map(|it| it.in_units() as u64);
    bytes.filter(|bytes| *bytes >= 2 << 20).ok_or("give a size of at least 2Mi, such as 500Mi or 2Gi")
}

impl RecordingFlags {
    pub fn recording(self, global: &Global) -> Option<Recording> {
        let file = self.store?;
        let format = self.notify_format.map(|format| match format {
            Format::Webhook => MessageFormat::Webhook,
            Format::Slack => MessageFormat::Slack,
        });
        let given = self.notify.map(|url| Route { name: "--notify".into(), url, format, ..Route::default() });
        let routes = global.settings.routes.iter().cloned().chain(given).collect();
        Some(Recording {
            file,
            limits: Limits { age: self.store_age, bytes: self.store_size },
            routes,
            patience: self.notify_after,
        })
    }
}
