//! Defines the flags that say how to render a chart.

use std::path::PathBuf;

use clap::Args;

use crate::repository::{Capabilities, Options};

#[derive(Debug, Args)]
pub(super) struct ChartFlags {
    /// A values file for a Helm chart; may be repeated. A write goes to the last one that is not encrypted
    #[arg(long, value_name = "FILE")]
    values: Vec<PathBuf>,

    /// The name of the Helm release
    #[arg(long, value_name = "NAME")]
    release: Option<String>,

    /// The version of Kubernetes that a chart is told, such as 1.31
    #[arg(long, value_name = "VERSION")]
    kube_version: Option<String>,

    /// An API that a chart is told the cluster has, such as monitoring.coreos.com/v1; may be repeated
    #[arg(long, value_name = "API", value_delimiter = ',')]
    api_versions: Vec<String>,
}

impl ChartFlags {
    pub(super) fn add_to(&self, options: Options) -> Options {
        let capabilities =
            Capabilities { kube_version: self.kube_version.clone(), api_versions: self.api_versions.clone() };
        Options { values: self.values.clone(), release: self.release.clone(), capabilities, ..options }
    }
}
