//! Proposes the readiness command of a data store. probescope runs no command by itself, so it is never verified.

use serde_json::json;

use super::{Basis, Step};
use crate::model::app_protocol::DataStore;
use crate::rules::fix;
use crate::{Container, Field, Seconds};

const QUICK_CLIENT_TIMEOUT: Seconds = Seconds(5);
/// These clients start a JVM, an Erlang node or Node.js for each check.
const SLOW_CLIENT_TIMEOUT: Seconds = Seconds(20);

pub(super) fn readiness(container: &Container, store: DataStore, port: u16) -> Step {
    let (script, seconds) = match store {
        // `redis-cli` exits with 0 for `LOADING` too. `NOAUTH` shows that the server answers, and needs no password.
        DataStore::Redis => (format!("redis-cli -p {port} ping | grep -qE 'PONG|NOAUTH'"), QUICK_CLIENT_TIMEOUT),
        // While the image sets up a new database, a temporary server listens only on the Unix socket.
        DataStore::Postgres => (format!("pg_isready -h 127.0.0.1 -p {port} -U postgres"), QUICK_CLIENT_TIMEOUT),
        DataStore::MySql => {
            let client = if container.image_name().contains("mariadb") { "mariadb-admin" } else { "mysqladmin" };
            (format!("{client} ping -h 127.0.0.1 -P {port}"), QUICK_CLIENT_TIMEOUT)
        }
        DataStore::MongoDb => (format!("mongosh --quiet --port {port} --eval 'db.hello()'"), SLOW_CLIENT_TIMEOUT),
        DataStore::RabbitMq => ("rabbitmq-diagnostics -q check_running".to_owned(), SLOW_CLIENT_TIMEOUT),
        DataStore::Cassandra => ("nodetool statusbinary | grep -qx running".to_owned(), SLOW_CLIENT_TIMEOUT),
        DataStore::ZooKeeper => ("zkServer.sh status".to_owned(), SLOW_CLIENT_TIMEOUT),
    };
    let command = match shell_words::split(&script) {
        Ok(words) if !script.contains(" | ") => words,
        _ => vec!["sh".to_owned(), "-c".to_owned(), script.clone()],
    };
    let probe = json!({
        "exec": {"command": command},
        "periodSeconds": seconds.max(Seconds(10)),
        "timeoutSeconds": seconds,
        "failureThreshold": 3,
    });
    let text = format!(
        "Port {port} is taken to be for {}, so no HTTP was sent to it. This is that server's own readiness command. It is \
         not verified: the image must have `{}`, and TLS needs more options. No liveness probe is proposed, because a \
         restart can interrupt a recovery.",
        store.name(),
        script.split(' ').next().unwrap_or_default(),
    );
    Step { changes: vec![fix::replace(container, Field::ReadinessProbe, probe)], text, basis: Basis::Default }
}
