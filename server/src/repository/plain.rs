//! Writes into a manifest that no tool renders.

use std::path::Path;

use anyhow::Result;
use health::Key;
use health::model::tree::{self, KeyPath, Step};
use serde_json::Value;

use super::WriteError;
use super::file::{TextFile, shown};
use super::goal::{Goal, Wanted};
use super::patch::has_variable;
use super::proof::{Amendment, Proof, list_effects};
use super::protect::Writer;
use super::rendering::Rendering;
use super::yaml::YamlText;
use crate::manifest::{YamlNode, is_document_start, snapshot};

/// A file, cut into its documents. An edit then costs the time of one document, however many there are.
#[derive(Clone)]
pub(super) struct Manifest {
    file: TextFile,
    /// Each document's text, with its first line in the file as it was read.
    documents: Vec<(u32, String)>,
}

impl Manifest {
    pub(super) fn open(path: &Path, writer: Writer) -> Result<Manifest, WriteError> {
        let file = TextFile::read(path)?;
        writer.may_change(&file).map_err(WriteError::NoPlace)?;
        Ok(Manifest::new(file))
    }

    fn new(file: TextFile) -> Manifest {
        let mut documents = vec![(1, String::new())];
        for (number, line) in (1..).zip(file.text.split_inclusive('\n')) {
            if is_document_start(line) {
                documents.push((number, String::new()));
            }
            documents.last_mut().into_iter().for_each(|(_, text)| text.push_str(line));
        }
        Manifest { file, documents }
    }

    fn index_of(&self, line: u32) -> usize {
        self.documents.partition_point(|(first, _)| *first <= line).saturating_sub(1)
    }

    fn rendering(&self, line: u32, namespace: &str) -> Rendering {
        Rendering::read(self.documents[self.index_of(line)].1.clone(), namespace, None)
    }

    fn place(&self, line: u32) -> String {
        format!("{}:{line}", shown(&self.file.path))
    }

    /// Changes the workload that was read at `line`, and returns the goals that this meets.
    pub(super) fn write(&mut self, line: u32, key: &Key, wanted: &Wanted) -> Result<Vec<Goal>, WriteError> {
        let place = self.place(line);
        let before = self.rendering(line, &key.namespace);
        let is_snapshot = |object: &Value| {
            object["apiVersion"]
                .as_str()
                .zip(object["kind"].as_str())
                .is_some_and(|(version, kind)| snapshot::is_snapshot(version, kind))
        };
        if before.objects.iter().any(is_snapshot) {
            return Err(WriteError::NoPlace(format!("{place}: A snapshot is a record, so it is not changed.")));
        }
        let rendered = before.workload(key).ok_or_else(|| WriteError::Failed(format!("{place} has changed")))?;
        let goals = Goal::all(&place, &before.objects[rendered.object], &rendered.workload, wanted)?;
        let amendment = Amendment::of_goals(&before, rendered.object, goals);
        self.amend(line, &before, &amendment).map(|()| amendment.goals)
    }

    /// Makes steps in `object`, which was read at `line`.
    pub(super) fn write_steps(&mut self, line: u32, object: &Value, steps: Vec<Step>) -> Result<(), WriteError> {
        let before = self.rendering(line, "");
        let changed = || WriteError::Failed(format!("{} has changed", self.place(line)));
        self.amend(line, &before, &Amendment::of_steps(before.position_of(object).ok_or_else(changed)?, steps))
    }

    fn amend(&mut self, line: u32, before: &Rendering, amendment: &Amendment) -> Result<(), WriteError> {
        let proof = Proof::new(before, [amendment]);
        let object = &before.objects[amendment.object];
        let name = object["metadata"]["name"].as_str().unwrap_or_default();
        let mut refusal = "probescope cannot find the place of this setting.".to_owned();
        for draft in self.drafts(line, name, object, &amendment.steps) {
            match draft.map(|text| Rendering::read(text, "", None)) {
                Ok(after) if proof.holds(&after) => {
                    self.replace(line, after.text);
                    return Ok(());
                }
                Ok(after) if proof.is_met(&after) => {
                    let effects = list_effects(&proof.describe(&proof.side_effects(&after)));
                    refusal =
                        format!("The setting is shared through a YAML anchor. A change would also change:{effects}");
                }
                Ok(_) => {}
                Err(error) => refusal = format!("The setting cannot be changed: {error:#}."),
            }
        }
        Err(WriteError::NoPlace(format!("{}: {refusal}", self.place(line))))
    }

    /// Returns the document at `line` with the steps made, for each place in it that may hold the object. The object
    /// has `name` in this file, and is rendered as `object`.
    pub(super) fn drafts(&self, line: u32, name: &str, object: &Value, steps: &[Step]) -> Vec<Result<String>> {
        match YamlText::parse(&self.documents[self.index_of(line)].1) {
            Ok(yaml) => {
                let places = places_of(&yaml, &object["kind"], name).into_iter();
                places.map(|(document, root)| edit(yaml.clone(), document, &root, object, steps)).collect()
            }
            Err(error) => vec![Err(error)],
        }
    }

    pub(super) fn replace(&mut self, line: u32, document: String) {
        let index = self.index_of(line);
        self.documents[index].1 = document;
    }

    pub(super) fn into_file(self) -> TextFile {
        self.file.with_text(self.documents.into_iter().map(|(_, text)| text).collect())
    }
}

/// Returns the line of the value at `path`, or of the nearest one above it, in the object at `line` of a file.
pub(super) fn line_in(file: &Path, line: u32, path: &[String]) -> Option<u32> {
    fn object_at(node: &YamlNode, line: u32) -> Option<&YamlNode> {
        let inner = node.get("items").unwrap_or(node).items().iter().find_map(|item| object_at(item, line));
        inner.or((node.line == line).then_some(node))
    }
    let yaml = (!path.is_empty()).then(|| TextFile::read(file).ok()?.yaml().ok())??;
    Some(yaml.line_of(yaml.documents.iter().find_map(|root| object_at(root, line))?, path))
}

/// Returns the places that may hold the object: a document, or an item of a list or of a Template.
fn places_of(yaml: &YamlText, kind: &Value, name: &str) -> Vec<(usize, KeyPath)> {
    fn search(node: &YamlNode, path: KeyPath, kind: &Value, found: &mut Vec<KeyPath>) {
        let may_be_it = node.child("kind").is_none_or(|own| own.value() == *kind);
        found.extend((may_be_it && node.child("metadata").is_some()).then(|| path.clone()));
        let lists = ["items", "objects"].map(str::to_owned).into_iter();
        for step in (0..node.items().len()).map(|index| index.to_string()).chain(lists) {
            node.child(&step).into_iter().for_each(|child| search(child, tree::child(&path, &step), kind, found));
        }
    }
    let in_document = |(index, root)| {
        let mut found = Vec::new();
        search(root, KeyPath::new(), kind, &mut found);
        found.into_iter().map(move |path| (index, path))
    };
    // A Template can make the name from a parameter.
    let may_have_name = |(document, root): &(usize, KeyPath)| {
        let own = yaml.value_at(*document, &tree::child(&tree::child(root, "metadata"), "name"));
        own.as_ref().and_then(Value::as_str).is_none_or(|own| own == name || own.contains("${"))
    };
    yaml.documents.iter().enumerate().flat_map(in_document).filter(may_have_name).collect()
}

/// Applies the steps to the object at `root`.
fn edit(mut yaml: YamlText, document: usize, root: &[String], object: &Value, steps: &[Step]) -> Result<String> {
    for (step, value) in steps {
        let mut path = [root, step].concat();
        let (node, rest) = yaml.documents[document].nearest(&path);
        let written = node.value();
        let is_replaced = rest.is_empty() || written.is_string();
        anyhow::ensure!(
            !(is_replaced && has_variable(&written) && written != *tree::at(object, step)),
            "it comes from a parameter of the Template"
        );
        // A `lifecycle` with no hook left goes too.
        let above = &path[..path.len() - 1];
        let is_last =
            yaml.value_at(document, above).is_some_and(|map| map.as_object().is_some_and(|map| map.len() == 1));
        if value.is_none() && is_last && above.last().is_some_and(|key| key == "lifecycle") {
            path.pop();
        }
        yaml.apply(document, &[], &(path, value.clone()))?;
    }
    Ok(yaml.text)
}
