//! Reads a text file of the repository, and replaces it whole.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use serde_json::Value;
use similar::TextDiff;

use super::scratch::hold_off_signals;
use super::yaml::YamlText;

/// A larger file is not edited.
const MAX_BYTES: u64 = 64 << 20;

#[derive(Clone)]
pub(crate) struct TextFile {
    pub(crate) path: PathBuf,
    pub(super) text: String,
    /// The text on disk, or `None` for a new file.
    saved: Option<String>,
    /// The encoding that the file's byte-order mark names.
    mark: Option<&'static Encoding>,
}

impl TextFile {
    pub(super) fn read(path: &Path) -> Result<TextFile> {
        let read = || -> Result<TextFile> {
            ensure!(fs::metadata(path)?.len() <= MAX_BYTES, "it is larger than the limit of {} MiB", MAX_BYTES >> 20);
            let bytes = fs::read(path)?;
            let (text, encoding, is_malformed) = UTF_8.decode(&bytes);
            ensure!(!is_malformed, "it is not text in UTF-8, or in UTF-16 with a byte-order mark");
            let mark = Encoding::for_bom(&bytes).map(|_| encoding);
            Ok(TextFile { path: path.to_owned(), text: text.to_string(), saved: Some(text.into_owned()), mark })
        };
        read().with_context(|| format!("cannot read {}", shown(path)))
    }

    pub(super) fn new(path: PathBuf, text: String) -> TextFile {
        TextFile { path, text, saved: None, mark: None }
    }

    pub(super) fn with_text(&self, text: String) -> TextFile {
        TextFile { text, ..self.clone() }
    }

    pub(super) fn yaml(&self) -> Result<YamlText> {
        let yaml = YamlText::parse(&self.text).with_context(|| format!("cannot read {}", shown(&self.path)))?;
        Ok(yaml.in_json(self.path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"))))
    }

    pub(super) fn saved_text(&self) -> &str {
        self.saved.as_deref().unwrap_or_default()
    }

    /// Returns a unified diff. It has no lines of context, because those can hold env values.
    pub(super) fn diff(&self) -> String {
        let name = shown(&self.path);
        let old_name = if self.saved.is_some() { name.as_str() } else { "/dev/null" };
        let lines = TextDiff::from_lines(self.saved_text(), &self.text);
        lines.unified_diff().context_radius(0).header(old_name, &name).to_string()
    }

    fn bytes(&self) -> Vec<u8> {
        let text = format!("{}{}", if self.mark.is_some() { "\u{feff}" } else { "" }, self.text);
        match self.mark {
            Some(encoding) if encoding == UTF_16LE => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Some(encoding) if encoding == UTF_16BE => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            _ => text.into_bytes(),
        }
    }

    /// Writes the new content beside the file. A symbolic link is followed, so that it stays a link.
    fn stage(&self) -> Result<(tempfile::NamedTempFile, PathBuf)> {
        let path = real(&self.path);
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(if self.saved.is_some() {
            0o600
        } else {
            0o666
        }));
        let mut staged = builder.tempfile_in(path.parent().unwrap_or(Path::new(".")))?;
        match fs::metadata(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound && self.saved.is_none() => {}
            found => {
                let metadata = found?;
                ensure!(TextFile::read(&path)?.saved == self.saved, "it has changed since it was read");
                ensure!(!metadata.permissions().readonly(), "it is read-only");
                #[cfg(unix)]
                {
                    use std::os::unix::fs::{MetadataExt, fchown};
                    // Only root may do this, and only root would otherwise take the file from its owner.
                    _ = fchown(staged.as_file(), Some(metadata.uid()), Some(metadata.gid()));
                }
                staged.as_file().set_permissions(metadata.permissions())?;
            }
        }
        staged.write_all(&self.bytes())?;
        staged.as_file().sync_all()?;
        Ok((staged, path))
    }
}

/// Returns the documents of a YAML file. A file that cannot be read has none.
pub(super) fn documents(file: &Path) -> Vec<Value> {
    TextFile::read(file).map(|file| documents_in(&file.text)).unwrap_or_default()
}

pub(super) fn documents_in(text: &str) -> Vec<Value> {
    YamlText::parse(text).map(|yaml| yaml.documents.iter().map(|root| root.value()).collect()).unwrap_or_default()
}

/// Returns `null` if the file has no document that can be read.
pub(super) fn first_document(file: &Path) -> Value {
    documents(file).into_iter().next().unwrap_or_default()
}

/// Returns the file that a draft has in place of `real_path`.
pub(super) fn drafted<'a>(draft: &'a [TextFile], real_path: &Path) -> Option<&'a TextFile> {
    draft.iter().find(|file| real(&file.path) == real_path)
}

/// Saves the files in order. All are written to temporary files first, so that a failure changes none of them.
pub(crate) fn save(files: &[TextFile]) -> Result<()> {
    let _saving = hold_off_signals();
    let failed = |file: &TextFile| format!("cannot write {}", shown(&file.path));
    let staged: Vec<_> = files.iter().map(|file| file.stage().with_context(|| failed(file))).collect::<Result<_>>()?;
    for (file, (staged, path)) in files.iter().zip(staged) {
        staged.persist(path).with_context(|| failed(file))?;
    }
    Ok(())
}

/// Returns the path with its links resolved. A path that does not exist is only made absolute.
pub(super) fn real(path: &Path) -> PathBuf {
    path.canonicalize().or_else(|_| std::path::absolute(path)).unwrap_or_else(|_| path.to_owned())
}

/// Returns a path for messages. It is relative to the working folder, if it is inside that.
pub(crate) fn shown(path: &Path) -> String {
    let path = real(path);
    match path.strip_prefix(real(Path::new("."))) {
        Ok(inside) if inside.as_os_str().is_empty() => ".".to_owned(),
        Ok(inside) => inside.display().to_string(),
        Err(_) => path.display().to_string(),
    }
}
