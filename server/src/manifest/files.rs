//! Reads files, folders and standard input.

use std::collections::HashSet;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::{Fault, Found, limits, read};

const EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];
const EMPTY: &str =
    "This is empty: it holds no YAML or JSON document. If a program wrote it, that program may have failed.";

pub(crate) fn name_of(path: &Path) -> String {
    if path == Path::new("-") { "<stdin>".to_owned() } else { path.to_string_lossy().into_owned() }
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
                Ok(input) => read(input, namespaces, &mut |found| take(&name, found)),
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

fn has_extension(path: &Path) -> bool {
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
