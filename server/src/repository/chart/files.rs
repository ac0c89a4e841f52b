//! Holds the files of a chart that Helm needs, with its subcharts unpacked.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use flate2::read::GzDecoder;
use health::model::tree;
use ignore::gitignore::Gitignore;
use serde_json::{Value, json};
use walkdir::WalkDir;

use super::{CHART_FILE, VALUES_FILE, coalesce};
use crate::repository::file::{TextFile, documents_in, real};
use crate::repository::scratch::Scratch;

/// Helm refuses a larger chart too.
const MAX_UNPACKED_BYTES: u64 = 100 << 20;
const SCHEMA_FILE: &str = "values.schema.json";

#[derive(Clone)]
pub(super) struct ChartFiles {
    pub(super) folder: PathBuf,
    /// The content of each file, by its path in the chart.
    pub(super) files: BTreeMap<PathBuf, Vec<u8>>,
    /// The folder of each subchart that was unpacked, with its archive. Both are relative to the chart.
    pub(super) archives: Vec<(PathBuf, PathBuf)>,
}

/// Returns whether Helm reads a file of a chart even if no template asks for it.
pub(super) fn is_part(path: &Path) -> bool {
    let parts = Vec::from_iter(path.iter().filter_map(|part| part.to_str()));
    match parts[..] {
        ["charts", archive] => archive.ends_with(".tgz"),
        ["charts", _, ..] => is_part(&PathBuf::from_iter(&parts[2..])),
        ["templates", _, ..] => true,
        [name] => [CHART_FILE, VALUES_FILE, SCHEMA_FILE, "requirements.yaml"].contains(&name),
        _ => false,
    }
}

impl ChartFiles {
    /// A chart's folder can hold private values and a `.env`. Such a file is read only if a template may ask for it.
    pub(super) fn read(folder: &Path) -> io::Result<ChartFiles> {
        let ignored = Gitignore::new(folder.join(".helmignore")).0;
        let is_kept = |entry: &walkdir::DirEntry| {
            entry.depth() == 0
                || (entry.file_name() != ".git"
                    && !ignored.matched(entry.path(), entry.file_type().is_dir()).is_ignore())
        };
        let entries = WalkDir::new(folder).follow_links(true).into_iter().filter_entry(is_kept).flatten();
        let paths = entries
            .filter(|entry| entry.file_type().is_file())
            .filter_map(|entry| Some(entry.path().strip_prefix(folder).ok()?.to_owned()));
        let (parts, others): (Vec<_>, Vec<_>) = paths.partition(|path| is_part(path));
        let mut chart = ChartFiles { folder: folder.to_owned(), files: BTreeMap::new(), archives: Vec::new() };
        let mut budget = MAX_UNPACKED_BYTES;
        for path in parts {
            chart.add(&path, fs::read(folder.join(&path))?, &mut budget)?;
        }
        let texts = Vec::from_iter(chart.files.keys().map(|path| chart.text(path)));
        let text = if texts.iter().any(|text| text.contains(".Files")) { texts.concat() } else { String::new() };
        for path in others.into_iter().filter(|path| may_be_asked_for(path, &text)) {
            chart.files.insert(path.clone(), fs::read(folder.join(&path))?);
        }
        Ok(chart)
    }

    /// Unpacks only plain files with plain paths. Any other could lead a later write out of the folder.
    fn add(&mut self, path: &Path, content: Vec<u8>, budget: &mut u64) -> io::Result<()> {
        let charts =
            path.parent().filter(|above| above.ends_with("charts") && path.extension().is_some_and(|it| it == "tgz"));
        let Some(charts) = charts else {
            self.files.insert(path.to_owned(), content);
            return Ok(());
        };
        for entry in tar::Archive::new(GzDecoder::new(&content[..]).take(*budget)).entries()? {
            let mut entry = entry?;
            let inside = entry.path()?.into_owned();
            if entry.header().entry_type().is_file()
                && inside.components().all(|part| matches!(part, Component::Normal(_)))
            {
                let subchart = charts.join(inside.iter().next().unwrap_or_default());
                if !self.archives.iter().any(|(known, _)| subchart.starts_with(known)) {
                    self.archives.push((subchart, path.to_owned()));
                }
                let mut content = Vec::new();
                *budget = budget.saturating_sub(entry.read_to_end(&mut content)? as u64);
                self.add(&charts.join(inside), content, budget)?;
            }
        }
        Ok(())
    }

    pub(super) fn with_draft(mut self, draft: &[TextFile]) -> ChartFiles {
        let own_values = real(&self.folder.join(VALUES_FILE));
        for file in draft {
            let path = real(&file.path);
            let inside = if path == own_values { Ok(Path::new(VALUES_FILE)) } else { path.strip_prefix(&self.folder) };
            self.files.extend(
                inside.ok().filter(|path| is_part(path)).map(|path| (path.to_owned(), file.text.clone().into())),
            );
        }
        self
    }

    /// Helm would download what such a schema refers to, from any address that the chart names.
    pub(super) fn remote_schemas(&self) -> Vec<PathBuf> {
        let schemas = self.files.iter().filter(|(path, _)| path.ends_with(SCHEMA_FILE));
        let remote = schemas.filter(|(_, text)| serde_json::from_slice(text).is_ok_and(|it| refers_elsewhere(&it)));
        remote.map(|(path, _)| path.clone()).collect()
    }

    pub(super) fn without(mut self, paths: &[PathBuf]) -> ChartFiles {
        self.files.retain(|path, _| !paths.contains(path));
        self
    }

    pub(super) fn copy(&self, drops_defaults: bool, skips_schema: bool) -> io::Result<Scratch> {
        let copy = Scratch::new()?;
        for (path, content) in &self.files {
            let is_dropped =
                (drops_defaults && path == Path::new(VALUES_FILE)) || (skips_schema && path.ends_with(SCHEMA_FILE));
            if !is_dropped {
                copy.put(path, content)?;
            }
        }
        Ok(copy)
    }

    /// Returns an empty text for a file that is absent.
    pub(super) fn text(&self, path: &Path) -> Cow<'_, str> {
        encoding_rs::UTF_8.decode(self.files.get(path).map_or(&[], Vec::as_slice)).0
    }

    fn document(&self, chart: &Path, name: &str) -> Value {
        documents_in(&self.text(&chart.join(name))).into_iter().next().unwrap_or_default()
    }

    /// Returns the folder of each subchart of `chart`, with the key of its values. An alias can give it several.
    pub(super) fn subcharts(&self, chart: &Path) -> Vec<(String, PathBuf)> {
        let inner = chart.join("charts");
        let folders = self.files.keys().filter(|path| path.ends_with(CHART_FILE)).filter_map(|path| path.parent());
        let listings = [CHART_FILE, "requirements.yaml"].map(|name| self.document(chart, name));
        let mut found = Vec::new();
        for folder in folders.filter(|folder| folder.parent() == Some(&inner)) {
            let name = self.document(folder, CHART_FILE)["name"].as_str().unwrap_or_default().to_owned();
            let listed = listings
                .iter()
                .filter_map(|it| it["dependencies"].as_array())
                .flatten()
                .filter(|it| it["name"] == *name);
            let keys = Vec::from_iter(listed.map(|it| it["alias"].as_str().unwrap_or(&name).to_owned()));
            found.extend(
                if keys.is_empty() { vec![name] } else { keys }.into_iter().map(|key| (key, folder.to_owned())),
            );
        }
        found
    }

    /// Returns the default values, with those of the subcharts.
    pub(super) fn defaults(&self, drops_own: bool) -> Value {
        self.defaults_of(Path::new(""), drops_own)
    }

    fn defaults_of(&self, chart: &Path, drops_own: bool) -> Value {
        let mut values = json!({});
        for (key, folder) in self.subcharts(chart) {
            let own = self.defaults_of(&folder, false);
            // The templates of a library run with the values of the chart that includes them.
            let is_library = self.document(&folder, CHART_FILE)["type"] == "library";
            coalesce(
                &mut values,
                &if is_library {
                    own
                } else {
                    json!({"global": own["global"].as_object().cloned().unwrap_or_default(), key: own})
                },
            );
        }
        coalesce(&mut values, &if drops_own { Value::Null } else { self.document(chart, VALUES_FILE) });
        values
    }
}

/// Returns whether a JSON schema refers to a document that it does not hold itself.
fn refers_elsewhere(schema: &Value) -> bool {
    let (mut ids, mut references) = (Vec::new(), Vec::new());
    tree::walk(schema, &[], &mut |path, value| {
        match (path.last().map(String::as_str), value.as_str()) {
            (Some("$id"), Some(id)) => ids.push(id.trim_end_matches('#').to_owned()),
            (Some("$ref"), Some(target)) => references.push(target.split('#').next().unwrap_or(target).to_owned()),
            _ => {}
        }
        true
    });
    references.iter().any(|document| !document.is_empty() && !ids.iter().any(|id| id.ends_with(document)))
}

/// `text` is that of the templates and the values, if a template reads files. They may name the file, its folder or a
/// pattern.
fn may_be_asked_for(path: &Path, text: &str) -> bool {
    let parts = Vec::from_iter(path.iter().map(|part| part.to_string_lossy()));
    let own = parts
        .chunks(2)
        .position(|pair| pair[0] != "charts" || pair.len() < 2)
        .map_or(&parts[..], |depth| &parts[2 * depth..]);
    let has_pattern = ["\"*", "\"%s"].iter().any(|start| text.contains(start));
    match own {
        [name] if name.starts_with('.') => text.contains(&format!("\"{name}\"")),
        [name] => has_pattern || text.contains(name.as_ref()),
        [folder, ..] => (has_pattern && !folder.starts_with('.')) || text.contains(&format!("{folder}/")),
        [] => false,
    }
}
