//! Reads what a report is compared with: an earlier JSON report, or a snapshot.
//!
//! A snapshot has no findings, so today's rules are run on it. They are run in the same way as for the newer report,
//! because a report of a cluster knows more than a report of files.

use anyhow::{Context, Result, bail, ensure};
use encoding_rs::UTF_8;
use health::model::waiver::PolicyWaiver;
use health::view::fleet::Query;
use health::view::report::{Earlier, Report, Scope};

use super::{Backend, BackendOptions, report};
use crate::clock::now;
use crate::cluster::files::OpenSnapshot;
use crate::manifest;
use crate::manifest::check::Checker;

/// Reads the baseline for a report of a cluster. Of a snapshot, only the workloads that `query` matches are taken.
pub(crate) fn for_cluster(bytes: &[u8], query: &Query, waivers: &[PolicyWaiver]) -> Result<Earlier> {
    read(bytes, |text| {
        let Some(OpenSnapshot { files, store, filters }) = OpenSnapshot::read(text)? else { return Ok(None) };
        store.update(|index| index.waive(waivers));
        while store.settle() {}
        let options = BackendOptions { read_only: true, ..BackendOptions::default() };
        let mut then = report::build(&Backend::new(files, store, options).with_own_rights(), query);
        then.scope.filters.extend(filters.into_iter().filter(|filter| !report::filters(query).contains(filter)));
        Ok(Some(then))
    })
}

/// Reads the baseline for a report of files.
pub(crate) fn for_files(bytes: &[u8], waivers: &[PolicyWaiver]) -> Result<Earlier> {
    read(bytes, |text| {
        let mut checker = Checker::with_waivers(waivers);
        manifest::read(text, &[], &mut |found| checker.take("", found));
        checker.refused_snapshot.take().map_or(Ok(()), Err)?;
        Ok(Some(checker.finish(Report::new(now(), Scope::default(), &[]))).filter(|then| then.snapshot.is_some()))
    })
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
