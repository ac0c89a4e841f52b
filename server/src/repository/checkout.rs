//! Knows the Git repository around the paths: where it begins, where it came from, and its Flux and Argo CD objects.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use ignore::WalkBuilder;

use super::deployer;
use super::file::real;
use super::policy::PolicyFile;
use crate::manifest::{self, YamlNode};

/// A larger file is a dump or a list of CRDs.
const MAX_SCANNED_BYTES: u64 = 4 << 20;
/// A home folder can be a Git repository too.
const MAX_SCANNED_ENTRIES: usize = 200_000;

pub(super) struct Checkout {
    /// The folders that are searched for other environments: the whole repository, if its top is known.
    pub(super) folders: Vec<PathBuf>,
    /// The folders that may be the top, where there is no `.git`.
    likely_roots: Vec<PathBuf>,
    policy: PolicyFile,
    objects: OnceLock<Vec<(PathBuf, YamlNode)>>,
}

pub(super) fn git_root(real_path: &Path) -> Option<PathBuf> {
    real_path.ancestors().find(|folder| folder.join(".git").exists()).map(Path::to_owned)
}

impl Checkout {
    pub(super) fn around(paths: &[PathBuf], policy: &PolicyFile) -> Checkout {
        let paths = Vec::from_iter(paths.iter().filter(|path| path.exists()).map(|path| real(path)));
        let top = |path: &PathBuf| git_root(path).or(policy.folder.clone().filter(|top| path.starts_with(top)));
        let mut folders = Vec::from_iter(paths.iter().map(|path| top(path).unwrap_or(path.clone())));
        folders.sort();
        folders.dedup_by(|inner, outer| inner.starts_with(outer));
        let likely_roots = [real(Path::new("."))].into_iter().chain(folders.clone()).collect();
        Checkout { folders, likely_roots, policy: policy.clone(), objects: OnceLock::new() }
    }

    /// Resolves a path that a deployer in `file` gives from the top of its repository. Returns that top too. A path
    /// that is absent, or that leads out of the repository, gives `None`.
    pub(super) fn resolve(&self, file: &Path, path: &str) -> Option<(PathBuf, PathBuf)> {
        let file = real(file);
        let roots = git_root(&file).map_or(self.likely_roots.clone(), |root| vec![root]);
        roots.into_iter().filter(|root| file.starts_with(root)).find_map(|root| {
            let found = root.join(path.trim_start_matches('/')).canonicalize().ok()?;
            found.starts_with(&root).then_some((found, root))
        })
    }

    /// Returns the objects of Flux and Argo CD as their files have them, before any patch.
    pub(super) fn objects(&self) -> &[(PathBuf, YamlNode)] {
        self.objects.get_or_init(|| self.folders.iter().flat_map(|folder| self.scan(folder)).collect())
    }

    fn scan(&self, folder: &Path) -> Vec<(PathBuf, YamlNode)> {
        let mut walk = WalkBuilder::new(folder);
        walk.max_filesize(Some(MAX_SCANNED_BYTES)).sort_by_file_name(Ord::cmp);
        walk.filter_entry(|entry| entry.file_name() != "node_modules");
        let files = walk.build().take(MAX_SCANNED_ENTRIES).flatten().map(ignore::DirEntry::into_path);
        let mut found = Vec::new();
        for file in files.filter(|file| manifest::has_extension(file) && !self.policy.excludes(file)) {
            let Some(text) = text_with(&file, &deployer::GROUPS) else { continue };
            let objects = manifest::objects(text.as_bytes()).0.into_iter();
            found.extend(objects.filter(deployer::is_needed).map(|object| (file.clone(), object)));
        }
        found
    }
}

/// Returns the text of a file, if it has one of `words`.
pub(super) fn text_with(file: &Path, words: &[&str]) -> Option<String> {
    let bytes = file.is_file().then(|| fs::read(file).ok())??;
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    words.iter().any(|word| text.contains(word)).then(|| text.into_owned())
}

/// Returns whether `url` is the repository at `root`, or `None` if that has no remote on a network. Only the last
/// part of the address counts, because a fork or a mirror has another host and owner.
pub(super) fn is_remote_of(root: &Path, url: &str) -> Option<bool> {
    let name = |url: &str| {
        let path = url.trim().trim_end_matches('/').trim_end_matches(".git");
        path.rsplit(['/', ':']).next().unwrap_or_default().to_lowercase()
    };
    let config = fs::read_to_string(root.join(".git/config")).ok()?;
    let urls = config.lines().filter_map(|line| line.trim().strip_prefix("url")?.trim_start().strip_prefix('='));
    let remotes = urls.map(str::trim).filter(|url| url.contains(':') && !url.starts_with("file:"));
    remotes.map(|remote| name(remote) == name(url)).max()
}
