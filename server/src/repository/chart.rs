//! Renders a Helm chart, and learns from renderings which value feeds which setting.

mod locate;
mod marks;
mod search;
mod slots;
mod suggest;
mod templates;
mod values_file;
mod workbench;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub(super) use self::locate::locate;
pub(super) use self::search::write;
use super::file::{real, shown};
use super::renderer::{self, RenderError};

pub(super) const CHART_FILE: &str = "Chart.yaml";
pub(super) const VALUES_FILE: &str = "values.yaml";
/// `helm template` uses this name too.
const DEFAULT_RELEASE: &str = "release-name";

#[derive(Clone, Debug)]
pub(crate) struct Chart {
    pub(super) folder: PathBuf,
    /// The user's values files. A later one overrides an earlier one.
    pub(super) values: Vec<PathBuf>,
    pub(super) release: Option<String>,
    pub(super) namespace: String,
    pub(super) time_limit: Duration,
}

impl Chart {
    pub(super) fn name(&self) -> String {
        let values = Vec::from_iter(self.values.iter().map(|file| shown(file)));
        let with = if values.is_empty() { String::new() } else { format!(" with {}", values.join(" and ")) };
        format!("{}{with}", shown(&self.folder))
    }

    pub(super) fn render(&self) -> Result<String, RenderError> {
        self.render_from(&self.folder, &self.values)
    }

    /// Renders a copy of the chart, or the chart with other values files.
    fn render_from(&self, folder: &Path, values: &[PathBuf]) -> Result<String, RenderError> {
        let mut arguments = Vec::from(["template", "--skip-tests", "--namespace", &self.namespace].map(OsString::from));
        for file in values {
            // Helm reads this flag as a line of CSV.
            let path = real(file).display().to_string();
            let field = if path.contains([',', '"']) { format!("\"{}\"", path.replace('"', "\"\"")) } else { path };
            arguments.extend(["--values".into(), field.into()]);
        }
        let release = self.release.as_deref().unwrap_or(DEFAULT_RELEASE);
        // Helm could take a relative path for a chart in a remote repository.
        arguments.extend(["--".into(), release.into(), real(folder).into()]);
        renderer::run("helm", &arguments, self.time_limit)
    }

    /// Says what to do about an error.
    pub(super) fn advice(&self, error: &RenderError) -> String {
        match error {
            RenderError::Missing(_) => "Install Helm, or leave the chart out in .probescope.yaml.".to_owned(),
            RenderError::Failed(_, said) if said.contains("missing in charts/") => {
                format!("Run `helm dependency build {}`.", shown(&self.folder))
            }
            RenderError::Failed(_, said)
                if ["execution error", "nil pointer", "schema"].iter().any(|sign| said.contains(sign)) =>
            {
                "If the chart needs values, pass --values FILE, or name the file in .probescope.yaml.".to_owned()
            }
            _ => String::new(),
        }
    }
}
