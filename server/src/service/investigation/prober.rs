//! Sends the requests of an investigation, counts them and reports each one.

use health::investigate::{Hints, REQUEST_LIMIT, Step};
use health::probe_check::{Obstacle, Prober, Question, Reply, Target};

use super::Progress;
use crate::service::pod_client::PodClient;

pub(super) struct PodProber<'a> {
    pub(super) client: PodClient<'a>,
    pub(super) progress: &'a mut Progress,
    pub(super) hints: &'a Hints,
}

impl Prober for PodProber<'_> {
    async fn send(&mut self, question: &Question) -> Result<Reply, Obstacle> {
        let target = &self.client.target;
        if self.requests_left() == 0 {
            return Err(Obstacle(format!("An investigation sends at most {REQUEST_LIMIT} requests.")));
        }
        let hints = self.hints.used_by(&question.probe);
        let hide = |obstacle| hints.iter().fold(obstacle, |obstacle, hint| hint.hide_in(obstacle));
        let reply = self.client.ask(question, self.requests_left()).await.map_err(hide)?;
        self.progress.requests_left -= 1 + reply.redirects.len();
        let step = Step::sent(&target.pod, &target.container.name, target.address.as_deref(), question, &reply);
        self.progress.checked_with(step, hints);
        Ok(reply)
    }

    fn requests_left(&self) -> usize {
        self.progress.requests_left
    }

    fn target(&self) -> &Target {
        &self.client.target
    }
}
