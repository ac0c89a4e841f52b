//! Defines what a tool must render before it can be read: a chart with its values, or an overlay.

use std::path::Path;

use health::view::report::{Entry, Unread};

use super::WriteError;
use super::chart::{self, CHART_FILE, Chart};
use super::file::{TextFile, shown};
use super::overlay::{self, Kustomization, Overlay};
use super::proof::Proof;
use super::rendering::Rendering;
use crate::manifest::{self, Found};

#[derive(Clone, Debug)]
pub(crate) enum Source {
    Chart(Chart),
    Overlay(Overlay),
}

impl Source {
    pub(crate) fn name(&self) -> String {
        match self {
            Source::Chart(chart) => chart.name(),
            Source::Overlay(overlay) => shown(&overlay.folder),
        }
    }

    /// Returns the file that stands for the whole source.
    pub(crate) fn file(&self) -> String {
        match self {
            Source::Chart(chart) => shown(&chart.folder.join(CHART_FILE)),
            Source::Overlay(Overlay { folder, .. }) => {
                shown(Kustomization::in_folder(folder).as_ref().map_or(Path::new(folder), |found| &found.file))
            }
        }
    }

    /// Returns the namespace of an object that names none.
    pub(super) fn namespace(&self) -> &str {
        match self {
            Source::Chart(chart) => &chart.namespace,
            Source::Overlay(overlay) => &overlay.namespace,
        }
    }

    pub(super) fn render(&self) -> Result<String, Unread> {
        let rendered = match self {
            Source::Chart(chart) => chart.render().map_err(|error| format!("{error} {}", chart.advice(&error))),
            Source::Overlay(overlay) => {
                overlay.render().map_err(|error| format!("{error} {}", Overlay::advice(&error)))
            }
        };
        rendered.map_err(|why| self.unread(&format!("{} cannot be rendered. {}", self.name(), why.trim_end())))
    }

    pub(super) fn unread(&self, message: &str) -> Unread {
        Unread { file: Some(self.file()), line: None, message: message.to_owned() }
    }

    /// Reads the objects of this source's rendered `text` that are in `namespaces`.
    pub(crate) fn read(&self, text: &str, namespaces: &[String], take: &mut dyn FnMut(Found)) {
        manifest::read_into(text.as_bytes(), self.namespace(), namespaces, take);
    }

    /// Points each entry and each finding at its file and line. What cannot be traced points at the whole source.
    pub(super) fn locate(&self, text: String, entries: &mut [Entry]) {
        let Ok(rendering) = Rendering::read(text) else { return };
        match self {
            Source::Chart(chart) => _ = chart::locate(chart, &rendering, entries),
            Source::Overlay(overlay) => overlay::locate(overlay, &rendering, entries),
        }
    }

    pub(super) fn write(&self, proof: Proof<'_>) -> Result<Vec<TextFile>, WriteError> {
        match self {
            Source::Chart(chart) => chart::write(chart, proof),
            Source::Overlay(overlay) => overlay::write(overlay, proof),
        }
    }
}
