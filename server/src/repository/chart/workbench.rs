//! Keeps a temporary copy of a chart, which can be rendered with values that are only markers.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use flate2::read::GzDecoder;
use serde_json::{Value, json};
use tempfile::TempDir;
use walkdir::{DirEntry, WalkDir};

use super::Chart;
use crate::repository::file::{copy, shown};
use crate::repository::renderer::RenderError;
use crate::repository::rendering::Rendering;
use crate::repository::tree::{self, KeyPath};

/// Helm refuses a larger chart too.
const MAX_UNPACKED_BYTES: u64 = 100 << 20;
const MAX_SUBCHART_DEPTH: usize = 8;
const VALUES_LEAD: &str = "probescopeValues: ";

pub(super) struct Workbench<'a> {
    pub(super) chart: &'a Chart,
    folder: TempDir,
    /// The values that the templates get, with those of the subcharts and of the user's files.
    pub(super) values: Value,
    /// The folder of each subchart that was unpacked, with its archive. Both are relative to the chart.
    pub(super) archives: Vec<(PathBuf, PathBuf)>,
}

impl<'a> Workbench<'a> {
    pub(super) fn new(chart: &'a Chart) -> Result<Workbench<'a>> {
        let mut bench =
            Workbench { chart, folder: copy_chart(&chart.folder)?, values: Value::Null, archives: Vec::new() };
        bench.open(Path::new(""), 0)?;
        bench.values =
            bench.read_values().with_context(|| format!("cannot read the values of {}", shown(&chart.folder)))?;
        Ok(bench)
    }

    pub(super) fn root(&self) -> &Path {
        self.folder.path()
    }

    /// Renders the chart with more values. It returns `None` if the chart does not take them.
    pub(super) fn render(&self, values: &[(KeyPath, Value)]) -> Result<Option<Rendering>> {
        let mut overrides = json!({});
        for (slot, value) in values {
            if let Some(list) = self.list_above(slot).filter(|list| !tree::at(&overrides, list).is_array()) {
                tree::set(&mut overrides, list, tree::at(&self.values, list).clone());
            }
            tree::set(&mut overrides, slot, value.clone());
        }
        let file = tempfile::NamedTempFile::new()?;
        fs::write(&file, overrides.to_string())?;
        readable(self.chart.render_from(self.root(), &[&self.chart.values[..], &[file.path().to_owned()]].concat()))
    }

    /// Returns the outermost list that `slot` is in. Helm replaces a list whole, so one item cannot be overridden.
    pub(super) fn list_above<'b>(&self, slot: &'b [String]) -> Option<&'b [String]> {
        (1..slot.len()).map(|depth| &slot[..depth]).find(|above| tree::at(&self.values, above).is_array())
    }

    /// Unpacks the subcharts so that their templates can be read, and removes the schemas, which would refuse markers.
    fn open(&mut self, chart: &Path, depth: usize) -> Result<()> {
        let root = self.root().to_owned();
        _ = fs::remove_file(root.join(chart).join("values.schema.json"));
        let inner = chart.join("charts");
        let entries = || -> Vec<PathBuf> {
            fs::read_dir(root.join(&inner))
                .into_iter()
                .flatten()
                .flatten()
                .map(|entry| inner.join(entry.file_name()))
                .collect()
        };
        for archive in entries().into_iter().filter(|path| path.extension().is_some_and(|extension| extension == "tgz"))
        {
            let known = entries();
            let packed = GzDecoder::new(File::open(root.join(&archive))?).take(MAX_UNPACKED_BYTES);
            unpack(packed, &root.join(&inner)).with_context(|| format!("cannot unpack {}", archive.display()))?;
            fs::remove_file(root.join(&archive))?;
            let unpacked = entries().into_iter().filter(|folder| !known.contains(folder));
            self.archives.extend(unpacked.map(|folder| (folder, archive.clone())));
        }
        let subcharts = entries().into_iter().filter(|folder| depth < MAX_SUBCHART_DEPTH && root.join(folder).is_dir());
        subcharts.into_iter().try_for_each(|folder| self.open(&folder, depth + 1))
    }

    /// Asks Helm for the merged values, because only Helm knows all its rules for aliases, imports and globals.
    fn read_values(&self) -> Result<Value> {
        let template = self.root().join("templates/zzz-probescope.yaml");
        fs::create_dir_all(self.root().join("templates"))?;
        fs::write(&template, format!("{VALUES_LEAD}{{{{ toJson .Values | b64enc }}}}\n"))?;
        let text = self.chart.render_from(self.root(), &self.chart.values)?;
        fs::remove_file(template)?;
        let encoded = text.lines().find_map(|line| line.strip_prefix(VALUES_LEAD)).context("Helm printed none")?;
        Ok(serde_json::from_slice(&BASE64_STANDARD.decode(encoded.trim())?)?)
    }
}

/// A chart that fails with some values is no error, but a Helm that hangs or is gone is one.
pub(super) fn readable(rendered: Result<String, RenderError>) -> Result<Option<Rendering>> {
    match rendered {
        Ok(text) => Ok(Rendering::read(text).ok()),
        Err(RenderError::Failed(..) | RenderError::TooLarge(_)) => Ok(None),
        Err(error) => Err(error.into()),
    }
}

pub(super) fn copy_chart(chart: &Path) -> Result<TempDir> {
    let folder = tempfile::tempdir()?;
    // A chart at the top of a repository ignores most of it. An exception could bring any of that back.
    let ignored =
        fs::read_to_string(chart.join(".helmignore")).ok().filter(|text| !text.contains('!')).unwrap_or_default();
    let names = Vec::from_iter(ignored.lines().filter_map(|line| line.trim().strip_suffix('/')).chain([".git"]));
    let is_ignored = |entry: &DirEntry| {
        entry.depth() == 1 && entry.file_type().is_dir() && names.iter().any(|name| entry.file_name() == *name)
    };
    let entries = WalkDir::new(chart).follow_links(true).into_iter().filter_entry(|entry| !is_ignored(entry));
    for file in entries.flatten().filter(|entry| entry.file_type().is_file()) {
        copy(file.path(), &folder.path().join(file.path().strip_prefix(chart)?))?;
    }
    Ok(folder)
}

/// Unpacks only plain files. A link could lead a later write out of the folder.
fn unpack(packed: impl Read, folder: &Path) -> std::io::Result<()> {
    for entry in tar::Archive::new(packed).entries()? {
        let mut entry = entry?;
        if entry.header().entry_type().is_file() {
            entry.unpack_in(folder)?;
        }
    }
    Ok(())
}
