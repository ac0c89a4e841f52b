//! Reads what a report is compared with: an earlier JSON report, or a snapshot.
//!
//! A snapshot has no findings, so today's rules are run on it. They are run in the same way as for the newer report,
//! because a report of a cluster knows more than a report of files.

use std::io::{Read, Write};

use anyhow::{Context, Result, bail, ensure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use encoding_rs::UTF_8;
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use health::rules::Policy;
use health::view::fleet::Query;
use health::view::report::{Earlier, Report, Scope};

use super::{Backend, BackendOptions, report};
use crate::clock::now;
use crate::cluster::files::OpenSnapshot;
use crate::manifest;
use crate::manifest::check::Checker;

/// Reads the baseline for a report of a cluster. Of a snapshot, only the workloads that `query` matches are taken.
pub(crate) fn for_cluster(bytes: &[u8], query: &Query, policy: &Policy) -> Result<Earlier> {
    read(bytes, |text| {
        let Some(OpenSnapshot { files, store, filters }) = OpenSnapshot::read(text)? else { return Ok(None) };
        store.update(|index| index.add_policy(&without_requirements(policy)));
        while store.settle() {}
        let options = BackendOptions { read_only: true, ..BackendOptions::default() };
        let mut then = report::build(&Backend::new(files, store, options).with_own_rights(), query);
        then.scope.filters.extend(filters.into_iter().filter(|filter| !report::filters(query).contains(filter)));
        Ok(Some(then))
    })
}

/// Reads the baseline for a report of files.
pub(crate) fn for_files(bytes: &[u8], policy: &Policy) -> Result<Earlier> {
    read(bytes, |text| {
        let mut checker = Checker::default();
        manifest::read(text, &[], &mut |found| checker.take("", found));
        checker.refused_snapshot.take().map_or(Ok(()), Err)?;
        let then = checker.finish(Report::new(now(), Scope::default(), &[]), &without_requirements(policy));
        Ok(Some(then).filter(|then| then.snapshot.is_some()))
    })
}

/// A snapshot is judged by what was required when it was taken, so that a new requirement gives new findings.
fn without_requirements(policy: &Policy) -> Policy {
    Policy { waivers: policy.waivers.clone(), ..Policy::default() }
}

/// Returns a short text that holds the baseline, for a form that must carry it to the next request.
pub(crate) fn pack(earlier: &Earlier) -> Result<String> {
    let mut packed = GzEncoder::new(Vec::new(), Compression::default());
    packed.write_all(&serde_json::to_vec(earlier)?)?;
    Ok(BASE64_STANDARD.encode(packed.finish()?))
}

/// Returns the report in a text from [`pack`]. What is longer than `limit` is cut short.
pub(crate) fn unpack(text: &[u8], limit: u64) -> Result<Vec<u8>> {
    let mut report = Vec::new();
    GzDecoder::new(&BASE64_STANDARD.decode(text)?[..]).take(limit).read_to_end(&mut report)?;
    Ok(report)
}

/// `check_snapshot` returns `None` if the text is no snapshot.
fn read(bytes: &[u8], check_snapshot: impl FnOnce(&[u8]) -> Result<Option<Report>>) -> Result<Earlier> {
    let (text, ..) = UTF_8.decode(bytes);
    ensure!(!text.trim().is_empty(), "it is empty");
    let not_a_report = match serde_json::from_str::<Earlier>(&text) {
        Ok(earlier) => {
            ensure!(
                earlier.version == 1,
                "it is a report of version {}, which needs a newer probescope",
                earlier.version
            );
            return Ok(earlier);
        }
        Err(error) => error,
    };
    let Some(then) = check_snapshot(text.as_bytes())? else {
        ensure!(!not_a_report.is_eof(), "it is cut short. Save it again");
        bail!(
            "it is neither a JSON report of probescope nor a snapshot. Reading stopped at line {}, column {}",
            not_a_report.line(),
            not_a_report.column()
        );
    };
    serde_json::from_slice(&serde_json::to_vec(&then)?).context("its report cannot be made")
}
