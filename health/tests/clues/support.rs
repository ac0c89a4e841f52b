use health::clues::{self, Address, Ending, Fault, Reading};
use health::{Template, redact};
use proptest::test_runner::{Config, RngSeed};

pub(crate) fn seeded() -> Config {
    Config { cases: 512, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

pub(crate) fn redacted(log: &str) -> String {
    redact::log(&log.into(), &Template::default())
}

pub(crate) fn read(log: &str, ending: Ending) -> Reading {
    clues::read(&redacted(log), ending)
}

/// Writes the kind of a fault and all that can be looked up, as in `Login db:5432 Database app`.
pub(crate) fn summary(fault: &Fault) -> String {
    let Fault { kind, address, peer, path, account, name, .. } = fault.clone();
    let parts =
        [Some(format!("{kind:?}")), address.as_ref().map(shown), peer.map(|it| format!("{it:?}")), path, account, name];
    Vec::from_iter(parts.into_iter().flatten()).join(" ")
}

pub(crate) fn shown(address: &Address) -> String {
    address.host.clone().unwrap_or_default() + &address.port.map(|port| format!(":{port}")).unwrap_or_default()
}
