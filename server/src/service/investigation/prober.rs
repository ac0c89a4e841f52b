//! Sends the requests of an investigation, counts them and reports each one.

use health::trial::investigation::{Obstacle, Prober, Question, REQUEST_LIMIT, Reply, Step};
use health::trial::{self, Answer, Transport};

use super::Progress;
use crate::service::pod_client::PodClient;

pub(super) struct PodProber<'a> {
    pub(super) client: PodClient<'a>,
    pub(super) progress: &'a mut Progress,
}

impl Prober for PodProber<'_> {
    async fn send(&mut self, question: &Question) -> Result<Reply, Obstacle> {
        let PodClient { target, env, .. } = &self.client;
        let probe = &question.probe;
        if self.requests_left() == 0 {
            return Err(Obstacle(format!("An investigation sends at most {REQUEST_LIMIT} requests.")));
        }
        let (call, usual) = trial::plan(probe, target, env).map_err(|judgement| Obstacle(judgement.summary))?;
        let transport = if question.on_loopback { Transport::PortForward } else { usual };
        let mut reply = self.client.send(probe, call, transport, self.requests_left()).await?;
        self.progress.requests_left -= 1 + reply.redirects.len();
        self.client.conceal_messages(probe, &mut reply);
        if let Answer::Http { body, .. } = &mut reply.answer {
            *body = trial::excerpt(body, |text| self.client.conceal(probe, text)).0.into_bytes();
        }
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
}
