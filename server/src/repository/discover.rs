//! Finds the charts and the overlays under some paths, and the files that belong to them.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::chart::{CHART_FILE, VALUES_FILE};
use super::file::{first_document, real};
use super::overlay::Kustomization;
use super::policy::PolicyFile;
use crate::manifest;

const CHART_PARTS: [&str; 5] = ["templates", "charts", "crds", CHART_FILE, VALUES_FILE];

/// All paths have their links resolved.
#[derive(Default)]
pub(super) struct Discovery {
    /// The charts that can be installed. Subcharts are rendered with their parent.
    pub(super) charts: BTreeSet<PathBuf>,
    /// The kustomizations that no other one includes.
    pub(super) overlays: BTreeSet<PathBuf>,
    /// The files and folders that are read only through a chart or an overlay.
    pub(super) claimed: HashSet<PathBuf>,
    /// The folders of all kustomizations.
    pub(super) kustomized: BTreeSet<PathBuf>,
}

impl Discovery {
    pub(super) fn under(paths: &[PathBuf], policy: &PolicyFile) -> Discovery {
        let mut found = Discovery::default();
        for path in paths.iter().filter(|path| *path != Path::new("-")).map(|path| real(path)) {
            if let Some(owner) = owner(&path).filter(|_| !policy.excludes(&path)) {
                found.add(&owner);
                found.claimed.insert(path);
                continue;
            }
            let mut entries = WalkDir::new(path).follow_links(true).into_iter().filter_entry(manifest::is_searched);
            while let Some(entry) = entries.next() {
                let Some(folder) =
                    entry.ok().filter(|entry| entry.file_type().is_dir()).map(|entry| real(entry.path()))
                else {
                    continue;
                };
                if found.claimed.contains(&folder) || policy.excludes(&folder) {
                    entries.skip_current_dir();
                } else {
                    found.add(&folder);
                }
            }
        }
        found.choose_overlays();
        found
    }

    fn add(&mut self, folder: &Path) {
        if folder.join(CHART_FILE).is_file() {
            let is_library = first_document(&folder.join(CHART_FILE))["type"] == "library";
            self.charts.extend((!is_library).then(|| folder.to_owned()));
            self.claimed.extend(CHART_PARTS.map(|part| real(&folder.join(part))));
        }
        self.kustomized.extend(Kustomization::in_folder(folder).map(|kustomization| kustomization.folder));
    }

    fn choose_overlays(&mut self) {
        let tops = self.kustomized.iter().filter_map(|folder| Kustomization::in_folder(folder));
        let (components, tops): (Vec<_>, Vec<_>) = tops.partition(Kustomization::is_component);
        let families = Vec::from_iter(tops.into_iter().map(Kustomization::with_included));
        let included: HashSet<&PathBuf> =
            families.iter().flat_map(|family| &family[1..]).map(|inner| &inner.folder).collect();
        let (inner, outer): (Vec<_>, Vec<_>) = families.iter().partition(|family| included.contains(&family[0].folder));
        let mut reached = HashSet::new();
        // Kustomizations that include each other have no top. One of them is rendered, so that the error is seen.
        for family in outer.into_iter().chain(inner) {
            if !reached.contains(&family[0].folder) {
                self.overlays.insert(family[0].folder.clone());
                reached.extend(family.iter().map(|member| &member.folder));
                self.claimed.extend(family.iter().flat_map(Kustomization::files).map(|file| real(&file)));
            }
        }
        // A component cannot be built alone. If nothing uses it, its whole manifests are read as loose files.
        for component in components {
            let resources = component.paths("resources");
            self.claimed
                .extend(component.files().iter().filter(|file| !resources.contains(file)).map(|file| real(file)));
        }
    }
}

/// Returns the chart or the kustomization of which `path` is a part that means nothing alone.
fn owner(path: &Path) -> Option<PathBuf> {
    let is_whole = path.join(CHART_FILE).is_file();
    let mut above = path.ancestors().skip(1).filter(|_| !is_whole);
    let owner = above.find(|folder| {
        let is_in_chart =
            folder.join(CHART_FILE).is_file() && CHART_PARTS.iter().any(|part| path.starts_with(folder.join(part)));
        let is_patch = |kustomization: Kustomization| {
            let has = |files: Vec<PathBuf>| files.iter().any(|file| real(file) == path);
            has(kustomization.files()) && !has(kustomization.paths("resources"))
        };
        is_in_chart || (path.is_file() && Kustomization::in_folder(folder).is_some_and(is_patch))
    });
    owner.map(Path::to_owned)
}
