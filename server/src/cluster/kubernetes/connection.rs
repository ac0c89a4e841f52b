//! Keeps a signed-in client, and notices when the cluster is lost. A watch alone cannot: a stalled one looks idle.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use kube::{Client, Config};
use tokio::sync::{Semaphore, SemaphorePermit, watch};
use tokio::time::{sleep, timeout};

use super::Kubeconfig;
use super::login_plugin::{self, Credential};
use super::request::Call;
use crate::clock::now;
use crate::cluster::ClusterError;
use crate::index::store::Store;

const HEARTBEAT: Duration = Duration::from_secs(3);
const HEARTBEAT_DEADLINE: Duration = Duration::from_secs(6);
const MAX_PAUSE: Duration = Duration::from_secs(8);
/// Seconds before a credential expires at which it is renewed.
const RENEWAL_MARGIN: i64 = 30;
/// Requests that are made for users. Lists, watches and the heartbeat do not wait behind them.
const MAX_CONCURRENT_CALLS: usize = 256;
const QUEUE_TIMEOUT: Duration = Duration::from_secs(15);

#[derive(Clone)]
pub struct Connection {
    state: watch::Receiver<State>,
    turns: Arc<Semaphore>,
}

#[derive(Clone)]
struct State {
    session: Result<Session, String>,
    reachable: bool,
}

#[derive(Clone)]
pub struct Session {
    pub client: Client,
    /// What the client was built from, credentials included.
    pub config: Arc<Config>,
    /// Changes when the context is pointed at another server, whose resource versions mean something else.
    pub server: u64,
}

impl Connection {
    pub fn start(kubeconfig: Kubeconfig, store: Store) -> Self {
        let (sender, state) = watch::channel(State { session: Err("still signing in".to_owned()), reachable: false });
        tokio::spawn(SessionKeeper { kubeconfig, store, state: sender, credential: None }.run());
        Self { state, turns: Arc::new(Semaphore::new(MAX_CONCURRENT_CALLS)) }
    }

    /// For a request that someone is waiting for, so it fails at once.
    pub fn client(&self) -> Result<Client, ClusterError> {
        self.session().map(|session| session.client)
    }

    /// To be held for the length of a request that is made for a user.
    pub async fn turn(&self) -> Result<SemaphorePermit<'_>, ClusterError> {
        let turn = timeout(QUEUE_TIMEOUT, self.turns.acquire()).await.ok().and_then(Result::ok);
        turn.ok_or_else(|| ClusterError::refused(429, "too many requests are waiting for the API server"))
    }

    pub fn session(&self) -> Result<Session, ClusterError> {
        self.state.borrow().session.clone().map_err(ClusterError::NotSignedIn)
    }

    pub async fn reachable(&mut self) -> Session {
        loop {
            if let State { session: Ok(session), reachable: true } = self.state.borrow_and_update().clone() {
                return session;
            }
            if self.state.changed().await.is_err() {
                std::future::pending::<()>().await;
            }
        }
    }

    pub async fn lost(&mut self) {
        _ = self.state.wait_for(|state| !state.reachable).await;
    }
}

struct SessionKeeper {
    kubeconfig: Kubeconfig,
    store: Store,
    state: watch::Sender<State>,
    /// Kept through a network outage, since a plugin may open a browser each time that it runs.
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

    /// Reads the kubeconfig again, since logging in often rewrites it.
    async fn sign_in(&mut self) -> Result<Session> {
        let mut config = self.kubeconfig.load().await?;
        if let Some(plugin) = config.auth_info.exec.take() {
            let credential = match self.credential.take().filter(|credential| !is_expiring(credential)) {
                Some(credential) => credential,
                None => login_plugin::run(&plugin, |message| self.await_login(message)).await?,
            };
            self.credential = Some(credential.clone());
            credential.put_into(&mut config.auth_info);
        }
        let mut server = DefaultHasher::new();
        (config.cluster_url.to_string(), &config.root_cert).hash(&mut server);
        let kept = Arc::new(config.clone());
        // A legacy auth provider runs a command while the client is built.
        let client = tokio::task::spawn_blocking(|| Client::try_from(config)).await??;
        Ok(Session { client, config: kept, server: server.finish() })
    }

    /// Returns when it is time to sign in again, and says whether the session ever worked.
    async fn beat(&mut self, session: Session) -> bool {
        let mut worked = false;
        loop {
            let answer = Call::get("/version".to_owned()).within(HEARTBEAT_DEADLINE).send(&session.client).await;
            let pause = answer.as_ref().err().map_or(HEARTBEAT, |error| error.retry_after().max(HEARTBEAT));
            match answer {
                // Any answer about rights shows that the server is there.
                Ok(_) | Err(ClusterError::Refused { code: 403 | 404 | 429, .. }) => {}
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
            self.store.update(|index| index.watches.heard(now()));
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
