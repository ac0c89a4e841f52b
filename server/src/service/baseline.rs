//! Reads what a report is compared with: an earlier JSON report, or a snapshot.

use anyhow::{Context, Result, bail, ensure};
use encoding_rs::UTF_8;
use health::model::waiver::PolicyWaiver;
use health::view::fleet::Query;
use health::view::report::Earlier;

use super::{Backend, BackendOptions, report};
use crate::cluster::files::OpenSnapshot;

/// A snapshot has no findings, so today's rules and `waivers` are run on its workloads that `query` matches.
pub(crate) fn read(bytes: &[u8], query: &Query, waivers: &[PolicyWaiver]) -> Result<Earlier> {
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
    let Some(OpenSnapshot { files, store, filters }) = OpenSnapshot::read(text.as_bytes())? else {
        ensure!(!not_a_report.is_eof(), "it is cut short. Save it again");
        bail!(
            "it is neither a JSON report of probescope nor a snapshot. Reading stopped at line {}, column {}",
            not_a_report.line(),
            not_a_report.column()
        );
    };
    store.update(|index| index.waive(waivers));
    while store.settle() {}
    let options = BackendOptions { read_only: true, ..BackendOptions::default() };
    let mut then = report::build(&Backend::new(files, store, options).with_own_rights(), query);
    then.scope.filters.extend(filters.into_iter().filter(|filter| !report::filters(query).contains(filter)));
    serde_json::from_slice(&serde_json::to_vec(&then)?).context("its report cannot be made")
}
