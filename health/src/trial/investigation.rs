//! Investigates a failing probe with a few requests, as an engineer would with `curl`.
//!
//! ```text
//! Diagnosis ─→ Suspect ─investigate→ Discovery ─revise→ Diagnosis
//!                          └─ reach: does the request arrive?   search: does a changed probe pass?
//! ```
//!
//! This module only decides what to ask. A [`Prober`] sends the requests.

mod body;
mod draft;
mod endpoints;
mod inquiry;
mod paths;
mod reach;
mod search;
mod step;
mod suspect;
#[cfg(test)]
mod tests;

use self::draft::Draft;
pub use self::endpoints::find_endpoints;
use self::inquiry::Inquiry;
use self::reach::Reach;
use self::search::{Found, Passed};
pub use self::step::Step;
pub use self::suspect::Suspect;
use super::{Answer, Obstacle, Prober, Question, Reply};
use crate::assess::causes::{Discovery, Fix, Verdict};

/// One investigation sends at most this many requests. Each redirect counts as one.
pub const REQUEST_LIMIT: usize = 60;

pub async fn investigate(suspect: &Suspect, prober: &mut impl Prober) -> Result<Discovery, Obstacle> {
    let mut inquiry = Inquiry::new(suspect, prober);
    let discovery = look(&mut inquiry).await?;
    // The server may have started, or restarted, while its other ports were tried. The earlier replies are then void.
    if discovery.found_only_other_ports_open() && reach::has_opened(&mut inquiry).await? {
        return look(&mut Inquiry::new(suspect, prober)).await;
    }
    Ok(discovery)
}

async fn look(inquiry: &mut Inquiry<'_, impl Prober>) -> Result<Discovery, Obstacle> {
    let suspect = inquiry.suspect;
    let own = suspect.own();
    let reply = match reach::locate(inquiry, &own).await? {
        Reach::Blocked(verdict) => return Ok(Discovery::of(verdict)),
        Reach::Answered(reply) => reply,
    };
    if !suspect.suspicion.dependent.is_empty() && !reply.is_silent() {
        let fix = search::independent_check(inquiry).await?;
        return Ok(Discovery { verdict: describe(inquiry, &reply), fix });
    }
    if !inquiry.fails(&own, &reply) {
        return Ok(Discovery::of(Verdict::Passes));
    }
    Ok(match search::mend(inquiry, &own, &reply).await? {
        Found::Fix(passed, mistake) => {
            Discovery { verdict: Verdict::Mistaken(mistake), fix: Some(with_siblings(inquiry, passed).await?) }
        }
        Found::Verdict(verdict) => Discovery::of(verdict),
        Found::Nothing => Discovery::of(describe(inquiry, &reply)),
    })
}

/// Says what the saved probe's own reply shows.
fn describe(inquiry: &Inquiry<'_, impl Prober>, reply: &Reply) -> Verdict {
    match &reply.answer {
        _ if reply.passes() => Verdict::Passes,
        Answer::Http { status: status @ ..500, .. } if !reply.redirects.is_empty() => {
            Verdict::FailsAfterRedirect(*status)
        }
        Answer::Http { status, body, .. } => Verdict::Fails { status: *status, down: body::parts_down(body) },
        _ if reply.is_refused() => {
            Verdict::Closed { others: Vec::new(), open: Vec::new(), is_refused_outside: inquiry.is_refused_outside }
        }
        _ => Verdict::NothingNew,
    }
}

/// Extends a fix to the container's other probes. Fixing only one would leave the pod down.
async fn with_siblings(inquiry: &mut Inquiry<'_, impl Prober>, first: Passed) -> Result<Fix, Obstacle> {
    let mut fix = Fix { verified: true, ..Fix::default() };
    first.add_to(&mut fix);
    for sibling in inquiry.suspect.siblings() {
        let Some(reply) = inquiry.try_draft(&sibling, "Another probe of the container").await? else {
            fix.verified = false;
            continue;
        };
        if !inquiry.fails(&sibling, &reply) {
            continue;
        }
        match mend_sibling(inquiry, &first.draft, &sibling, &reply).await? {
            Some(passed) => passed.add_to(&mut fix),
            None => fix.left.push(sibling.field),
        }
    }
    if !fix.left.is_empty() && inquiry.has_more_than(0) {
        let purpose = "The check that passed, to see whether the server still runs";
        fix.is_cut_short = inquiry.send(first.draft.setting(), inquiry.prefers_loopback, purpose).await?.is_silent();
    }
    Ok(fix)
}

async fn mend_sibling(
    inquiry: &mut Inquiry<'_, impl Prober>,
    first: &Draft,
    sibling: &Draft,
    reply: &Reply,
) -> Result<Option<Passed>, Obstacle> {
    if reply.is_sick() {
        return Ok(None);
    }
    if let Some(alike) = sibling.amended_like(first)
        && let Some(answer) = inquiry.try_draft(&alike, "The same change to that probe").await?
    {
        // The mistake is shared, even though the server now reports a fault of its own.
        if answer.is_sick() {
            return Ok(Some(Passed { draft: alike, verified: false }));
        }
        if let Some(passed) = search::accept(inquiry, alike, &answer).await? {
            return Ok(Some(passed));
        }
    }
    Ok(match search::mend(inquiry, sibling, reply).await? {
        Found::Fix(passed, _) => Some(passed),
        Found::Verdict(_) | Found::Nothing => None,
    })
}
