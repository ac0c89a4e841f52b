//! Records what only the node has: the log of each life, and the throttling of each container.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use health::record::throttling::Throttling;
use parking_lot::Mutex;
use probescope::clock::now;
use probescope::cluster::{Cluster, LogRequest};
use tokio::time::sleep;

use crate::cluster::{container_id, statuses};
use crate::player::Player;
use crate::recording::{Entry, What};
use crate::scenario::NAMESPACE;

/// The log of a running container is read this often, in seconds. That of a deleted pod is read every second.
const LOG_PERIOD: i64 = 10;
const LINES: u32 = 400;

pub(crate) async fn follow_logs(live: Arc<dyn Cluster>, player: Arc<Player>, node: Arc<Mutex<Vec<Entry>>>) {
    let mut complete = HashSet::new();
    for second in 0.. {
        for pod in player.pods() {
            let is_due = second % LOG_PERIOD == 0 || pod["metadata"].get("deletionTimestamp").is_some();
            for (status, previous) in statuses(&pod).flat_map(|status| [(status, true), (status, false)]) {
                let is_running = !previous && status["state"].get("running").is_some();
                let id = container_id(status, previous).filter(|id| !complete.contains(*id) && (is_due || !is_running));
                let Some(id) = id else { continue };
                let request = LogRequest {
                    namespace: NAMESPACE.to_owned(),
                    pod: pod["metadata"]["name"].as_str().unwrap().to_owned(),
                    container: status["name"].as_str().unwrap().to_owned(),
                    previous,
                    lines: LINES,
                    bytes: 1 << 20,
                    timestamps: true,
                };
                let Ok(log) = live.logs(&request).await else { continue };
                let text = log.text.expose_secrets().clone();
                if add(&mut node.lock(), id, text) && previous {
                    complete.insert(id.to_owned());
                }
            }
        }
        sleep(Duration::from_secs(1)).await;
    }
}

/// Returns false for a text that is not this container's log, as when it has just been replaced or removed.
fn add(entries: &mut Vec<Entry>, id: &str, text: String) -> bool {
    if !text.is_empty() && !text.starts_with(char::is_numeric) {
        return false;
    }
    let known = entries.iter_mut().find_map(|entry| match &mut entry.what {
        What::Log { container_id, text } if container_id == id => Some(text),
        _ => None,
    });
    match known {
        Some(known) if known.lines().last().is_some_and(|last| !text.contains(last)) => return false,
        Some(known) => *known = text,
        None => entries.push(Entry { at: now(), what: What::Log { container_id: id.to_owned(), text } }),
    }
    true
}

pub(crate) fn note_throttling(metrics: &str, player: &Player, node: &Mutex<Vec<Entry>>) {
    for pod in player.pods() {
        let name = pod["metadata"]["name"].as_str().unwrap();
        for container in statuses(&pod).map(|status| status["name"].as_str().unwrap()) {
            let Some(counts) = Throttling::read(metrics, NAMESPACE, name, container) else { continue };
            let what = What::Throttled(name.to_owned(), container.to_owned(), counts.periods, counts.throttled);
            node.lock().push(Entry { at: now(), what });
        }
    }
}
