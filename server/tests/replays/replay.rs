//! Plays each recording second by second, on a clock of its own, and keeps what the dashboard said.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use health::view::fleet::Query;
use health::view::{Detail, Investigation, Summary};
use health::{Key, Time};
use parking_lot::Mutex;
use probescope::service::Authorized;
use rayon::prelude::*;

use crate::cluster::RecordedCluster;
use crate::player::{Player, investigate};
use crate::recorder::record_if_asked;
use crate::recording::{self, Entry, What};
use crate::scenario::{self, Scenario};

/// A new dashboard is started this often, in seconds.
const NEWCOMER_PERIOD: i64 = 10;

pub(crate) struct Replay {
    pub(crate) scenario: Scenario,
    pub(crate) began: Time,
    /// What a dashboard that watched from the start said at each second.
    pub(crate) watched: Vec<(Time, Arc<Detail>)>,
    /// The same without counters, logs or an investigation.
    pub(crate) uncounted: Vec<(Time, Arc<Detail>)>,
    /// What a dashboard said that had only just started, as `explain` always has. It has one reading of the counters.
    pub(crate) newcomers: Vec<(Time, Arc<Detail>)>,
    /// What the list said at each second to a caller who may not read logs.
    pub(crate) rows: Vec<(Time, Arc<Summary>)>,
    pub(crate) asked_at: Time,
    pub(crate) investigation: Investigation,
    pub(crate) answered_at: Time,
}

pub(crate) static REPLAYS: LazyLock<Vec<Replay>> = LazyLock::new(|| {
    record_if_asked();
    let keys: Vec<Key> = scenario::manifests().iter().filter_map(scenario::key_of).collect();
    let run = |scenario: Scenario| {
        let key = keys.iter().find(|key| key.name == scenario.workload).unwrap();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap();
        runtime.block_on(replay(scenario, key))
    };
    scenario::all().into_par_iter().map(run).collect()
});

impl Replay {
    /// Returns the last of `said` before the investigation began.
    pub(crate) fn before_asking<'a>(&self, said: &'a [(Time, Arc<Detail>)]) -> &'a Detail {
        &said.iter().rfind(|(at, _)| *at < self.asked_at).unwrap().1
    }
}

pub(crate) fn of(name: &str) -> &'static Replay {
    REPLAYS.iter().find(|replay| replay.scenario.workload == name).unwrap()
}

/// `node` has the logs and the throttling that the dashboard can read.
fn dashboard(player: &Arc<Player>, answers: Vec<Entry>, node: &Arc<Mutex<Vec<Entry>>>) -> Authorized {
    let answers = Mutex::new(answers);
    Arc::new(RecordedCluster { player: player.clone(), live: None, answers, node: node.clone() }).dashboard()
}

async fn replay(scenario: Scenario, key: &Key) -> Replay {
    let entries = recording::read(&key.name);
    let (began, ended) = (entries[0].at, entries[entries.len() - 1].at);
    let (player, uncounted_player) = (Player::new(began), Player::new(began));
    let of_node = entries.iter().filter(|entry| matches!(entry.what, What::Log { .. } | What::Throttled(..)));
    let node = Arc::new(Mutex::new(of_node.cloned().collect()));
    let authorized = dashboard(&player, entries.clone(), &node);
    let uncounted_authorized = dashboard(&uncounted_player, Vec::new(), &Arc::default());
    let (mut watched, mut uncounted, mut newcomers) = (Vec::new(), Vec::new(), Vec::new());
    let mut rows = Vec::new();
    let mut asked = None;
    let mut counters = Vec::new();
    for now in (began.0..=ended.0).map(Time) {
        for entry in entries.iter().filter(|entry| entry.at == now) {
            player.play(entry);
            match entry.what {
                What::Counters(_) => counters.push(entry),
                What::Investigate {} => {
                    let (authorized, key) = (authorized.clone(), key.clone());
                    let answer = async move { (investigate(authorized.clone(), key).await, authorized.now()) };
                    asked = Some((now, tokio::spawn(answer)));
                }
                _ => uncounted_player.play(entry),
            }
        }
        [&player, &uncounted_player].iter().for_each(|player| player.settle_at(now));
        tokio::time::sleep(Duration::from_secs(1)).await;
        watched.extend(authorized.workload(key).await.ok().map(|detail| (now, detail)));
        uncounted.extend(uncounted_authorized.workload(key).await.ok().map(|detail| (now, detail)));
        player.settle_at(now);
        let listed = authorized.fleet(&Query::default()).items.into_iter().find(|row| row.key == *key);
        rows.extend(listed.map(|row| (now, row)));
        counters.retain(|entry| now.0 - entry.at.0 < NEWCOMER_PERIOD);
        if now.0 % NEWCOMER_PERIOD == 0 {
            let newcomer = player.newcomer();
            counters.iter().for_each(|entry| newcomer.play(&Entry { at: now, what: entry.what.clone() }));
            newcomers
                .extend(dashboard(&newcomer, Vec::new(), &node).workload(key).await.ok().map(|detail| (now, detail)));
        }
    }
    let (asked_at, running) = asked.unwrap();
    assert!(running.is_finished(), "the investigation of {0} outlasts its recording: run `./dev record {0}`", key.name);
    let (investigation, answered_at) = running.await.unwrap();
    Replay { scenario, began, watched, uncounted, newcomers, rows, asked_at, investigation, answered_at }
}
