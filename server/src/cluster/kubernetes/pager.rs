//! Pages through a list. Each item is passed on as it arrives, so a whole page is never held in memory.

mod splitter;

use std::time::Duration;

use kube::Client;

use self::splitter::Splitter;
pub(crate) use self::splitter::{MAX_OBJECT_SIZE, PageEnd};
use super::request::{Call, next_piece, unreadable, within};
use crate::cluster::ClusterError;

const DEADLINE: Duration = Duration::from_secs(60);

pub(crate) struct Pager {
    call: Call,
    /// The continue token of the next page. It is empty for the first page, and `None` after the last.
    next: Option<String>,
}

impl Pager {
    /// Creates a pager. `call` must be a GET of the collection.
    pub(crate) fn new(call: Call, page_size: u32) -> Self {
        Self { call: call.query("limit", page_size).within(DEADLINE), next: Some(String::new()) }
    }

    pub(crate) fn resume(self, token: &str) -> Self {
        Self { next: Some(token.to_owned()), ..self }
    }

    pub(crate) fn token(&self) -> Option<&str> {
        self.next.as_deref()
    }

    /// Passes the JSON of each item of the next page to `take`. On an error, some items may have been passed already.
    pub(crate) async fn page(&mut self, client: &Client, mut take: impl FnMut(&str)) -> Result<PageEnd, ClusterError> {
        let call = self.call.clone().query("continue", self.token().unwrap_or_default());
        let end = within(DEADLINE, async {
            let mut body = call.open(client).await?.into_body();
            let mut splitter = Splitter::default();
            while let Some(bytes) = next_piece(&mut body).await? {
                splitter.push(&bytes, &mut take).ok_or_else(unreadable)?;
            }
            splitter.finish(&mut take).ok_or_else(unreadable)
        })
        .await?;
        self.next = Some(end.r#continue.clone()).filter(|token| !token.is_empty());
        Ok(end)
    }
}
