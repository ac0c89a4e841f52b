//! Chooses the values that a write may change: those of a file, or those inside a deployer.

use std::path::Path;

use anyhow::{Result, ensure};
use health::model::tree::{self, KeyPath, Step};
use serde_json::{Value, json};

use super::slots::list_above;
use super::{CHART_FILE, Chart, VALUES_FILE};
use crate::repository::deployer::{Deployer, Inline, InlineForm};
use crate::repository::file::{TextFile, shown};
use crate::repository::protect::Writer;
use crate::repository::source::Source;
use crate::repository::yaml::YamlText;
use crate::repository::{WriteError, patch};

/// An edit is a step in the values. `None` takes the key out, and `null` tells Helm to drop the key from the chart's
/// own values too.
pub(super) struct Layer<'a> {
    place: Place<'a>,
    chart: &'a Chart,
    deployer: Option<&'a Deployer>,
    /// The values that the layer has now.
    own: Value,
}

enum Place<'a> {
    File(TextFile),
    Inline(&'a Inline),
}

impl<'a> Layer<'a> {
    /// Returns the layers to try, the best first. That is the deployer's own values, or the last values file that may
    /// be changed. The chart's own file is taken only if there is no other.
    pub(super) fn all(source: &'a Source, chart: &'a Chart, writer: Writer) -> Result<Vec<Layer<'a>>, WriteError> {
        let own_file = (chart.values.is_empty() && source.deployer.is_none()).then(|| chart.folder.join(VALUES_FILE));
        let files = Vec::from_iter(
            chart.values.iter().chain(&own_file).rev().map(|path| Layer::of_file(source, chart, path, writer)),
        );
        let refusal = files.iter().find_map(|file| file.as_ref().err().cloned());
        let mut layers = Vec::from_iter(files.into_iter().flatten().next());
        if let Some(inline) = &source.inline {
            let own = Some(chart.inline.clone()).filter(Value::is_object).unwrap_or(json!({}));
            // An Application that keeps all its values in files gets no inline ones.
            let is_first = inline.form != InlineForm::Text || own != json!({});
            layers.insert(
                if is_first { 0 } else { layers.len() },
                Layer { place: Place::Inline(inline), chart, deployer: source.deployer.as_ref(), own },
            );
        }
        refusal.filter(|_| layers.is_empty()).map_or(Ok(layers), Err)
    }

    fn of_file(source: &'a Source, chart: &'a Chart, path: &Path, writer: Writer) -> Result<Layer<'a>, WriteError> {
        let is_parents = |folder: &Path| {
            (folder.ends_with("charts") || folder.ends_with("templates")) && folder.with_file_name(CHART_FILE).is_file()
        };
        let refuse =
            |reason: String| WriteError::NoPlace(format!("{reason} Name a plain file of your own with --values."));
        if path.ancestors().any(is_parents) || (chart.is_remote && path.starts_with(&chart.folder)) {
            return Err(refuse(format!(
                "{} is part of a dependency or a template, so it is not changed.",
                shown(path)
            )));
        }
        let file = if path.exists() { TextFile::read(path)? } else { TextFile::new(path.to_owned(), String::new()) };
        writer.may_change(&file).map_err(refuse)?;
        let own = file.yaml()?.value_at(0, &[]).unwrap_or_default();
        Ok(Layer { own, place: Place::File(file), chart, deployer: source.deployer.as_ref() })
    }

    pub(super) fn has(&self, slot: &[String]) -> bool {
        tree::get(&self.own, slot).is_some()
    }

    /// Returns the ways to give `slot` a value, the tidiest first.
    pub(super) fn edits(&self, slot: KeyPath, value: Value) -> Vec<Step> {
        let removal = (value.is_null() && self.has(&slot)).then(|| (slot.clone(), None));
        // A template's `default` replaces the number 0, but not the text "0".
        let quoted = (value == 0).then(|| (slot.clone(), Some("0".into())));
        removal.into_iter().chain([(slot, Some(value))]).chain(quoted).collect()
    }

    /// Returns the chart and the files as they are with the edits. `values` are all that the templates get now.
    pub(super) fn draft(&self, values: &Value, edits: &[Step]) -> Result<(Chart, Vec<TextFile>)> {
        let mut chart = self.chart.clone();
        let mut own = self.own.clone();
        let mut steps = Vec::new();
        for edit @ (slot, value) in edits {
            if let Some(index) = chart.parameter_of(slot) {
                chart.parameters[index].set(value.as_ref().unwrap_or_default());
                continue;
            }
            // Helm replaces a list whole, so one item cannot be overridden.
            let list = list_above(values, slot).filter(|list| tree::get(&own, list).is_none());
            for (path, value) in
                list.map(|list| copy_of_list(values, list)).transpose()?.into_iter().chain([edit.clone()])
            {
                tree::apply(&mut own, &path, value.as_ref());
                steps.push((path, value));
            }
        }
        let Place::File(file) = &self.place else {
            return Ok((Chart { inline: own, ..chart }, Vec::new()));
        };
        let mut yaml = file.yaml()?;
        for step @ (path, _) in &steps {
            ensure!(
                !yaml.value_at(0, path).is_some_and(|old| old.is_string() && patch::has_variable(&old)),
                "it is a variable"
            );
            yaml.apply(0, &[], step)?;
        }
        Ok((chart, vec![file.with_text(yaml.text)]))
    }

    /// Returns the files of the repository as they are with the edits.
    pub(super) fn files(&self, values: &Value, edits: &[Step], writer: Writer) -> Result<Vec<TextFile>, WriteError> {
        let (chart, files) = self.draft(values, edits)?;
        let parameters =
            chart.parameters.iter().zip(&self.chart.parameters).filter(|(new, old)| new.text() != old.text());
        let mut steps = Vec::from_iter(parameters.map(|(new, _)| (new.place.clone(), Some(new.text().into()))));
        let is_inline = chart.inline != self.chart.inline;
        let Some(deployer) = self.deployer.filter(|_| is_inline || !steps.is_empty()) else { return Ok(files) };
        let refuse = |reason: &str| {
            let needed = patch::describe(edits);
            WriteError::NoPlace(format!("{}: {reason} It needs these values:{needed}", deployer.place_of(&[])))
        };
        if let Some(parent) = deployer.parent_chart() {
            let title = deployer.title();
            return Err(refuse(&format!(
                "{title} is itself rendered by the chart {}, so it is not changed.",
                parent.name
            )));
        }
        if let Place::Inline(Inline { path, form }) = &self.place {
            let within = tree::steps(&[], &self.own, &chart.inline);
            match form {
                InlineForm::WithoutNulls if tree::without_nulls(&chart.inline) != chart.inline => {
                    let advice = "Make that a text with `values: |`, and run this again.";
                    return Err(refuse(&format!(
                        "The change needs a null, which Argo CD loses in valuesObject. {advice}"
                    )));
                }
                InlineForm::Text if !within.is_empty() => {
                    let mut yaml = YamlText::parse(tree::at(&deployer.object, path).as_str().unwrap_or_default())?;
                    within.iter().try_for_each(|step| yaml.apply(0, &[], step))?;
                    steps.push((path.clone(), Some(yaml.text.into())));
                }
                _ => steps.extend(within.into_iter().map(|(slot, value)| ([&path[..], &slot].concat(), value))),
            }
        }
        Ok([files, deployer.write(steps, writer)?].concat())
    }
}

fn copy_of_list(values: &Value, list: &[String]) -> Result<Step> {
    let items = tree::at(values, list);
    let text = items.to_string();
    let may_be_secret = health::redact::setting(items) != *items || text.contains("\"env\":") || text.contains("ENC[");
    ensure!(!may_be_secret, "a list with env values or credentials is not copied");
    Ok((list.to_vec(), Some(items.clone())))
}
