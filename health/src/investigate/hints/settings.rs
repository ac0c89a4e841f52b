//! Finds the settings in a command line and an env that say where the program itself listens.

use super::{Named, is_any_address, is_loopback};
use crate::Container;
use crate::model::app_protocol;
use crate::probe_check::Env;

/// A name that ends in one of these words holds a port or an address.
const ADDRESS_WORDS: [&str; 8] = ["port", "ports", "addr", "address", "listen", "bind", "urls", "http"];
/// With one of these words, that address is the program's own.
const OWN_WORDS: &str = "http https server listen listener bind app web api ui grpc health healthz probe management \
    admin container aspnetcore jetty uvicorn flask";
/// With one of these words, a setting is about another program, or is a credential.
const PEER_WORDS: &str = "db database redis cache smtp mail proxy upstream backend remote target client peer broker \
    kafka s3 ldap oidc oauth auth otel webhook external public advertised node service secret token key password";
/// The last words of a name that holds a path prefix, without their separators.
const PREFIX_NAMES: [&str; 16] = [
    "contextpath",
    "basepath",
    "rootpath",
    "pathbase",
    "subpath",
    "relativepath",
    "routeprefix",
    "pathprefix",
    "urlprefix",
    "apiprefix",
    "urlpath",
    "urlroot",
    "scriptname",
    "baseurl",
    "healthpath",
    "healthcheckpath",
];
/// The path of these URLs is the prefix under which Grafana and Prometheus serve.
const OWN_URL_NAMES: [&str; 2] = ["rooturl", "webexternalurl"];
const OPTION_SUFFIXES: [&str; 4] = ["_OPTS", "_OPTIONS", "_ARGS", "_FLAGS"];
const MAX_WORDS: usize = 1_000;

pub(super) fn read(env: &Env, container: &Container, add: &mut impl FnMut(Named<'_>)) {
    let options = env.variables().filter(|(name, _)| OPTION_SUFFIXES.iter().any(|suffix| name.ends_with(suffix)));
    let texts = env.arguments().iter().map(String::as_str).chain(options.map(|(_, value)| value));
    let words = texts.flat_map(str::split_whitespace).take(MAX_WORDS).map(|word| word.trim_matches(['"', '\'', ';']));
    let words: Vec<&str> = words.collect();
    let follows_flag =
        |place: usize| words[..place].last().is_some_and(|word| word.starts_with('-') && !word.contains('='));
    for (place, word) in words.iter().enumerate() {
        let flag = word.strip_prefix("-D").or(word.starts_with('-').then(|| word.trim_start_matches('-')));
        let next = || words.get(place + 1).copied().unwrap_or_default();
        let (name, value) = match flag.map(|flag| flag.split_once('=').unwrap_or((flag, next()))) {
            Some(("p", value)) => ("port", value),
            Some(("b", value)) => ("bind", value),
            Some(setting) => setting,
            // Some programs take the address without a flag, as in `runserver 0.0.0.0:8000`.
            None if word.starts_with("0.0.0.0:") && !follows_flag(place) => ("listen", *word),
            None => continue,
        };
        setting(name, value, env, container, add);
    }
    for (name, value) in env.variables().take(MAX_WORDS) {
        // `SEARCH_API_PORT` beside `SEARCH_API_HOST` is the port of a peer.
        let host_name = name.strip_suffix("PORT").map(|start| format!("{start}HOST"));
        let is_remote = |(other, host): (&str, &str)| {
            Some(other) == host_name.as_deref() && other != "HOST" && !is_any_address(host) && !is_loopback(host)
        };
        if host_name.is_none() || !env.variables().any(is_remote) {
            setting(name, value, env, container, add);
        }
    }
}

fn setting(name: &str, value: &str, env: &Env, container: &Container, add: &mut impl FnMut(Named<'_>)) {
    let name = separated(name);
    let words =
        Vec::from_iter(name.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty()));
    let has_any = |list: &str| list.split_whitespace().any(|word| words.contains(&word));
    let joined = words.concat();
    let is_own_url = OWN_URL_NAMES.iter().any(|end| joined.ends_with(end));
    let is_prefix = joined == "prefix" || PREFIX_NAMES.iter().any(|end| joined.ends_with(end));
    let [before @ .., last] = words.as_slice() else { return };
    if (has_any(PEER_WORDS) && !is_own_url) || !(is_own_url || is_prefix || ADDRESS_WORDS.contains(last)) {
        return;
    }
    let Some(value) = env.expand(value.trim_matches(['"', '\''])) else { return };
    let (authority, path) = match value.split_once("://") {
        Some((_, rest)) => rest.split_once(['/', ';']).unwrap_or((rest, "")),
        None => (value.as_str(), ""),
    };
    if is_own_url || is_prefix {
        return add(Named::Prefix(if value.starts_with('/') {
            &value
        } else if is_own_url {
            path
        } else {
            ""
        }));
    }
    let is_named_for_it = |word: &&str| {
        app_protocol::words(&container.name).chain(app_protocol::words(container.image_name())).any(|own| own == *word)
    };
    let (host, port) = authority.rsplit_once(':').unwrap_or(("", authority));
    if let Ok(port) = port.parse()
        && (has_any(OWN_WORDS) || before.iter().all(is_named_for_it))
    {
        add(Named::Address { about: &name, host: host.trim_matches(['[', ']']), port });
    }
}

/// Turns `httpPort` into `http-port`.
fn separated(name: &str) -> String {
    let mut text = String::new();
    let mut follows_small = false;
    for letter in name.chars() {
        text.extend((follows_small && letter.is_ascii_uppercase()).then_some('-'));
        text.push(letter.to_ascii_lowercase());
        follows_small = letter.is_ascii_lowercase();
    }
    text
}
