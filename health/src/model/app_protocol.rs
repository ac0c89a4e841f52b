//! Tells which protocol a port speaks, from its number, its names and its `appProtocol`.

use serde::{Deserialize, Serialize};

use crate::Container;
use crate::model::service::ServicePort;

#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, PartialEq, Serialize)]
pub enum AppProtocol {
    #[default]
    Unknown,
    Http,
    Grpc,
    Store(DataStore),
    /// It is not HTTP, and no readiness command is known for it.
    Other,
}

/// A server whose image has a command that tells whether it is ready.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
pub enum DataStore {
    Redis,
    Postgres,
    MySql,
    MongoDb,
    RabbitMq,
    Cassandra,
    ZooKeeper,
}

/// Each store, with the words that name it and its usual ports.
const STORES: [(DataStore, &[&str], &[u16]); 7] = [
    (DataStore::Redis, &["redis", "valkey", "keydb", "sentinel"], &[6379, 26379]),
    (DataStore::Postgres, &["postgres", "postgresql", "pg", "pgsql", "psql", "postgis"], &[5432]),
    (DataStore::MySql, &["mysql", "mariadb"], &[3306]),
    (DataStore::MongoDb, &["mongo", "mongod", "mongos", "mongodb"], &[27017, 27018, 27019]),
    (DataStore::RabbitMq, &["amqp", "amqps", "rabbitmq"], &[5671, 5672]),
    (DataStore::Cassandra, &["cassandra", "cql"], &[9042]),
    (DataStore::ZooKeeper, &["zookeeper", "zk"], &[2181]),
];
const HTTP_WORDS: &str = "http https h2c web ws wss rest ui metrics prom prometheus exporter health healthz";
const OTHER_WORDS: &str = "memcache memcached kafka nats mqtt mqtts stomp smtp smtps imap imaps pop ftp sftp ssh dns \
    ldap ldaps mssql oracle pgbouncer mysqlx sql db database bolt thrift syslog statsd jdwp epmd gossip xmpp sip rtmp nfs";
const OTHER_PORTS: [u16; 33] = [
    21, 22, 25, 53, 110, 143, 389, 465, 587, 636, 993, 995, 1433, 1521, 1883, 2049, 2888, 3888, 4222, 4369, 5222, 6222,
    6432, 7687, 8883, 9092, 9300, 11211, 24224, 25672, 26257, 61613, 61616,
];

impl AppProtocol {
    /// Reads the name of a port, such as `tcp-redis`.
    pub(crate) fn of_name(name: &str) -> AppProtocol {
        let name = name.to_ascii_lowercase();
        let words: Vec<&str> = words(&name).collect();
        let has_any = |list: &str| list.split_whitespace().any(|word| words.contains(&word));
        if has_any(HTTP_WORDS) {
            return AppProtocol::Http;
        }
        if has_any("grpc grpcs") {
            return AppProtocol::Grpc;
        }
        if let Some(store) = words.iter().find_map(|word| DataStore::named(word)) {
            return AppProtocol::Store(store);
        }
        // For Istio, `tcp` and `tcp-NAME` are not HTTP. Generators write `tcp-8080` and `8080-tcp` for any port.
        let is_opaque = name == "tcp" || (name.starts_with("tcp-") && words.len() > 1);
        if is_opaque || has_any(OTHER_WORDS) { AppProtocol::Other } else { AppProtocol::Unknown }
    }

    /// Reads the `appProtocol` of a Service's port. Unlike a name, each value of it names a protocol.
    pub(crate) fn of_field(value: &str) -> AppProtocol {
        match AppProtocol::of_name(value) {
            AppProtocol::Unknown if !value.is_empty() => AppProtocol::Other,
            protocol => protocol,
        }
    }

    /// Returns what `port` of `container` speaks. If the signs disagree, the one that forbids HTTP wins.
    pub fn of_port(container: &Container, port: u16, service_ports: &[ServicePort]) -> AppProtocol {
        let targeting = || service_ports.iter().filter(|sent| sent.number_in(container) == Some(port));
        let by_field = AppProtocol::strictest(targeting().map(|sent| sent.app_protocol));
        let own_names = container.ports.iter().filter(|own| own.number == port).filter_map(|own| own.name.as_deref());
        let by_name = AppProtocol::strictest(
            own_names.map(AppProtocol::of_name).chain(targeting().map(|sent| sent.protocol_of_name)),
        );
        let by_number = STORES.iter().find(|(.., ports)| ports.contains(&port)).map(|(store, ..)| *store);
        let by_image = DataStore::named(container.image_name());
        match (by_field, by_name) {
            (AppProtocol::Http | AppProtocol::Grpc | AppProtocol::Store(_), _) => by_field,
            (_, AppProtocol::Store(_)) => by_name,
            // `helm create` names every port `http`, so that name does not overrule the number of a data store.
            _ if let Some(store) = by_number => AppProtocol::Store(store),
            (AppProtocol::Unknown, AppProtocol::Http | AppProtocol::Grpc) => by_name,
            _ if let Some(store) = by_image => AppProtocol::Store(store),
            (AppProtocol::Unknown, AppProtocol::Unknown) if !OTHER_PORTS.contains(&port) => AppProtocol::Unknown,
            _ => AppProtocol::Other,
        }
    }

    fn strictest(signs: impl Iterator<Item = AppProtocol>) -> AppProtocol {
        let strictness = |protocol: &AppProtocol| match protocol {
            AppProtocol::Unknown => 0,
            AppProtocol::Grpc => 1,
            AppProtocol::Http => 2,
            AppProtocol::Other => 3,
            AppProtocol::Store(_) => 4,
        };
        signs.max_by_key(strictness).unwrap_or_default()
    }

    /// Returns whether probescope may send HTTP or gRPC of its own. Redis, for one, logs that as an attack.
    pub fn may_get_http(self) -> bool {
        !matches!(self, AppProtocol::Store(_) | AppProtocol::Other)
    }
}

impl DataStore {
    fn named(word: &str) -> Option<DataStore> {
        STORES.iter().find(|(_, words, _)| words.contains(&word)).map(|(store, ..)| *store)
    }

    pub(crate) const fn name(self) -> &'static str {
        match self {
            DataStore::Redis => "Redis",
            DataStore::Postgres => "PostgreSQL",
            DataStore::MySql => "MySQL",
            DataStore::MongoDb => "MongoDB",
            DataStore::RabbitMq => "RabbitMQ",
            DataStore::Cassandra => "Cassandra",
            DataStore::ZooKeeper => "ZooKeeper",
        }
    }
}

/// Splits a name into its words. A number at the end of a word, as in `http2` or `redis0`, is left out.
pub(crate) fn words(name: &str) -> impl Iterator<Item = &str> {
    let parts = name.split(|letter: char| !letter.is_ascii_alphanumeric());
    parts.map(|part| part.trim_end_matches(|letter: char| letter.is_ascii_digit())).filter(|word| !word.is_empty())
}

/// Returns whether a port with this name serves metrics or a debugger, and not the requests of users.
pub(crate) fn is_auxiliary_port(name: &str) -> bool {
    const PARTS: [&str; 8] = ["metric", "exporter", "prometheus", "telemetry", "debug", "pprof", "jmx", "jdwp"];
    PARTS.iter().any(|part| name.contains(part)) || words(name).any(|word| ["prom", "stats"].contains(&word))
}

/// Returns whether a port's name says that it is for operators or tools, and not for the application's clients.
pub(crate) fn is_side_port(name: &str) -> bool {
    const PARTS: [&str; 8] = ["admin", "manage", "mgmt", "actuator", "monitor", "health", "probe", "internal"];
    is_auxiliary_port(name) || PARTS.iter().any(|part| name.contains(part)) || words(name).any(|word| word == "ops")
}
