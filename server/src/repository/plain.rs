//! Writes settings into a manifest that no tool renders.

use anyhow::Result;
use health::Key;
use serde_json::Value;

use super::file::{TextFile, shown};
use super::goal::{Goal, Wanted};
use super::proof::{Proof, list_effects};
use super::rendering::Rendering;
use super::tree::{self, KeyPath};
use super::yaml::{Node, YamlText};
use super::{WriteError, patch};
use crate::manifest::{is_document_start, snapshot};

/// A file, cut into its documents. An edit then costs the time of one document, however many there are.
pub(super) struct Manifest {
    file: TextFile,
    /// Each document's text, with its first line in the file as it was read.
    documents: Vec<(u32, String)>,
}

impl Manifest {
    pub(super) fn new(file: TextFile) -> Manifest {
        let mut documents = vec![(1, String::new())];
        for (number, line) in (1..).zip(file.text.split_inclusive('\n')) {
            if is_document_start(line) {
                documents.push((number, String::new()));
            }
            documents.last_mut().into_iter().for_each(|(_, text)| text.push_str(line));
        }
        Manifest { file, documents }
    }

    /// Changes the workload that was read at `line`, and returns the goals that this meets.
    pub(super) fn write(&mut self, line: u32, key: &Key, wanted: &Wanted) -> Result<Vec<Goal>, WriteError> {
        let place = format!("{}:{line}", shown(&self.file.path));
        let index = self.documents.partition_point(|(first, _)| *first <= line).saturating_sub(1);
        let text = &mut self.documents[index].1;
        let before = Rendering::read(text.clone())?;
        let is_snapshot = |object: &Value| {
            object["apiVersion"]
                .as_str()
                .zip(object["kind"].as_str())
                .is_some_and(|(version, kind)| snapshot::is_snapshot(version, kind))
        };
        if before.objects.iter().any(is_snapshot) {
            return Err(WriteError::NoPlace(format!("{place}: A snapshot is a record, so it is not changed.")));
        }
        let rendered = before.workload(key).ok_or_else(|| WriteError::invalid(format!("{place} has changed")))?;
        let goals = Goal::all(&before.objects[rendered.object], &rendered.workload, wanted)?;
        let proof = Proof::new(&before, &rendered, goals);
        let mut refusal = "probescope cannot find the place of this setting.".to_owned();
        for (document, root) in
            places_of(&YamlText::parse(text)?, &proof.object()["kind"], &rendered.workload.source().name)
        {
            match edit(text, document, &root, &proof).and_then(Rendering::read) {
                Ok(after) if proof.holds(&after) => {
                    *text = after.text;
                    return Ok(proof.goals);
                }
                Ok(after) if proof.is_met(&after) => {
                    let effects = list_effects(&proof.side_effects(&after));
                    refusal =
                        format!("The setting is shared through a YAML anchor. A change would also change:{effects}");
                }
                Ok(_) => {}
                Err(error) => refusal = format!("The setting cannot be changed: {error:#}."),
            }
        }
        Err(WriteError::NoPlace(format!("{place}: {refusal}")))
    }

    pub(super) fn into_file(self) -> TextFile {
        self.file.with_text(self.documents.into_iter().map(|(_, text)| text).collect())
    }
}

/// Returns the places that may hold the object: a document, or an item of a list or of a Template.
pub(super) fn places_of(yaml: &YamlText, kind: &Value, name: &str) -> Vec<(usize, KeyPath)> {
    fn search(node: &Node, path: KeyPath, kind: &Value, found: &mut Vec<KeyPath>) {
        let may_be_it = node.child("kind").is_none_or(|own| own.value() == *kind);
        found.extend((may_be_it && node.child("metadata").is_some()).then(|| path.clone()));
        for (index, child) in node.children().iter().enumerate() {
            match child.name() {
                None => search(child, tree::child(&path, index), kind, found),
                Some(key @ ("items" | "objects")) => search(child, tree::child(&path, key), kind, found),
                Some(_) => {}
            }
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
pub(super) fn edit(text: &str, document: usize, root: &[String], proof: &Proof<'_>) -> Result<String> {
    let mut yaml = YamlText::parse(text)?;
    for (step, value) in patch::steps(proof) {
        let mut path = [root, &step].concat();
        let (node, rest) = yaml.documents[document].nearest(&path);
        let written = node.value();
        let is_replaced = rest.is_empty() || written.is_string();
        let has_parameter = tree::strings(&written).iter().any(|text| text.contains("${"));
        anyhow::ensure!(
            !(is_replaced && has_parameter && written != *tree::at(proof.object(), &step)),
            "it comes from a parameter of the Template"
        );
        // A `lifecycle` with no hook left goes too.
        let above = &path[..path.len() - 1];
        let is_last =
            yaml.value_at(document, above).is_some_and(|map| map.as_object().is_some_and(|map| map.len() == 1));
        if value.is_null() && is_last && above.last().is_some_and(|key| key == "lifecycle") {
            path.pop();
        }
        yaml.assign(document, &path, &value)?;
    }
    Ok(yaml.text)
}
