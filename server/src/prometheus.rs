//! Implements a client for the query API of Prometheus and of compatible stores.
//!
//! The URL can hold a password, so it never appears in an error or a log.

mod flags;
mod label_names;
mod reply;

use std::error::Error as _;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use health::prometheus_history::{Answers, Line, Queries, Window};
use health::text::promql::Matchers;
use reqwest::header::{ACCEPT, CONTENT_TYPE};
use reqwest::{Certificate, Client, redirect};

use self::flags::Address;
pub(crate) use self::flags::Flags;
use self::label_names::KnownSources;

const CONNECT_WITHIN: Duration = Duration::from_secs(5);
const REPLY_LIMIT: usize = 16 << 20;

/// A client for the Prometheus of one cluster.
pub struct Prometheus {
    client: Client,
    address: Address,
    token_file: Option<PathBuf>,
    sources: KnownSources,
}

/// Every message is safe to show to any user.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub(crate) enum PrometheusError {
    #[error("Prometheus cannot be reached: {0}")]
    Unreachable(String),
    #[error("Prometheus gave no answer within {} s", .0.as_secs())]
    Late(Duration),
    #[error("Prometheus refused the credentials, or wants some ({0})")]
    NotSignedIn(u16),
    #[error("Prometheus could not run the query ({0}); probescope's log has its reason")]
    Refused(u16),
    #[error("The reply ({0}) is not that of Prometheus' query API; check --prometheus-url")]
    NotPrometheus(u16),
    #[error("The reply of Prometheus is over {} MiB", REPLY_LIMIT >> 20)]
    TooLarge,
    #[error("The file of --prometheus-token-file cannot be read: {0}")]
    NoToken(String),
}

impl Prometheus {
    fn new(address: Address, token_file: Option<PathBuf>, ca_file: Option<&Path>) -> Result<Self> {
        // An ingress can close an idle connection just as it is reused, which would fail the query.
        let unpooled = Client::builder().pool_max_idle_per_host(0);
        // Redirects are not followed, because they would send the query, and perhaps the credentials, to another host.
        let mut builder = unpooled.redirect(redirect::Policy::none()).connect_timeout(CONNECT_WITHIN);
        if let Some(path) = ca_file {
            let unreadable = || format!("cannot read the certificates in {}", path.display());
            let pem = std::fs::read(path).with_context(unreadable)?;
            let certificates = Certificate::from_pem_bundle(&pem).with_context(unreadable)?;
            ensure!(!certificates.is_empty(), "{} holds no PEM certificate", path.display());
            builder = certificates
                .into_iter()
                .fold(builder, |builder, certificate| builder.add_root_certificate(certificate));
        }
        if let Some(path) = &token_file {
            std::fs::File::open(path).with_context(|| format!("cannot read the token in {}", path.display()))?;
            ensure!(!address.has_login(), "give Prometheus a user in its URL or --prometheus-token-file, not both");
        }
        Ok(Self {
            client: builder.build().context("cannot set up the client for Prometheus")?,
            address,
            token_file,
            sources: KnownSources::default(),
        })
    }

    /// Returns the label matchers that every selector must include to select only this cluster.
    pub(crate) fn cluster(&self) -> &Matchers {
        &self.address.cluster
    }

    /// Runs an instant query. Each series has one point, with the current time on the clock of Prometheus.
    pub(crate) async fn instant(&self, query: &str, deadline: Duration) -> Result<Vec<Line>, PrometheusError> {
        self.ask("query", query, Vec::new(), deadline).await
    }

    pub(crate) async fn answer(
        &self,
        queries: &Queries,
        window: Window,
        deadline: Duration,
    ) -> Result<Answers, PrometheusError> {
        let steps = [("start", window.start_of(1).0), ("end", window.until.0), ("step", window.step_seconds.0)];
        let ask = |query| self.ask("query_range", query, steps.to_vec(), deadline);
        let restarts = async {
            match ask(&queries.restarts).await? {
                counted if counted.is_empty() => Ok((counted, ask(&queries.new_starts).await?)),
                counted => Ok((counted, Vec::new())),
            }
        };
        let (runs, pass_seconds, timed_passes, (restarts, new_starts)) =
            tokio::try_join!(ask(&queries.runs), ask(&queries.pass_seconds), ask(&queries.timed_passes), restarts)?;
        Ok(Answers { runs, pass_seconds, timed_passes, restarts, new_starts })
    }

    async fn ask(
        &self,
        endpoint: &str,
        query: &str,
        mut numbers: Vec<(&str, i64)>,
        deadline: Duration,
    ) -> Result<Vec<Line>, PrometheusError> {
        // The timeout makes Prometheus stop the query when this client stops waiting.
        numbers.push(("timeout", deadline.as_secs().try_into().unwrap_or(i64::MAX)));
        let form = form_urlencoded::Serializer::new(String::new())
            .append_pair("query", query)
            .extend_pairs(numbers.iter().map(|(name, number)| (name, number.to_string())))
            .finish();
        // reqwest moves a user and password from the URL into a header.
        let mut request = (self.client.post(self.address.endpoint(endpoint)).timeout(deadline))
            .header(CONTENT_TYPE, "application/x-www-form-urlencoded")
            .header(ACCEPT, "application/json")
            .body(form);
        if let Some(path) = &self.token_file {
            // The token is read each time, because a projected token is replaced before it expires.
            let token = std::fs::read_to_string(path).map_err(|error| PrometheusError::NoToken(error.to_string()))?;
            request = request.bearer_auth(token.trim());
        }
        let failed = |error| describe(error, deadline);
        let mut response = request.send().await.map_err(failed)?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(failed)? {
            if body.len() + chunk.len() > REPLY_LIMIT {
                return Err(PrometheusError::TooLarge);
            }
            body.extend_from_slice(&chunk);
        }
        reply::read(response.status().as_u16(), &body)
    }
}

fn describe(error: reqwest::Error, deadline: Duration) -> PrometheusError {
    if error.is_timeout() && !error.is_connect() {
        return PrometheusError::Late(deadline);
    }
    let error = error.without_url();
    let root = std::iter::successors(error.source(), |cause| (*cause).source()).last();
    PrometheusError::Unreachable(root.map_or_else(|| error.to_string(), ToString::to_string))
}
