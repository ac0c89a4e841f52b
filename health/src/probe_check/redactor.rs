//! Redacts what a pod has answered, on its way into a [`Reply`].

use std::time::Duration;

use super::{Answer, Env, OUTPUT_LIMIT, Reply, Transport};
use crate::Container;
use crate::redact::{self, Unredacted};
use crate::text::words;

/// This many bytes are dropped from the end of a cut output, because half of a credential would not be recognised.
const CUT_MARGIN: usize = 512;
const SENTENCE_LIMIT: usize = 600;

/// The part of a body or of a command's output that may be shown.
#[derive(Clone, Debug, Default, Eq, PartialEq)]
pub struct Excerpt {
    pub text: String,
    /// Whether there was more.
    pub truncated: bool,
}

/// Hides the values of `env`, and the credentials in the probes of `containers`.
pub struct Redactor<'a> {
    pub containers: &'a [Container],
    pub env: &'a Env,
}

impl Redactor<'_> {
    /// Returns a reply in which every `String` is redacted.
    pub fn reply(
        &self,
        answer: &Unredacted<Answer>,
        redirects: &[Unredacted],
        took: Duration,
        transport: Transport,
    ) -> Reply {
        let mut answer = answer.expose_secrets().clone();
        if let Some(message) = answer.message_mut() {
            *message = self.sentence(message);
        }
        let excerpt = match &answer {
            Answer::Http { body: output, .. } | Answer::Exited { output, .. } => self.excerpt(output),
            _ => Excerpt::default(),
        };
        let redirects = redirects.iter().map(|path| self.sentence(path.expose_secrets())).collect();
        Reply { answer, excerpt, took, transport, redirects }
    }

    /// Secrets are hidden before the output is cut, so that no half of one is left.
    pub fn excerpt(&self, output: &Unredacted<Vec<u8>>) -> Excerpt {
        let output = output.expose_secrets();
        let mut text = self.conceal(&String::from_utf8_lossy(output));
        let margin = if output.len() > OUTPUT_LIMIT { CUT_MARGIN } else { 0 };
        let end = text.floor_char_boundary(text.len().saturating_sub(margin).min(OUTPUT_LIMIT));
        let truncated = margin > 0 || end < text.len();
        text.truncate(end);
        Excerpt { text, truncated }
    }

    fn sentence(&self, text: &str) -> String {
        words::shorten(&self.conceal(text), SENTENCE_LIMIT)
    }

    fn conceal(&self, text: &str) -> String {
        self.env.mask(self.containers.iter().fold(text.to_owned(), |text, container| redact::output(&text, container)))
    }
}
