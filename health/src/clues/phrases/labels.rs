//! The words that stand next to something that can be looked up, and those that name a kind of peer.

use super::meaning::Label::{self, *};
use crate::clues::reading::Peer::{self, *};

pub(super) const LABELS: &[(Label, &str)] = &[
    (
        HostAfter,
        "(tcp|udp) lookup, enotfound, eai again, UnknownHostException, translate host name,
        $cannot resolve (host|hostname), getaddrinfo for, host not found in upstream, server can't find, bad address,
        unknown host, nslookup can't resolve, no such host is known",
    ),
    (
        MaybeHostAfter,
        "host, hostname, server (at|on), (connect|connecting|connection) to, (resolve|resolving|reach), lookup, address,
        addr, waiting (for|on), (waiting|wait) for (service|host), upstream, endpoint, (database|db|redis|service) at",
    ),
    (
        HostBefore,
        "port, name or service not known, name does not resolve, temporary failure in name resolution",
    ),
    (PortAfter, "port, ports, port s, port number"),
    (
        PathAfter,
        "file, dir, directory, folder, open, mkdir, path, permission denied, read only file system",
    ),
    (AccountAfter, "user, username, role, for login, user name, account, principal"),
    (
        NameAfter,
        "no module named, $cannot (find|locate|load) (the|) $code, could not find or load main class,
        ClassNotFoundException, NoClassDefFoundError, cannot load such file, loading shared (library|libraries),
        unable to access jarfile, can't open file, can't locate, failed opening required, load file or assembly,
        undefined (symbol|function), could not open input file, could not import module, cannot import name,
        missing script, placeholder, flag provided but not defined, exec, command not found, package called,
        $bad (configuration|config|shorthand|vm|) ($setting|argument|arguments|parameter|field|command), no such option,
        missing field, KeyError, key not found, properties under, arguments are required, spawn, could not find, flag,
        option, variable, property, setting, class, module, key, parameter, directive, missing",
    ),
    (
        NameBefore,
        "(command|) not found, exec format error, cannot execute, unbound variable, parameter (null or|) not set,
        is (required|not set|missing), must be",
    ),
    (
        PrefixAfter,
        "context path, contextpath, context root, (route|path|url|api|global) prefix, base (path|url), basepath,
        path base, root path, sub path, subpath, sub url, script name, prefix, mounted (at|on|under), web context",
    ),
];

pub(super) const PEERS: &[(Peer, &str)] = &[
    (
        Cache,
        "redis, valkey, memcached, memcache, jedis, lettuce, ioredis, predis, wrongpass, noauth, 6379, 11211, 26379",
    ),
    (
        Broker,
        "kafka, amqp, amqps, rabbit, rabbitmq, nats, mqtt, pika, broker, brokers, pulsar, activemq, 5672, 9092, 4222,
        1883",
    ),
    (
        Kubernetes,
        "system serviceaccount, api group, kubernetes default, kube apiserver, apiserver, kubernetes api,
        api v1 namespaces",
    ),
    (
        Database,
        "postgres, postgresql, psql, psycopg, psycopg2, pq, pg, pgx, npgsql, postgrex, asyncpg, mysql, mysql2, pymysql,
        mariadb, sql, sqlstate, sqlalchemy, sequelize, jdbc, hikari, pdo, mongo, mongodb, pymongo, mongoose, cassandra,
        clickhouse, database, db, password authentication failed, using password, 5432, 3306, 27017, 1433, 1521, 9042",
    ),
];
