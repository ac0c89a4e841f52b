//! Keeps a signed-in client, and detects a lost connection. A watch alone cannot detect that, because a stalled watch
//! looks idle.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use health::Seconds;
use kube::config::AuthInfo;
use kube::{Client, Config};
use tokio::sync::{OnceCell, Semaphore, SemaphorePermit, watch};
use tokio::time::{sleep, timeout};

use super::login_plugin::{self, Credential};
use super::request::Call;
use super::{Kubeconfig, id_token};
use crate::clock::now;
use crate::cluster::ClusterError;
use crate::index::store::Store;

const HEARTBEAT: Duration = Duration::from_secs(3);
const HEARTBEAT_DEADLINE: Duration = Duration::from_secs(6);
const MAX_PAUSE: Duration = Duration::from_secs(8);
/// A credential is renewed this many seconds before it expires.
const RENEWAL_MARGIN: Seconds = Seconds(30);
/// The limit on concurrent requests for users. Lists, watches and the heartbeat do not count against it.
const MAX_CONCURRENT_CALLS: usize = 256;
const QUEUE_TIMEOUT: Duration = Duration::from_secs(15);

#[derive(Clone)]
pub(crate) struct Connection {
    state: watch::Receiver<State>,
    turns: Arc<Semaphore>,
}

#[derive(Clone)]
struct State {
    session: Result<Session, String>,
    reachable: bool,
}

#[derive(Clone)]
pub(crate) struct Session {
    pub(crate) client: Client,
    /// A client with no credentials, for requests that carry a user's own token. It is made when it is first needed.
    pub(super) anonymous: Arc<OnceCell<Client>>,
    /// The configuration that the client was built from, including the credentials.
    pub(crate) config: Arc<Config>,
    /// A hash that identifies the API server. It changes when the context is pointed at another server, where the old
    /// resource versions are not valid.
    pub(crate) server: u64,
}

impl Connection {
    pub(crate) fn start(kubeconfig: Kubeconfig, store: Store) -> Self {
        let (sender, state) = watch::channel(State { session: Err("still signing in".to_owned()), reachable: false });
        tokio::spawn(SessionKeeper { kubeconfig, store, state: sender, credential: None }.run());
        Self { state, turns: Arc::new(Semaphore::new(MAX_CONCURRENT_CALLS)) }
    }

    /// Returns the client for a request that someone is waiting for. It fails at once if there is no session.
    pub(crate) fn client(&self) -> Result<Client, ClusterError> {
        self.session().map(|session| session.client)
    }

    /// Waits for a permit, which must be held for the duration of a request that is made for a user.
    pub(crate) async fn turn(&self) -> Result<SemaphorePermit<'_>, ClusterError> {
        let turn = timeout(QUEUE_TIMEOUT, self.turns.acquire()).await.ok().and_then(Result::ok);
        turn.ok_or_else(|| ClusterError::refused(429, "too many requests are waiting for the API server"))
    }

    pub(crate) fn session(&self) -> Result<Session, ClusterError> {
        self.state.borrow().session.clone().map_err(ClusterError::NotSignedIn)
    }

    pub(crate) async fn reachable(&mut self) -> Session {
        loop {
            if let State { session: Ok(session), reachable: true } = self.state.borrow_and_update().clone() {
                return session;
            }
            if self.state.changed().await.is_err() {
                std::future::pending::<()>().await;
            }
        }
    }

    pub(crate) async fn lost(&mut self) {
        _ = self.state.wait_for(|state| !state.reachable).await;
    }
}

struct SessionKeeper {
    kubeconfig: Kubeconfig,
    store: Store,
    state: watch::Sender<State>,
    /// The credential is kept during a network outage, because a login plugin may open a browser each time it runs.
    credential: Option<Credential>,
}

impl SessionKeeper {
    async fn run(mut self) {
        let mut pause = Duration::from_secs(1);
        loop {
            match self.sign_in().await {
                Ok(session) => {
                    if self.beat(session).await {
                        pause = Duration::from_secs(1);
                        continue;
                    }
                }
                Err(error) => self.fail(Err(format!("{error:#}")), format!("{error:#}")),
            }
            sleep(pause).await;
            pause = (pause * 3 / 2).min(MAX_PAUSE);
        }
    }

    /// Creates a session. It reads the kubeconfig again, because logging in often rewrites that file.
    async fn sign_in(&mut self) -> Result<Session> {
        let mut config = self.kubeconfig.load().await?;
        self.credential = self.credential_for(&mut config.auth_info).await?;
        if let Some(credential) = self.credential.clone() {
            credential.put_into(&mut config.auth_info);
        }
        let mut server = DefaultHasher::new();
        (config.cluster_url.to_string(), &config.root_cert).hash(&mut server);
        let kept = Arc::new(config.clone());
        // Building the client can block, because a legacy auth provider runs a command.
        let client = tokio::task::spawn_blocking(|| Client::try_from(config)).await??;
        Ok(Session { client, anonymous: Arc::default(), config: kept, server: server.finish() })
    }

    /// Gets the credential that kube must not get by itself, and takes its source out of `user`. As in kubectl, a
    /// credential that stands in the kubeconfig comes first.
    async fn credential_for(&mut self, user: &mut AuthInfo) -> Result<Option<Credential>> {
        let has_token = user.token.is_some() || user.token_file.is_some();
        let has_certificate = (user.client_certificate.is_some() || user.client_certificate_data.is_some())
            && (user.client_key.is_some() || user.client_key_data.is_some());
        if id_token::is_used_by(user) {
            user.auth_provider = None;
            return if has_token { Ok(None) } else { id_token::current(&self.kubeconfig).await.map(Some) };
        }
        let Some(plugin) = user.exec.take().filter(|_| !has_token && !has_certificate && user.username.is_none())
        else {
            return Ok(None);
        };
        match self.credential.take().filter(|credential| !is_expiring(credential)) {
            Some(credential) => Ok(Some(credential)),
            None => login_plugin::run(&plugin, |message| self.await_login(message)).await.map(Some),
        }
    }

    /// Sends heartbeats until it is time to sign in again. Returns whether the session ever worked.
    async fn beat(&mut self, session: Session) -> bool {
        let mut worked = false;
        loop {
            let asked = self.store.now();
            let answer = Call::get("/version".to_owned()).within(HEARTBEAT_DEADLINE).send(&session.client).await;
            let pause = answer.as_ref().err().map_or(HEARTBEAT, |error| error.retry_after().max(HEARTBEAT));
            match answer {
                Ok(reply) => reply.date.into_iter().for_each(|date| self.store.set_clock(asked, date)),
                // These refusals still show that the server is reachable.
                Err(ClusterError::Refused { code: 403 | 404 | 429, .. }) => {}
                Err(error) => {
                    if error.code() == Some(401) {
                        self.credential = None;
                    }
                    self.fail(Ok(session), error.to_string());
                    return worked;
                }
            }
            if !worked {
                self.state.send_replace(State { session: Ok(session.clone()), reachable: true });
                worked = true;
            }
            self.store.update(|index| index.watches.heard(self.store.now()));
            sleep(pause).await;
            if self.credential.as_ref().is_some_and(is_expiring) {
                return true;
            }
        }
    }

    fn await_login(&self, message: String) {
        self.store.update(|index| index.watches.await_login(message.clone()));
        self.state.send_replace(State { session: Err(message), reachable: false });
    }

    fn fail(&self, session: Result<Session, String>, error: String) {
        self.store.update(|index| index.watches.lose(error));
        self.state.send_replace(State { session, reachable: false });
    }
}

fn is_expiring(credential: &Credential) -> bool {
    credential.expires.is_some_and(|expires| expires - now() < RENEWAL_MARGIN)
}
