//! Defines the flags that say how to render a chart.

use std::path::PathBuf;

use clap::Args;

use crate::repository::Options;

#[derive(Debug, Args)]
pub(super) struct ChartFlags {
    /// A values file for a Helm chart; may be repeated. A write goes to the last one
    #[arg(long, value_name = "FILE")]
    values: Vec<PathBuf>,

    /// The name of the Helm release
    #[arg(long, value_name = "NAME")]
    release: Option<String>,
}

impl ChartFlags {
    pub(super) fn add_to(&self, options: Options) -> Options {
        Options { values: self.values.clone(), release: self.release.clone(), ..options }
    }
}
