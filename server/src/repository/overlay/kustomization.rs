//! Reads a kustomization, and lists the local files and folders that it uses.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::repository::file::{documents, first_document, real};
use crate::repository::tree;

const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
/// The files under these keys can name more files.
const PLUGIN_KEYS: [&str; 3] = ["transformers", "generators", "validators"];
/// Only these keys can name a folder.
const FOLDER_KEYS: [&str; 6] = ["resources", "bases", "components", "transformers", "generators", "validators"];

pub(crate) struct Kustomization {
    /// The folder, with its links resolved.
    pub(crate) folder: PathBuf,
    pub(crate) file: PathBuf,
    /// The content, or `null` if it cannot be read. Kustomize then says what is wrong.
    pub(super) content: Value,
}

impl Kustomization {
    pub(crate) fn in_folder(folder: &Path) -> Option<Kustomization> {
        let name = FILE_NAMES.iter().find(|name| folder.join(name).is_file())?;
        let folder = real(folder);
        let file = folder.join(name);
        let content = first_document(&file);
        // Flux has a resource of this kind, which people save under the same name.
        let is_flux = content["apiVersion"].as_str().is_some_and(|version| version.contains("fluxcd.io"));
        (!is_flux).then_some(Kustomization { folder, file, content })
    }

    pub(crate) fn is_component(&self) -> bool {
        self.content["kind"] == "Component"
    }

    /// Returns the local paths in the list under `key`.
    pub(crate) fn paths(&self, key: &str) -> Vec<PathBuf> {
        self.existing(&self.content[key])
    }

    /// Returns every file that the kustomization names itself, and its own file.
    pub(crate) fn files(&self) -> Vec<PathBuf> {
        let plugins = PLUGIN_KEYS.iter().flat_map(|key| self.paths(key)).flat_map(|file| documents(&file));
        let named = plugins.chain([self.content.clone()]).flat_map(|content| self.existing(&content));
        named.filter(|path| path.is_file()).chain([self.file.clone()]).collect()
    }

    /// Returns the symbolic links on the way to what the kustomization names.
    #[cfg(unix)]
    pub(super) fn links(&self) -> Vec<PathBuf> {
        let paths = self.existing(&self.content);
        let links = paths.iter().flat_map(|path| path.ancestors()).filter(|step| step.is_symlink());
        links.filter_map(|link| Some(real(link.parent()?).join(link.file_name()?))).collect()
    }

    /// Returns this kustomization and all that it includes, at any depth.
    pub(crate) fn with_included(self) -> Vec<Kustomization> {
        let mut seen = BTreeSet::from([self.folder.clone()]);
        let mut all = vec![self];
        let mut next = 0;
        while let Some(current) = all.get(next) {
            let folders = Vec::from_iter(FOLDER_KEYS.iter().flat_map(|key| current.paths(key)));
            let included = folders.iter().filter_map(|folder| Kustomization::in_folder(folder));
            all.extend(included.filter(|included| seen.insert(included.folder.clone())));
            next += 1;
        }
        all
    }

    /// Returns the texts in `value` that are paths. A generator's file can have `KEY=` in front.
    fn existing(&self, value: &Value) -> Vec<PathBuf> {
        let texts = tree::strings(value).into_iter().filter(|text| !text.is_empty() && !text.contains('\n'));
        let paths = texts.map(|text| self.folder.join(text.split_once('=').map_or(&*text, |(_, path)| path)));
        paths.filter(|path| path.exists()).collect()
    }
}
