//! Investigates a failing probe with a few requests, as an engineer would with `curl`.
//!
//! ```text
//! failing probe ─→ Suspect ─investigate→ checks ─→ the same diagnosis again
//!                               └─ reach: does the request arrive?   search: does a changed probe pass?
//! ```
//!
//! This module only decides what to ask next, and notes what came back. A [`Prober`] sends the requests.

mod body;
mod draft;
mod endpoints;
mod hints;
mod inquiry;
mod look;
mod paths;
mod reach;
mod search;
mod service_ports;
mod step;
mod suspect;
#[cfg(test)]
mod tests;

use self::draft::Draft;
pub use self::endpoints::find_endpoints;
pub use self::hints::{Hint, Hints};
use self::inquiry::Inquiry;
pub use self::look::Look;
use self::search::{Found, Passed};
pub use self::service_ports::ServicePorts;
pub use self::step::Step;
pub use self::suspect::Suspect;
use crate::probe_check::{Obstacle, Prober, Question, Reply};
use crate::record::checks::Asked;

/// One investigation sends at most this many requests. Each redirect counts as one.
pub const REQUEST_LIMIT: usize = 60;

pub async fn investigate(suspect: &Suspect, hints: &Hints, prober: &mut impl Prober) -> Result<Look, Obstacle> {
    let mut inquiry = Inquiry::new(suspect, hints, prober);
    look(&mut inquiry).await?;
    // The server may have started, or restarted, while its other ports were tried. The earlier replies are then void.
    if inquiry.look.found_only_other_ports_open() && reach::has_opened(&mut inquiry).await? {
        inquiry = Inquiry::new(suspect, hints, prober);
        look(&mut inquiry).await?;
    }
    Ok(inquiry.look)
}

async fn look(inquiry: &mut Inquiry<'_, impl Prober>) -> Result<(), Obstacle> {
    let own = inquiry.suspect.own();
    let Some(reply) = reach::locate(inquiry, &own).await? else { return Ok(()) };
    inquiry.note(&own, Asked::Saved, &reply);
    if !inquiry.suspect.probe.dependent.is_empty() && !reply.is_silent() {
        return search::independent_check(inquiry).await;
    }
    if inquiry.fails(&own, &reply)
        && let Found::Passed(passed) = search::correction(inquiry, &own, &reply).await?
    {
        with_siblings(inquiry, passed).await?;
    }
    Ok(())
}

/// Extends a correction to the container's other probes. Fixing only one would leave the pod down.
async fn with_siblings(inquiry: &mut Inquiry<'_, impl Prober>, mut first: Passed) -> Result<(), Obstacle> {
    let mut others = Vec::new();
    let mut is_any_left = false;
    for sibling in inquiry.suspect.siblings() {
        let Some(reply) = inquiry.try_draft(&sibling, "Another probe of the container").await? else {
            first.is_verified = false;
            continue;
        };
        inquiry.note(&sibling, Asked::Saved, &reply);
        if inquiry.fails(&sibling, &reply) {
            let passed = correct_sibling(inquiry, &first.draft, &sibling, &reply).await?;
            is_any_left |= passed.is_none();
            others.extend(passed);
        }
    }
    for passed in [&first].into_iter().chain(&others) {
        inquiry.note(&passed.draft, Asked::Corrected(passed.amended()), &passed.reply);
    }
    if is_any_left && inquiry.has_more_than(0) {
        let purpose = "The check that passed, to see whether the server still runs";
        let reply = inquiry.send(first.draft.setting(), inquiry.prefers_loopback, purpose).await?;
        inquiry.note(&first.draft, Asked::Control, &reply);
    }
    Ok(())
}

async fn correct_sibling(
    inquiry: &mut Inquiry<'_, impl Prober>,
    first: &Draft,
    sibling: &Draft,
    reply: &Reply,
) -> Result<Option<Passed>, Obstacle> {
    if reply.reports_fault() {
        return Ok(None);
    }
    if let Some(alike) = sibling.amended_like(first)
        && let Some(answer) = inquiry.try_draft(&alike, "The same change to that probe").await?
    {
        // The mistake is shared, even though the server now reports a fault of its own.
        if answer.reports_fault() {
            return Ok(Some(Passed { draft: alike, is_verified: false, reply: answer }));
        }
        if let Some(passed) = search::accept(inquiry, alike, &answer).await? {
            return Ok(Some(passed));
        }
    }
    Ok(match search::correction(inquiry, sibling, reply).await? {
        Found::Passed(passed) => Some(passed),
        Found::Fault | Found::Nothing => None,
    })
}
