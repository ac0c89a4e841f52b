//! Keeps drafts in temporary folders that only their user can read, because a values file can hold secrets.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use parking_lot::{Mutex, RwLock, RwLockReadGuard};
use tempfile::TempDir;

static FOLDERS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
/// Whoever makes a file holds this for reading. A signal takes it for writing, and never gives it back.
static MAKING_FILES: RwLock<()> = RwLock::new(());

pub(super) struct Scratch(Option<TempDir>, PathBuf);

impl Scratch {
    pub(super) fn new() -> io::Result<Scratch> {
        let _making = hold_off_signals();
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder.prefix("probescope-").tempdir()?;
        let path = folder.path().to_owned();
        FOLDERS.lock().push(path.clone());
        Ok(Scratch(Some(folder), path))
    }

    pub(super) fn path(&self) -> &Path {
        &self.1
    }

    /// Writes a file at a relative path, and returns its whole path.
    pub(super) fn put(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) -> io::Result<PathBuf> {
        self.make(name.as_ref(), |path| fs::write(path, content))
    }

    /// Makes the folders above `name`, and then lets `make` make the file itself.
    pub(super) fn make(&self, name: &Path, make: impl FnOnce(&Path) -> io::Result<()>) -> io::Result<PathBuf> {
        let _making = hold_off_signals();
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap_or(self.path()))?;
        make(&path).map(|()| path)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _removing = hold_off_signals();
        self.0.take();
        FOLDERS.lock().retain(|folder| folder != self.path());
    }
}

/// While the result lives, a signal does not end the program.
pub(super) fn hold_off_signals() -> RwLockReadGuard<'static, ()> {
    MAKING_FILES.read()
}

/// Waits for the files that are being saved, removes all drafts, and ends the program.
pub(crate) fn exit_without_drafts(code: i32) -> ! {
    let _for_good = MAKING_FILES.write();
    FOLDERS.lock().iter().for_each(|folder| _ = fs::remove_dir_all(folder));
    std::process::exit(code)
}
