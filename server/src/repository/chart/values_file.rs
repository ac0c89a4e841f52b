//! Chooses the values file that a write may change, and renders the chart with a draft of it.

use std::fs;
use std::path::Path;

use anyhow::Result;
use serde_json::Value;
use tempfile::TempDir;

use super::workbench::{Workbench, copy_chart, readable};
use super::{CHART_FILE, Chart, VALUES_FILE};
use crate::repository::WriteError;
use crate::repository::file::{TextFile, real, shown};
use crate::repository::rendering::Rendering;
use crate::repository::tree::{self, KeyPath};

/// A key of the values file, and its new value. `None` takes the key out of the file, and `null` tells Helm to drop
/// the key from the chart's own values too.
pub(super) type Edit = (KeyPath, Option<Value>);

pub(super) struct ValuesFile<'a> {
    chart: &'a Chart,
    file: TextFile,
    own: Value,
    /// Drafts are saved here. It is a copy of the chart if the file is the chart's own.
    drafts: TempDir,
    is_charts_own: bool,
}

impl<'a> ValuesFile<'a> {
    /// Takes the user's last values file or, if there is none, the chart's own.
    pub(super) fn open(chart: &'a Chart) -> Result<ValuesFile<'a>, WriteError> {
        let charts_own = chart.folder.join(VALUES_FILE);
        let path = chart.values.last().unwrap_or(&charts_own);
        let is_parents = |folder: &Path| {
            (folder.ends_with("charts") || folder.ends_with("templates")) && folder.with_file_name(CHART_FILE).is_file()
        };
        if real(path).ancestors().any(is_parents) {
            let file = shown(path);
            return Err(WriteError::NoPlace(format!(
                "{file} is part of a dependency or a template, so it is not changed. Name your own file with --values."
            )));
        }
        let file = if path.exists() { TextFile::read(path)? } else { TextFile::new(path.clone(), String::new()) };
        let is_charts_own = real(path) == real(&charts_own);
        let drafts =
            if is_charts_own { copy_chart(&chart.folder)? } else { tempfile::tempdir().map_err(anyhow::Error::new)? };
        Ok(ValuesFile { chart, own: file.yaml()?.value_at(0, &[]).unwrap_or_default(), file, drafts, is_charts_own })
    }

    /// Returns the ways to give `slot` a value, the tidiest first.
    pub(super) fn edits(&self, slot: KeyPath, value: Value) -> Vec<Edit> {
        let removal = (value.is_null() && tree::get(&self.own, &slot).is_some()).then(|| (slot.clone(), None));
        // A template's `default` replaces the number 0, but not the text "0".
        let quoted = (value == 0).then(|| (slot.clone(), Some("0".into())));
        removal.into_iter().chain([(slot, Some(value))]).chain(quoted).collect()
    }

    pub(super) fn draft(&self, bench: &Workbench<'_>, edits: &[Edit]) -> Result<TextFile> {
        let mut yaml = self.file.yaml()?;
        for (slot, value) in edits {
            if let Some(list) = bench.list_above(slot).filter(|list| yaml.value_at(0, list).is_none()) {
                let items = tree::at(&bench.values, list);
                let may_be_secret = health::redact::setting(items) != *items || items.to_string().contains("\"env\":");
                anyhow::ensure!(!may_be_secret, "a list with env values or credentials is not copied");
                yaml.set(0, list, items)?;
            }
            match value {
                Some(value) => yaml.set(0, slot, value)?,
                None => yaml.remove(0, slot)?,
            }
        }
        Ok(self.file.with_text(yaml.text))
    }

    /// Renders the chart as it would be with `draft` saved.
    pub(super) fn render(&self, draft: &TextFile) -> Result<Option<Rendering>> {
        let copy = self.drafts.path().join(VALUES_FILE);
        fs::write(&copy, &draft.text)?;
        let is_drafted = |file: &Path| real(file) == real(&self.file.path);
        let values =
            Vec::from_iter(self.chart.values.iter().map(|file| if is_drafted(file) { &copy } else { file }).cloned());
        readable(
            self.chart.render_from(if self.is_charts_own { self.drafts.path() } else { &self.chart.folder }, &values),
        )
    }
}
