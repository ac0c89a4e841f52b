//! Sends the requests of an investigation, counts them and reports each one.

use health::investigate::{REQUEST_LIMIT, Step};
use health::probe_check::{Obstacle, Prober, Question, Reply, Target};

use super::Progress;
use crate::service::pod_client::PodClient;

pub(super) struct PodProber<'a> {
    pub(super) client: PodClient<'a>,
    pub(super) progress: &'a mut Progress,
}

impl Prober for PodProber<'_> {
    async fn send(&mut self, question: &Question) -> Result<Reply, Obstacle> {
        let target = &self.client.target;
        if self.requests_left() == 0 {
            return Err(Obstacle(format!("An investigation sends at most {REQUEST_LIMIT} requests.")));
        }
        let reply = self.client.ask(question, self.requests_left()).await?;
        self.progress.requests_left -= 1 + reply.redirects.len();
        self.progress.checked(Step::sent(
            &target.pod,
            &target.container.name,
            target.address.as_deref(),
            question,
            &reply,
        ));
        Ok(reply)
    }

    fn requests_left(&self) -> usize {
        self.progress.requests_left
    }

    fn target(&self) -> &Target {
        &self.client.target
    }
}
