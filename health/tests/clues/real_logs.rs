//! Excerpts of what real programs wrote when each fault was provoked. The labels are a model's.

use health::clues::Ending::{self, Exited, Running, Stopped};

use crate::support::{read, shown, summary};

/// Each row has a file, its ending, the summary of its fault and a part of the telling line.
pub(crate) const FAULTS: [(&str, Ending, &str, &str); 20] = [
    ("c-other", Exited, "Other Database", "Wrong signature"),
    ("c-timeout", Running, "Timeout 10.96.0.21:8080", "upstream timed out"),
    ("go-forbidden", Running, "Forbidden Kubernetes system:serviceaccount:shop:worker", "is forbidden"),
    ("go-permission", Exited, "Permission /srv/data/queries.active", "permission denied"),
    ("java-config", Exited, "Config payment.api-key", "Could not resolve placeholder"),
    ("java-port-taken", Exited, "PortTaken :8214", "was already in use"),
    ("java-refused", Exited, "Refused orders-db.data.svc.cluster.local:5432 Database", "refused"),
    ("node-dns", Stopped, "Dns db.shop.invalid Database", "ENOTFOUND"),
    ("node-heap", Exited, "Heap", "JavaScript heap out of memory"),
    ("node-port-taken", Exited, "PortTaken :::8175", "EADDRINUSE"),
    ("node-tls", Running, "Tls auth", "self-signed certificate"),
    ("perl-login", Running, "Login postgres:5432 Database app", "password authentication failed"),
    ("python-config", Exited, "Config DJANGO_SECRET_KEY", "KeyError"),
    ("python-lock", Exited, "Lock Database", "database is locked"),
    ("python-login", Stopped, "Login 10.96.0.10:5432 Database app", "password authentication failed"),
    ("ruby-missing", Exited, "Missing bootsnap/setup", "cannot load such file"),
    ("ruby-overloaded", Exited, "Overloaded 10.96.0.11:5432 Database", "too many clients"),
    ("rust-config", Exited, "Config MEILI_MASTER_KEY", "master key"),
    ("sh-disk-full", Exited, "DiskFull /srv/data/assets.tar", "No space left"),
    ("sh-missing", Exited, "Missing dockerize", "command not found"),
];
/// Each of these logs has errors that tell nothing. The last column is a listener.
pub(crate) const SOUND: [(&str, Ending, &str); 7] = [
    ("c-sound", Stopped, "127.0.0.1:8433"),
    ("go-sound", Stopped, ":::8253"),
    ("java-sound", Running, ":8229/orders"),
    ("node-sound", Stopped, "0.0.0.0:8196"),
    ("perl-sound", Running, ":8388"),
    ("python-sound", Running, "0.0.0.0:8148"),
    ("sh-sound", Running, "0.0.0.0:8418"),
];

pub(crate) fn log(name: &str) -> String {
    std::fs::read_to_string(format!("{}/tests/clues/logs/{name}.log", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

#[test]
fn the_telling_line_comes_first_with_its_kind() {
    for (name, ending, expected, telling) in FAULTS {
        let reading = read(&log(name), ending);
        assert_eq!(reading.faults.first().map(summary).as_deref(), Some(expected), "{name}");
        assert!(reading.faults[0].text.contains(telling), "{name}: {}", reading.faults[0].text);
        assert_eq!(reading.faults[0].is_fatal, ending == Exited, "{name}");
    }
}

#[test]
fn a_sound_log_has_a_listener_and_no_fault() {
    for (name, ending, expected) in SOUND {
        let reading = read(&log(name), ending);
        assert_eq!(reading.faults, [], "{name}");
        assert_eq!((reading.is_stuck, reading.stop_signal.is_some()), (false, ending == Stopped), "{name}");
        let listeners =
            reading.listeners.iter().map(|it| shown(&it.address) + it.prefix.as_deref().unwrap_or_default());
        assert!(listeners.clone().any(|listener| listener == expected), "{name}: {:?}", Vec::from_iter(listeners));
    }
}

#[test]
fn a_script_that_waits_for_its_database_is_stuck() {
    let reading = read(&log("sh-refused"), Running);
    assert_eq!(Vec::from_iter(reading.faults.iter().map(summary)), ["Refused orders-db:5432 Database"]);
    assert_eq!((reading.is_stuck, reading.faults[0].repeats), (true, 5));
    assert_eq!(reading.last_line.as_ref(), Some(&reading.faults[0].text));
}
