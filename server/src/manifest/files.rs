//! Reads files, folders and standard input.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::fs::{self, File};
use std::io;
use std::path::{Component, Path, PathBuf};

use encoding_rs::UTF_8;
use walkdir::{DirEntry, WalkDir};

use super::{Fault, Found, limits, read};

const EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];
const EMPTY: &str =
    "This is empty: it holds no YAML or JSON document. If a program wrote it, that program may have failed.";

pub(crate) fn name_of(path: &Path) -> String {
    if path == Path::new("-") { "<stdin>".to_owned() } else { path.to_string_lossy().into_owned() }
}

/// Returns how many parts at the start two paths have in common.
pub(crate) fn shared_depth(one: &Path, other: &Path) -> usize {
    let parts = |path| Path::components(path).filter(|part| *part != Component::CurDir);
    parts(one).zip(parts(other)).take_while(|(one, other)| one == other).count()
}

/// Reads the paths, and passes each result to `take` with its file name. A file that is reached twice is read once.
///
/// Empty input is a fault, because the program that should have written it has probably failed. One empty file among
/// others is not a fault, because a pre-commit hook passes every file that changed.
///
/// `is_left_out` gets each file and folder with its links resolved.
pub(crate) fn read_paths(
    paths: &[PathBuf],
    namespaces: &[String],
    is_left_out: &dyn Fn(&Path) -> bool,
    take: &mut dyn FnMut(&str, Found),
) {
    let mut seen = HashSet::new();
    let mut has_content = false;
    let empty = || Found::Fault(Fault { line: None, message: EMPTY.to_owned() });
    for path in paths {
        if path == Path::new("-") {
            let name = name_of(path);
            if !read(io::stdin().lock(), namespaces, &mut |found| take(&name, found)) {
                take(&name, empty());
            }
            has_content = true;
            continue;
        }
        let mut has_left_out = false;
        let mut is_wanted = |entry: &DirEntry| {
            let is_other = entry.path().canonicalize().is_ok_and(|path| is_left_out(&path));
            has_left_out |= is_other;
            !is_other
        };
        for entry in WalkDir::new(path)
            .follow_links(true)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(|entry| is_searched(entry) && is_wanted(entry))
        {
            let (file, opened) = match &entry {
                Ok(entry) if entry.file_type().is_dir() => continue,
                Ok(entry) if !seen.insert(entry.path().canonicalize().unwrap_or(entry.path().to_owned())) => continue,
                Ok(entry) => (entry.path(), open(entry.path())),
                Err(error) => match (error.path().unwrap_or(path), error.io_error()) {
                    (file, Some(cause)) if error.depth() == 0 || file.is_dir() || has_extension(file) => {
                        (file, Err(format!("Cannot be read: {cause}.")))
                    }
                    // This is a symlink loop, or a broken link to a file that would not have been read.
                    _ => continue,
                },
            };
            let name = name_of(file);
            has_content |= match opened {
                Ok(input) => {
                    let is_foreign = LazyCell::new(|| is_foreign(file));
                    read(input, namespaces, &mut |found| match found {
                        Found::Fault(Fault { line: Some(_), .. }) if *is_foreign => {}
                        _ => take(&name, found),
                    })
                }
                Err(message) => {
                    take(&name, Found::Fault(Fault { line: None, message }));
                    true
                }
            };
        }
        has_content |= has_left_out;
    }
    paths.iter().filter(|_| !has_content).for_each(|path| take(&name_of(path), empty()));
}

/// Returns whether to read an entry. A path that is named on the command line is always read.
pub(crate) fn is_searched(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    let is_manifest = entry.file_type().is_file() && has_extension(entry.path());
    entry.depth() == 0
        || (!name.starts_with('.') && name != "node_modules" && (entry.file_type().is_dir() || is_manifest))
}

/// Returns whether a text has any of the keys that no manifest, and no part of one, can do without.
fn may_be_manifest(text: &str) -> bool {
    let has = |key: &str| {
        let mut rests =
            text.match_indices(key).map(|(at, _)| text[at + key.len()..].trim_start_matches(['"', '\'', ' ']));
        rests.any(|rest| rest.starts_with(':'))
    };
    has("apiVersion") || (has("kind") && (has("metadata") || has("spec"))) || has("containers")
}

/// Returns whether a file is plainly meant for another program, so that its faults are no concern.
fn is_foreign(file: &Path) -> bool {
    let is_small =
        fs::metadata(file).is_ok_and(|metadata| metadata.is_file() && metadata.len() <= limits::OBJECT as u64);
    is_small && fs::read(file).is_ok_and(|bytes| !may_be_manifest(&UTF_8.decode(&bytes).0))
}

pub(crate) fn has_extension(path: &Path) -> bool {
    path.extension().is_some_and(|extension| EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)))
}

fn open(path: &Path) -> Result<File, String> {
    let file = File::open(path).map_err(|cause| format!("Cannot be read: {cause}."))?;
    if file.metadata().is_ok_and(|metadata| metadata.len() > limits::INPUT) {
        Err(limits::input_exceeded())
    } else {
        Ok(file)
    }
}
