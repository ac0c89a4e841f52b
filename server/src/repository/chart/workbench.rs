//! Keeps a private copy of a chart, which renders one template with values that are only markers.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use anyhow::Result;
use health::model::tree;
use serde_json::{Value, json};

use super::Chart;
use super::files::ChartFiles;
use super::slots::{Slot, list_above};
use super::templates::Template;
use crate::repository::renderer::RenderError;
use crate::repository::rendering::Rendering;
use crate::repository::scratch::Scratch;

/// A template with one of these can give something to another template, so it is never left out.
const SHARING_SIGNS: [&str; 4] = ["define ", " set ", "merge", "Merge"];

pub(super) struct Workbench<'a> {
    pub(super) chart: &'a Chart,
    pub(super) files: &'a ChartFiles,
    pub(super) values: &'a Value,
    pub(super) template: Template,
    namespace: &'a str,
    copy: OnceCell<Scratch>,
    /// The renderings so far, by their values.
    rendered: RefCell<HashMap<String, Option<Rc<Rendering>>>>,
}

impl<'a> Workbench<'a> {
    pub(super) fn new(
        chart: &'a Chart,
        files: &'a ChartFiles,
        values: &'a Value,
        namespace: &'a str,
        template: &str,
    ) -> Self {
        let template = Template::read(files, template);
        Workbench { chart, files, values, template, namespace, copy: OnceCell::new(), rendered: RefCell::default() }
    }

    /// Counts the runs of Helm so far.
    pub(super) fn runs(&self) -> usize {
        self.rendered.borrow().len()
    }

    /// Renders the template with more values. It returns `None` if the chart does not take them.
    pub(super) fn render(&self, values: &[Slot]) -> Result<Option<Rc<Rendering>>> {
        let mut overrides = json!({});
        for (slot, value) in values {
            if let Some(list) = list_above(self.values, slot).filter(|list| !tree::at(&overrides, list).is_array()) {
                tree::set(&mut overrides, list, tree::at(self.values, list).clone());
            }
            tree::set(&mut overrides, slot, value.clone());
        }
        if let Some(known) = self.rendered.borrow().get(&overrides.to_string()) {
            return Ok(known.clone());
        }
        // A parameter would override its marker.
        let mut chart = self.chart.clone();
        chart.parameters.retain(|parameter| tree::get(&overrides, &parameter.slot()).is_none());
        let text = chart.helm(self.copy()?.path(), self.namespace, &[], &overrides);
        let rendering = readable(text.map(|text| Rendering::read(text, self.namespace, None)))?;
        self.rendered.borrow_mut().insert(overrides.to_string(), rendering.clone());
        Ok(rendering)
    }

    /// The copy has no schema, which would refuse markers. Its other templates are empty, because they can be slow,
    /// or fail on a marker.
    fn copy(&self) -> Result<&Scratch> {
        if let Some(copy) = self.copy.get() {
            return Ok(copy);
        }
        let mut files = self.files.clone();
        let own = self.template.own_text();
        for (path, content) in files.files.iter_mut().filter(|(path, _)| path.iter().any(|part| part == "templates")) {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let text = self.files.text(path);
            let is_read = own.lines().any(|line| line.contains(&*name) && !line.contains("sha256sum"));
            if text != own && !is_read && !SHARING_SIGNS.iter().any(|sign| text.contains(sign)) {
                content.clear();
            }
        }
        let copy = files.copy(self.chart.drops_defaults, true)?;
        Ok(self.copy.get_or_init(|| copy))
    }
}

/// A chart that fails with some values is no error, but a Helm that hangs or is gone is one.
pub(super) fn readable(rendered: Result<Rendering, RenderError>) -> Result<Option<Rc<Rendering>>> {
    match rendered {
        Ok(rendering) => Ok(Some(Rc::new(rendering))),
        Err(RenderError::Failed(..) | RenderError::TooLarge(_)) => Ok(None),
        Err(error) => Err(error.into()),
    }
}
