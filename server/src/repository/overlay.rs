//! Renders a Kustomize overlay, and follows its files to where a setting comes from.

mod kustomization;
mod layers;
mod locate;
mod write;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub(super) use self::kustomization::Kustomization;
pub(super) use self::layers::Layers;
pub(super) use self::locate::locate;
pub(super) use self::write::write;
use super::file::real;
use super::renderer::{self, RenderError};

#[derive(Clone, Debug)]
pub(crate) struct Overlay {
    pub(super) folder: PathBuf,
    pub(super) namespace: String,
    pub(super) time_limit: Duration,
}

impl Overlay {
    pub(super) fn render(&self) -> Result<String, RenderError> {
        self.render_from(&self.folder)
    }

    /// No flag is passed, so plugins and the Helm generator stay off.
    fn render_from(&self, folder: &Path) -> Result<String, RenderError> {
        let run = |program, command: &str| {
            renderer::run(program, &[OsString::from(command), real(folder).into()], self.time_limit)
        };
        match run("kustomize", "build") {
            Err(RenderError::Missing(_)) => run("kubectl", "kustomize").map_err(|error| match error {
                RenderError::Missing(_) => RenderError::Missing("kustomize"),
                other => other,
            }),
            rendered => rendered,
        }
    }

    /// Says what to do about an error.
    pub(super) fn advice(error: &RenderError) -> &'static str {
        match error {
            RenderError::Missing(_) => "Install kustomize or kubectl, or leave the folder out in .probescope.yaml.",
            RenderError::Failed(_, said) if said.contains("--enable-") || said.contains("plugins disabled") => {
                "probescope turns on no plugin. Build it yourself, and pipe that to `probescope check -`."
            }
            _ => "",
        }
    }
}
