use health::Kind;
use health::redact::{self, MASK};
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::json;

use crate::support::{object, read, seeded};

fn script(text: &str) -> Vec<String> {
    vec!["sh".into(), "-c".into(), text.into()]
}

#[test]
fn a_credential_in_a_script_is_hidden_and_nothing_else() {
    for pattern in [
        "mysqladmin ping -uroot -p§ --silent",
        "mysqladmin ping --password='§'",
        "mongosh -u root -p § --eval 1",
        "mongo --eval \"db.auth(§)\"",
        "redis-cli -h mysql-cache -p 6379 -a § ping",
        "redis-cli -u redis://:§@cache:6379 ping",
        "redis-cli AUTH §",
        "PGPASSWORD=§ psql -c 'select 1'",
        "psql postgres://app:§@db/app",
        "curl -u admin:§ localhost",
        "curl -u 'admin:§' localhost",
        "curl -u admin:\"§\" localhost",
        "curl -uadmin:§ localhost",
        "curl -fsu admin:§ localhost",
        "curl -H 'Authorization: §' localhost",
        "curl -H \"X-Api-Key: §\" localhost",
        "curl 'localhost/health?full=1&access_token=§&x=1'",
        r#"curl -d '{"password": "§"}' localhost"#,
        r#"curl -d "{\"password\":\"§\"}" localhost"#,
        "check.exe /password:§",
        "check ${DB_PASSWORD:-§} now",
    ] {
        let hidden = redact::command(&script(&pattern.replace('§', "hunter2")));
        assert_eq!(hidden, script(&pattern.replace('§', MASK)));
    }
}

#[test]
fn an_argument_that_no_shell_splits_is_hidden_to_its_end() {
    for pattern in ["mysqladmin -p§ ping", "redis-cli -a § ping", "curl -u me:§ localhost", "env PGPASSWORD=§ psql"]
    {
        let with = |secret: &str| pattern.split(' ').map(|word| word.replace('§', secret)).collect::<Vec<_>>();
        assert_eq!(redact::command(&with("a b;c&'d")), with(MASK));
    }
}

#[test]
fn innocent_text_is_left_alone() {
    for text in [
        "Readiness probe failed: HTTP probe failed with statuscode: 401",
        r#"Get "http://auth:8080/healthz": dial tcp 10.0.0.7:8080: connect: connection refused"#,
        r#"Back-off pulling image "example.com/team/auth:v2""#,
        "couldn't find key password in Secret shop/db",
        "open /etc/tls/tls.key: no such file or directory",
        "missing bearer token",
        "nc -z session:6379",
        "pg_isready -h mongo-proxy -p 5432",
        "redis-cli -u redis://cache:6379 ping",
        "etcdctl --key=/etc/etcd/peer.key endpoint health",
        r#"mysqladmin -p"${root_password}" ping"#,
        r#"if [ -n "${DB_PASSWORD:-}" ]; then PGPASSWORD=$DB_PASSWORD psql; fi"#,
        r#"curl -H "Authorization: Bearer $(cat /run/token)" localhost"#,
    ] {
        assert_eq!(redact::text(text), text);
    }
}

#[test]
fn a_setting_keeps_its_shape() {
    let probe = |secret: &str| {
        let headers = json!([{"name": "Cookie", "value": secret}, {"name": "Host", "value": "shop"}]);
        json!({"httpGet": {"path": format!("/?key={secret}"), "port": "http", "httpHeaders": headers}, "periodSeconds": 5})
    };
    assert_eq!(redact::setting(&probe("hunter2")), probe(MASK));
}

#[test]
fn a_secret_that_a_probe_echoes_is_hidden_whole() {
    let command = script("check --token=hunter --password=hunter22 --secret=•• --key=••");
    let stored = object(Kind::Pod, json!({"livenessProbe": {"exec": {"command": command}}}));
    let workload = read(Kind::Pod, &stored);
    assert_eq!(redact::output("hunter22 is wrong", &workload.template.containers[0]), format!("{MASK} is wrong"));
}

fn fragments() -> impl Strategy<Value = String> {
    let pieces =
        "mysql|curl|-p|-u|--key|key|token|Bearer|db.auth(|://|@|:|:-|=| |\n|\"|'|\\|/|.|${|$(|}|é|🦀|\u{1e}|\u{a0}";
    let piece = prop_oneof![9 => select(pieces.split('|').collect::<Vec<_>>()).prop_map(str::to_owned), 1 => any::<char>().prop_map(String::from)];
    prop::collection::vec(piece, 0..12).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4096, ..seeded() })]

    #[test]
    fn any_command_keeps_its_arguments_and_changes_only_by_masks(command in prop::collection::vec(fragments(), 0..5)) {
        let hidden = redact::command(&command);
        prop_assert_eq!(hidden.len(), command.len());
        for (before, after) in command.iter().zip(&hidden) {
            prop_assert!(before == after || after.contains(MASK));
        }
    }
}

/// A rule that read ahead again at every word would take hours here.
#[test]
fn a_megabyte_of_near_misses_is_read_to_its_end() {
    for piece in
        ["-u=", "-u='", "a://", "key=/a.", "--key\u{1e}/a.", "pw=$(", "\"", "key: no ", "a:", "pw is ", "pw = "]
    {
        let text = piece.repeat(1_000_000 / piece.len()) + "\u{1e}token=hunter2";
        assert!(redact::text(&text).ends_with(MASK), "{piece}");
    }
}
