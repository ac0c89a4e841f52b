//! Reads a kustomization, and lists the local files and folders that it uses.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use health::model::tree;
use serde_json::Value;

use crate::repository::file::{documents, documents_in, first_document, real};

const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
/// The files under these keys can name more files.
const PLUGIN_KEYS: [&str; 3] = ["transformers", "generators", "validators"];
/// The lists of patches, in the order in which they are applied.
pub(super) const PATCH_KEYS: [&str; 3] = ["patchesStrategicMerge", "patches", "patchesJson6902"];
/// Only these keys can name a folder.
const FOLDER_KEYS: [&str; 6] = ["resources", "bases", "components", "transformers", "generators", "validators"];
/// These keys name a file, in a kustomization or in the settings of a built-in plugin.
const PATH_KEYS: [&str; 11] = [
    "path",
    "paths",
    "files",
    "envs",
    "env",
    "crds",
    "configurations",
    "patches",
    "patchesStrategicMerge",
    "valuesFile",
    "targetFilePath",
];

pub(crate) struct Kustomization {
    /// The folder, with its links resolved.
    pub(crate) folder: PathBuf,
    pub(crate) file: PathBuf,
    /// The content, or `null` if it cannot be read. Kustomize then says what is wrong.
    pub(super) content: Value,
    /// Whether the file exists. A deployer can make a kustomization of its own.
    pub(super) is_saved: bool,
}

impl Kustomization {
    pub(crate) fn in_folder(folder: &Path) -> Option<Kustomization> {
        let name = FILE_NAMES.iter().find(|name| folder.join(name).is_file())?;
        let folder = real(folder);
        let file = folder.join(name);
        let mut content = first_document(&file);
        // Kustomize reads its keys in any case.
        for key in Vec::from_iter(content.as_object().into_iter().flat_map(|map| map.keys().cloned())) {
            let known = FOLDER_KEYS.iter().find(|known| key.eq_ignore_ascii_case(known) && key != **known);
            if let Some((known, value)) = known.and_then(|known| Some((known, content.as_object_mut()?.remove(&key)?)))
            {
                content[known] = value;
            }
        }
        // Flux has a resource of this kind, which people save under the same name.
        let is_flux = content["apiVersion"].as_str().is_some_and(|version| version.contains("fluxcd.io"));
        (!is_flux).then_some(Kustomization { folder, file, content, is_saved: true })
    }

    pub(super) fn unsaved(folder: &Path, content: Value) -> Kustomization {
        Kustomization { folder: folder.to_owned(), file: folder.join(FILE_NAMES[0]), content, is_saved: false }
    }

    pub(crate) fn is_component(&self) -> bool {
        self.content["kind"] == "Component"
    }

    /// Returns the local paths in the list under `key`.
    pub(crate) fn paths(&self, key: &str) -> Vec<PathBuf> {
        self.existing(tree::strings(&self.content[key]))
    }

    /// Returns every file that the kustomization names itself, and its own file.
    pub(crate) fn files(&self) -> Vec<PathBuf> {
        self.named_paths()
            .into_iter()
            .filter(|path| path.is_file())
            .chain(self.is_saved.then(|| self.file.clone()))
            .collect()
    }

    /// Returns the files and the folders that the kustomization names itself.
    pub(super) fn named_paths(&self) -> Vec<PathBuf> {
        self.existing(self.names())
    }

    /// Returns whether Kustomize would download something that this kustomization names itself.
    pub(super) fn names_remote(&self) -> bool {
        self.names().iter().map(|name| name.to_lowercase()).any(|name| {
            let is_over_ssh = name.split_once('@').is_some_and(|(user, _)| !user.contains('/'));
            name.contains("://")
                || name.starts_with("git::")
                || name.starts_with("github.com")
                || (is_over_ssh && name.contains(':'))
        })
    }

    /// Returns the texts that stand where Kustomize takes a path or an address.
    fn names(&self) -> Vec<String> {
        let plugins = PLUGIN_KEYS.iter().flat_map(|key| tree::strings(&self.content[key]));
        let plugins = plugins.flat_map(|text| {
            if text.contains('\n') { documents_in(&text) } else { documents(&self.folder.join(text)) }
        });
        let mut names = Vec::new();
        for content in plugins.chain([self.content.clone()]) {
            tree::walk(&content, &[], &mut |path, value| {
                let key = tree::without_indices(path).last();
                let is_name = key.is_some_and(|key| {
                    PATH_KEYS.iter().chain(&FOLDER_KEYS).any(|known| key.eq_ignore_ascii_case(known))
                });
                names.extend(
                    value
                        .as_str()
                        .filter(|text| is_name && !text.is_empty() && !text.contains('\n'))
                        .map(str::to_owned),
                );
                // These hold the paths of fields, and the objects' own text.
                !key.is_some_and(|key| {
                    ["fieldSpecs", "fields", "pairs", "commonLabels", "commonAnnotations", "options"]
                        .contains(&key.as_str())
                })
            });
        }
        names
    }

    /// Returns the symbolic links on the way to what the kustomization names.
    #[cfg(unix)]
    pub(super) fn links(&self) -> Vec<PathBuf> {
        let paths = self.named_paths();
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

    /// A generator's file can have `KEY=` in front.
    fn existing(&self, names: Vec<String>) -> Vec<PathBuf> {
        let paths =
            names.iter().flat_map(|name| [Some(name.as_str()), name.split_once('=').map(|(_, path)| path)]).flatten();
        paths.filter(|path| !path.is_empty()).map(|path| self.folder.join(path)).filter(|path| path.exists()).collect()
    }
}
