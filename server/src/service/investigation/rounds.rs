//! Chooses when to look at a container. In a crash loop it is down most of the time, and each life begins with all of
//! its ports closed.

use std::time::Duration;

use health::clues::Listener;
use health::investigate::{Hints, Look, Suspect, investigate};
use health::probe_check::{Obstacle, Target};
use health::text::words;
use health::{Key, Seconds, Time, assess};
use tokio::time::{Instant, sleep, timeout_at};

use super::Progress;
use super::prober::PodProber;
use crate::service::Authorized;
use crate::service::pod_client::{PodClient, check_right};

/// The end of a life takes this long to reach the pod's status.
const STATUS_LAG: Duration = Duration::from_millis(2_500);
/// A running container may be watched for this much longer than the caller would wait for it to start.
const OVERTIME: Duration = Duration::from_secs(20);

pub(super) struct Rounds<'a> {
    pub(super) authorized: &'a Authorized,
    pub(super) key: &'a Key,
    pub(super) pod: &'a str,
    pub(super) container: &'a str,
    /// Where the container's log says that it listens.
    pub(super) listeners: Vec<Listener>,
    pub(super) deadline: Instant,
}

impl Rounds<'_> {
    pub(super) async fn run(&self, suspect: &Suspect, progress: &mut Progress) -> Result<Look, Obstacle> {
        // The right is checked first, so that nobody waits for minutes in vain.
        check_right(self.authorized, &self.key.namespace, self.pod, suspect.first_transport()).await?;
        let (started, look) = self.first_result(suspect, None, progress).await?;
        if !look.is_cut_short() {
            return Ok(look);
        }
        // A part of the fix is worth more than none, so it is kept unless the next life gives the whole.
        let again = self.first_result(suspect, Some(started), progress).await.ok();
        Ok(again.map(|(_, again)| again).filter(Look::has_whole_fix).unwrap_or(look))
    }

    /// Looks at each life after `spent` until one gives a result. Also returns the start of that life.
    async fn first_result(
        &self,
        suspect: &Suspect,
        mut spent: Option<Time>,
        progress: &mut Progress,
    ) -> Result<(Time, Look), Obstacle> {
        loop {
            let started = self.next_life(spent, progress).await?;
            if let Some(look) = self.within_life(suspect, started, progress).await? {
                return Ok((started, look));
            }
            spent = Some(started);
        }
    }

    /// Returns `None` if the life ended too soon for a result.
    async fn within_life(
        &self,
        suspect: &Suspect,
        started: Time,
        progress: &mut Progress,
    ) -> Result<Option<Look>, Obstacle> {
        let mut look_at = suspect.first_look();
        loop {
            let pause = (started + look_at - self.authorized.now()).duration();
            if !pause.is_zero() {
                if Instant::now() + pause > self.deadline + OVERTIME {
                    return Err(Obstacle("Nothing listens yet, and the container may still be starting.".to_owned()));
                }
                progress.waiting(format!("Waiting until container `{}` has run for {look_at}.", self.container));
                sleep(pause).await;
            }
            let Some(target) = self.target()?.filter(|target| target.started == started) else { return Ok(None) };
            let age = target.age;
            let client = PodClient::open(self.authorized, &self.key.namespace, target).await?;
            let hints = &Hints::new(suspect, &client.target, &self.listeners, &client.env);
            let look = investigate(suspect, hints, &mut PodProber { client, progress, hints }).await?;
            if look.found_nothing_open() && age < suspect.last_look() {
                look_at = (age.max(look_at) * 3).min(suspect.last_look());
                continue;
            }
            if look.rests_on_failures() && !self.outlived_checks(suspect, started).await? {
                return Ok(None);
            }
            return Ok(Some(look));
        }
    }

    /// Returns whether the container still ran when the last check ended.
    async fn outlived_checks(&self, suspect: &Suspect, started: Time) -> Result<bool, Obstacle> {
        if !suspect.may_be_killed_at(self.authorized.now() - started) {
            return Ok(self.target()?.is_some_and(|target| target.started == started));
        }
        sleep(STATUS_LAG).await;
        Ok(self.target()?.is_some_and(|target| target.started == started && !target.is_being_killed))
    }

    /// Waits until the container runs in another life than `spent`, and returns the start of that life.
    async fn next_life(&self, spent: Option<Time>, progress: &Progress) -> Result<Time, Obstacle> {
        let mut changes = self.authorized.changes();
        let mut has_told = false;
        loop {
            if let Some(target) = self.target()?.filter(|target| Some(target.started) != spent) {
                return Ok(target.started);
            }
            if !std::mem::replace(&mut has_told, true) {
                let left = Seconds::of(self.deadline.saturating_duration_since(Instant::now()));
                progress.waiting(format!(
                    "Waiting for container `{}` to start again. This can take up to {}.",
                    self.container,
                    words::age(left + Seconds(1))
                ));
            }
            if !matches!(timeout_at(self.deadline, changes.changed()).await, Ok(Ok(()))) {
                return Err(Obstacle(format!("Container `{}` did not start again in time.", self.container)));
            }
        }
    }

    /// Returns `None` while the container is not running.
    fn target(&self) -> Result<Option<Target>, Obstacle> {
        let now = self.authorized.now();
        self.authorized.with_evidence(self.key, |evidence| {
            let observed =
                evidence.pods().iter().find(|observed| observed.pod.name == self.pod && observed.pod.is_active());
            let pod = observed.ok_or_else(|| Obstacle(format!("The pod `{}` has ended.", self.pod)))?.pod;
            // The assessment is skipped while the container is down, because every change in the cluster wakes the wait.
            Ok(pod
                .is_running(self.container)
                .then(|| Target::new(evidence, &assess(evidence, now), self.pod, self.container, now))
                .flatten())
        })?
    }
}
