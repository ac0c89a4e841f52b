//! Builds the wasm for the browser and collects every static file, so that one binary holds them all.

use std::collections::hash_map::DefaultHasher;
use std::fmt::Write as _;
use std::hash::Hasher;
use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use flate2::Compression;
use flate2::write::GzEncoder;
use wasm_bindgen_cli_support::Bindgen;

const WASM_TARGET: &str = "wasm32-unknown-unknown";
/// This variable skips the wasm build. It is meant for checks, which never run the binary.
const SKIP_WASM: &str = "PROBESCOPE_SKIP_WASM";

fn main() -> Result<()> {
    let root = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?).join("..");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    for input in ["app", "health/src", "style", "public", "Cargo.lock"] {
        println!("cargo::rerun-if-changed={}", root.join(input).display());
    }
    println!("cargo::rerun-if-env-changed={SKIP_WASM}");

    let mut assets = files_in(&root.join("public"))?;
    assets.push(join_styles(&root, &out)?);
    if env::var_os(SKIP_WASM).is_none() {
        let target_libraries = wasm_target_libraries()?;
        if target_libraries.is_dir() {
            assets.extend(build_wasm(&root, &out)?);
        } else {
            // A missing path counts as changed, so the next build notices a newly added target.
            println!("cargo::rerun-if-changed={}", target_libraries.display());
            println!(
                "cargo::warning=The {WASM_TARGET} target is missing, so this build has no live updates. \
                 Run `rustup target add {WASM_TARGET}`, or build with `./dev build`."
            );
        }
    }
    write_asset_table(&assets, &out)
}

fn is_release() -> Result<bool> {
    Ok(env::var("PROFILE")? == "release")
}

fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    files.sort();
    Ok(files)
}

/// Joins the style sheets into one file, in the order of their names.
fn join_styles(root: &Path, out: &Path) -> Result<PathBuf> {
    let sheets = files_in(&root.join("style"))?;
    let joined = sheets.iter().map(fs::read_to_string).collect::<Result<String, _>>()?;
    let path = out.join("style.css");
    fs::write(&path, joined)?;
    Ok(path)
}

fn wasm_target_libraries() -> Result<PathBuf> {
    let printed =
        Command::new(env::var("RUSTC")?).args(["--print", "target-libdir", "--target", WASM_TARGET]).output()?;
    Ok(String::from_utf8(printed.stdout)?.trim().into())
}

fn build_wasm(root: &Path, out: &Path) -> Result<[PathBuf; 2]> {
    let profile = if is_release()? { "wasm-release" } else { "wasm-dev" };
    // The outer build locks its own target folder, so the wasm needs another one. That folder is beside OUT_DIR, so
    // builds with different features share it.
    let target_dir = out.ancestors().nth(2).context("OUT_DIR has no parent")?.join("probescope-wasm");
    let status = Command::new(env::var("CARGO")?)
        .current_dir(root)
        .args(["rustc", "--locked", "-p", "app", "--lib", "--crate-type", "cdylib", "--features", "hydrate"])
        .args(["--target", WASM_TARGET, "--profile", profile, "--target-dir"])
        .arg(&target_dir)
        .env_remove("CARGO_ENCODED_RUSTFLAGS")
        .env_remove("RUSTFLAGS")
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .status()?;
    ensure!(status.success(), "the browser half did not compile");
    Bindgen::new()
        .input_path(target_dir.join(WASM_TARGET).join(profile).join("app.wasm"))
        .web(true)?
        .remove_name_section(true)
        .remove_producers_section(true)
        .generate(out)?;
    Ok([out.join("app.js"), out.join("app_bg.wasm")])
}

/// Compresses an asset. The wasm of a debug build is too large for this, and is compressed on request instead.
fn gzip(path: &Path, bytes: &[u8], out: &Path) -> Result<Option<PathBuf>> {
    if path.extension().is_some_and(|it| it == "wasm") && !is_release()? {
        return Ok(None);
    }
    let gzipped = out.join(path.file_name().context("an asset has no name")?).with_added_extension("gz");
    let mut encoder = GzEncoder::new(fs::File::create(&gzipped)?, Compression::best());
    encoder.write_all(bytes)?;
    encoder.finish()?;
    Ok(Some(gzipped))
}

fn write_asset_table(assets: &[PathBuf], out: &Path) -> Result<()> {
    let mut version = DefaultHasher::new();
    let mut table = String::from("const FILES: &[File] = &[\n");
    for path in assets {
        let bytes = fs::read(path)?;
        version.write(&bytes);
        let name = path.file_name().context("an asset has no name")?;
        let gzipped = gzip(path, &bytes, out)?.map_or("None".to_owned(), |it| format!("Some(include_bytes!({it:?}))"));
        writeln!(table, "    File {{ name: {name:?}, plain: include_bytes!({path:?}), gzipped: {gzipped} }},")?;
    }
    writeln!(table, "];\npub(crate) const VERSION: &str = \"{:016x}\";", version.finish())?;
    Ok(fs::write(out.join("assets.rs"), table)?)
}
