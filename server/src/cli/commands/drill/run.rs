//! Runs the steps of a drill: it tries the URL, evicts the pod, and records until the drill is over.

use std::pin::pin;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use futures::FutureExt;
use health::drill::{Fault, MomentKind, Record, Request, Route};
use tokio::time::{Instant, interval};

use super::traffic::{Reply, Traffic};
use crate::cli::shutdown::Signals;
use crate::report_formats::inert;
use crate::service::Authorized;
use crate::service::drill::{self, Plan};

/// The URL must answer every request for this long before the pod is evicted.
const BASELINE: Duration = Duration::from_secs(2);
/// How long some requests may fail before the drill, if the workload has new pods.
const SETTLING_TIMEOUT: Duration = Duration::from_secs(30);
/// The steps of the stop are timed to within this interval.
const OBSERVE_INTERVAL: Duration = Duration::from_millis(50);
const PROGRESS_SECONDS: f64 = 5.0;

pub(super) struct Outcome {
    pub(super) record: Record,
    pub(super) route: Route,
    pub(super) seconds: f64,
    pub(super) is_complete: bool,
    /// What limits the meaning of the result.
    pub(super) notes: Vec<String>,
}

pub(super) async fn drill(
    authorized: &Authorized,
    plan: &Plan,
    route: Route,
    mut traffic: Traffic,
    limit: Duration,
) -> Result<Outcome> {
    let mut signals = Signals::listen()?;
    let max_wait = if plan.has_new_pods { SETTLING_TIMEOUT } else { Duration::ZERO };
    let mut notes = tokio::select! {
        notes = baseline(&mut traffic, max_wait) => notes?,
        _ = signals.next() => bail!("the drill was stopped, and no pod was evicted"),
    };
    let route = match route {
        Route::Unknown => {
            drill::route::find_in_logs(authorized, plan, traffic.marker()).await.unwrap_or(Route::Unknown)
        }
        known => known,
    };
    let mut record = drill::begin(authorized, plan)?;
    let began = Instant::now();
    let request = |reply: Reply| Request {
        sent_at: reply.sent.saturating_duration_since(began).as_secs_f64(),
        is_kept_alive: reply.is_kept_alive,
        fault: reply.result.err(),
    };
    let mut eviction = pin!(drill::evict(authorized, plan).fuse());
    let mut removal = pin!(drill::endpoint_removed(authorized, plan).fuse());
    let mut ticks = interval(OBSERVE_INTERVAL);
    let mut progress = Progress::default();
    let mut is_evicted = false;
    let cut_short = loop {
        tokio::select! {
            reply = traffic.next() => record.requests.push(request(reply)),
            evicted = &mut eviction => is_evicted = evicted.map(|()| true)?,
            removed = &mut removal, if is_evicted => match removed {
                Ok(()) => record.endpoint_removed = Some(began.elapsed().as_secs_f64()),
                Err(why) => notes.push(format!("The removal from the endpoints was not seen: {why}.")),
            },
            _ = signals.next() => match is_evicted {
                true => break Some("The drill was stopped before its end.".to_owned()),
                false => bail!("the drill was stopped. It is not known whether {} was evicted", plan.pod),
            },
            _ = ticks.tick(), if is_evicted => {
                let at = began.elapsed().as_secs_f64();
                drill::observe(authorized, plan, &mut record, at);
                progress.show(&record, at);
                // A request to a pod that is gone often hangs, and is seen to fail only at its timeout.
                if record.is_over(traffic.settled_until().saturating_duration_since(began).as_secs_f64()) {
                    break None;
                }
                if began.elapsed() > limit {
                    break Some(format!("The drill reached its limit of {} s before its end.", limit.as_secs()));
                }
            }
        }
    };
    let seconds = began.elapsed().as_secs_f64();
    // A request that is still open may be about to time out.
    while cut_short.is_none()
        && let Some(reply) = traffic.next_open().await
    {
        record.requests.push(request(reply));
    }
    let is_complete = cut_short.is_none();
    notes.splice(..0, cut_short);
    Ok(Outcome { record, route, seconds, is_complete, notes })
}

/// Checks that the URL answers while nothing stops. Returns notes about its answers.
///
/// A balancer may still hold the pods that a recent rollout has stopped. It gets up to `max_wait` to drop them.
async fn baseline(traffic: &mut Traffic, max_wait: Duration) -> Result<Vec<String>> {
    let began = Instant::now();
    let mut notes = Vec::new();
    loop {
        let results = sample(traffic).await;
        let Some(fault) = results.iter().find_map(|result| result.as_ref().err()).map(Fault::describe) else {
            notes.extend(results.iter().flatten().find(|status| **status >= 300).map(|status| {
                format!(
                    "The URL answers with a redirect ({status}), which is not followed. A balancer may give it \
                     without asking a pod."
                )
            }));
            return Ok(notes);
        };
        ensure!(
            began.elapsed() < max_wait && results.iter().any(Result::is_ok),
            "the URL fails before the drill ({fault}), so no pod was evicted"
        );
        if notes.is_empty() {
            eprintln!("Some requests fail ({}). That can follow a rollout, so the drill waits.", inert(&fault));
            notes.push("Some requests failed before the eviction. They are not counted.".to_owned());
        }
    }
}

async fn sample(traffic: &mut Traffic) -> Vec<Result<u16, Fault>> {
    let began = Instant::now();
    let mut results = Vec::new();
    while began.elapsed() < BASELINE {
        results.push(traffic.next().await.result);
    }
    // A request that hangs must not be blamed on the eviction.
    while let Some(reply) = traffic.next_open().await {
        results.push(reply.result);
    }
    results
}

/// Tells the user what happens, on standard error.
#[derive(Default)]
struct Progress {
    told: Vec<MomentKind>,
    last_count: f64,
}

impl Progress {
    fn show(&mut self, record: &Record, at: f64) {
        for moment in record.steps(at) {
            if !self.told.contains(&moment.kind) {
                self.told.push(moment.kind);
                eprintln!("{at:6.1} s  {}", inert(&moment.text));
            }
        }
        if at >= self.last_count + PROGRESS_SECONDS {
            self.last_count = at;
            eprintln!("{at:6.1} s  {} requests so far, {} failed", record.requests.len(), record.failures().count());
        }
    }
}
