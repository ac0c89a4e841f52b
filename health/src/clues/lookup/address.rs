//! Finds hosts and ports. Much else looks like one: a time, a line of a source file, a client and the DNS server.

use std::net::IpAddr;

use super::tokens::{self, Token};
use crate::clues::line::Line;
use crate::clues::phrases::{Label, Sign};
use crate::clues::reading::Address;
use crate::clues::record::Record;

const FILE_ENDINGS: &str = "\
    go rs py rb js mjs cjs ts java kt scala clj php c cc cpp h cs ex exs erl pl pm lua sh yaml yml json toml conf cfg \
    ini xml properties sock pid log ru";
/// The address after one of these words is not the peer's. MySQL names its client as `'user'@'host'`.
const OTHERS: [&str; 9] =
    ["'@'", "client", "from", "remote_addr", "remoteaddr", "see", "visit", "referrer", "error at"];
/// These words follow a label such as `host` in a sentence.
const NOT_HOSTS: &str = "\
    a address after all already an and any at be because broker by cache connect connection database db dependencies \
    dependency error failed for found from getaddrinfo gethostbyname host http https in information is it its kafka \
    lock lookup master mongodb mysql name no node not null of on or other port postgres postgresql ready redis \
    refused remote resolved response server service services socket tcp that the timed to undefined unix unknown \
    upstream was with";
const DNS_PORT: u16 = 53;
const MAX_ADDRESSES: usize = 8;

/// Returns the address of the peer that a line names.
pub(in crate::clues) fn address_in(line: &Line) -> Option<Address> {
    // nslookup names the DNS server like this, and Elixir the program's own.
    if line.text.starts_with("Server:") {
        return None;
    }
    let is_lookup = line.text.contains("lookup ");
    let mut found = written(line);
    found.retain(|address| !is_lookup || address.port != Some(DNS_PORT));
    let labelled = Address { host: labelled_host(line), port: labelled_port(line) };
    // nginx ends an error with the request's own `host`.
    let is_first = !line.text.contains(", host: ") && (labelled.host.is_some() || found.is_empty());
    if is_first {
        found.insert(0, labelled);
    } else if found.iter().all(|address| address.port.is_none()) && labelled.port.is_some() {
        found.push(labelled);
    }
    merge(&found)
}

/// Returns the address on which a line says that the program listens.
pub(in crate::clues) fn listen_address(line: &Line) -> Option<Address> {
    let with_port = written(line).into_iter().find(|address| address.port.is_some());
    let bare_ip = || tokens::all(line.message()).map(|(_, word)| word).find(|word| *word == "localhost" || is_ip(word));
    let bare_port =
        || tokens::all(line.message()).last().and_then(|(_, word)| port(word)).filter(|_| line.text.contains(" on "));
    with_port.or_else(|| {
        Some(Address { port: Some(labelled_port(line).or_else(bare_port)?), host: bare_ip().map(str::to_owned) })
    })
}

/// Returns the first address. Later ones add a name or a port, unless their port shows them to be another peer.
pub(super) fn merge(found: &[Address]) -> Option<Address> {
    let port = found.iter().find_map(|address| address.port);
    let same = found.iter().filter(|address| address.port.is_none() || address.port == port);
    let host = same.filter_map(|address| address.host.as_deref()).min_by_key(|host| is_ip(host));
    (host.is_some() || port.is_some()).then(|| Address { host: host.map(str::to_owned), port })
}

/// Node prints the address as properties of the error, each on its own line.
pub(super) fn of_properties(record: &Record) -> Option<Address> {
    let value = |key: &str| record.prose().find_map(|line| Some(tokens::after(line.text.strip_prefix(key)?, 0)?.text));
    let host = value("address").or_else(|| value("hostname")).filter(|host| is_host(host));
    merge(&[Address { host: host.map(str::to_owned), port: value("port").and_then(port) }])
}

/// Returns the addresses that are known by their form: URLs, `host:port` and IP addresses.
fn written(line: &Line) -> Vec<Address> {
    let text = line.message();
    let words = tokens::all(text).filter(|(start, word)| may_be_peer(line, *start, word));
    words
        .filter_map(|(start, word)| in_brackets(text, start).or_else(|| of_word(word, &text[start + word.len()..])))
        .take(MAX_ADDRESSES)
        .collect()
}

/// `word` stands at `start` in the line's message.
fn may_be_peer(line: &Line, start: usize, word: &str) -> bool {
    let text = line.message();
    let label = text[..start].trim_end_matches([' ', ':', '=', '"', '(']);
    let ends_label = |other: &&str| {
        label.get(label.len().saturating_sub(other.len())..).is_some_and(|it| it.eq_ignore_ascii_case(other))
    };
    if OTHERS.iter().any(ends_label) || text[start + word.len()..].starts_with('>') {
        return false;
    }
    // The address after a request is its client's.
    if is_ip(word) && label.rsplit(' ').take(3).any(|it| it.trim_start_matches(['(', '"']) == "GET") {
        return false;
    }
    // In `"code":403` the colon belongs to JSON.
    if word.starts_with(':') {
        return !text[..start].strip_suffix('"').is_some_and(|key| key.ends_with(char::is_alphanumeric));
    }
    let is_link = word.starts_with("http") && word.matches(':').count() < 2 && !line.has(Sign::Listening);
    let is_advised = line.has(Sign::Advice) && !label.ends_with(" for");
    !(is_link && (is_advised || start == 0 || is_docs(word)))
}

fn is_docs(url: &str) -> bool {
    ["//docs.", "/docs/", "/wiki/", "//aka.ms", "//sqlalche.me", "//errors.", "/issues"]
        .iter()
        .any(|part| url.contains(part))
}

/// Reads `[::1]:80`, and Python's `('db', 80)`.
fn in_brackets(text: &str, start: usize) -> Option<Address> {
    let near = &text[start..text.floor_char_boundary(start + 80)];
    let (host, rest) = match &text[..start] {
        before if before.ends_with("('") => near.split_once("', ")?,
        before if before.ends_with('[') => near.split_once("]:").filter(|(host, _)| is_ip(host))?,
        before if before.ends_with("::]") => ("::", near.strip_prefix(':')?),
        _ => return None,
    };
    let port = port(rest.split(|character: char| !character.is_ascii_digit()).next()?)?;
    Some(Address { host: is_host(host).then(|| host.to_owned()), port: Some(port) })
}

fn of_word(word: &str, after: &str) -> Option<Address> {
    // bash opens a connection as if it were a file.
    if let Some((host, number)) = word.strip_prefix("/dev/tcp/").and_then(|rest| rest.split_once('/')) {
        return Some(Address { host: is_host(host).then(|| host.to_owned()), port: port(number) });
    }
    let url = word.split_once("://").filter(|(scheme, _)| !matches!(*scheme, "file" | "unix" | "jar:file"));
    let authority = match url {
        Some((_, rest)) => rest.rsplit('@').next()?.split(['/', '?']).next()?,
        None => ["tcp:", "tcp/", "ipv4:"].iter().find_map(|network| word.strip_prefix(network)).unwrap_or(word),
    };
    // Java writes `name/10.0.0.1:80`, and `name/<unresolved>:80`.
    if let Some(rest) = after.strip_prefix("<unresolved>:") {
        let port = rest.split(|character: char| !character.is_ascii_digit()).next().and_then(port);
        return Some(Address { host: word.strip_suffix('/').filter(|host| is_host(host)).map(str::to_owned), port });
    }
    let Some((host, number)) = authority.rsplit_once(':') else {
        let is_address = if url.is_some() { is_host(authority) } else { is_ip(authority) };
        return is_address.then(|| Address { host: Some(authority.to_owned()), port: None });
    };
    let port = port(number.split('/').next()?)?;
    let host = match host.split_once('/') {
        Some((name, ip)) if is_ip(ip) => {
            if name.is_empty() {
                ip
            } else {
                name
            }
        }
        _ => host,
    };
    let is_any = matches!(host, "" | "*" | "+" | ".");
    let is_plausible = url.is_some() || is_ip(host) || port >= 80;
    (is_any || (is_host(host) && is_plausible))
        .then(|| Address { host: (!is_any).then(|| host.to_owned()), port: Some(port) })
}

fn labelled_host(line: &Line) -> Option<String> {
    let after = |label| line.labels(label).filter_map(|span| tokens::after(&line.text, span.end));
    let before = line.labels(Label::HostBefore).filter_map(|span| tokens::before(&line.text, span.start));
    let is_english = |token: &Token| NOT_HOSTS.split(' ').any(|word| word.eq_ignore_ascii_case(token.text));
    let is_distinct = |token: &Token| token.is_marked || token.text.contains(['.', '-']);
    let is_awaited =
        |token: &Token| line.has(Sign::Waiting) && line.text.trim_end_matches(['.', ' ']).ends_with(token.text);
    let is_before_port = |token: &Token| line.text.contains(&format!("to {} port ", token.text));
    let sure = after(Label::HostAfter)
        .filter(|token| token.is_marked || !is_english(token) || !token.text.contains(char::is_uppercase));
    let maybe = after(Label::MaybeHostAfter)
        .take(MAX_ADDRESSES)
        .filter(|token| is_distinct(token) || is_before_port(token) || (is_awaited(token) && !is_english(token)));
    // In `ping: db: …` the word is a host. In `cannot fetch: …` it ends the program's own words.
    let is_step = |Token { text, .. }: &Token| {
        !text.contains(['.', '-'])
            && line.text.contains(&format!("{text}: "))
            && !line.text.contains(&format!(": {text}: "))
    };
    let before = before.take(MAX_ADDRESSES).filter(|token| is_distinct(token) && !token.text.ends_with('.'));
    let hosts = sure.chain(maybe).chain(before.filter(|token| !is_english(token) && !is_step(token)));
    let hosts = hosts.map(|token| {
        token.text.split_once(':').filter(|(_, number)| port(number).is_some()).map_or(token.text, |(host, _)| host)
    });
    hosts.filter(|host| is_host(host)).min_by_key(|host| is_ip(host)).map(str::to_owned)
}

fn labelled_port(line: &Line) -> Option<u16> {
    line.labels(Label::PortAfter).find_map(|span| port(tokens::after(&line.text, span.end)?.text))
}

fn port(number: &str) -> Option<u16> {
    number.parse().ok().filter(|port| *port > 0 && !number.starts_with(['0', '+']))
}

fn is_ip(text: &str) -> bool {
    text.parse::<IpAddr>().is_ok()
}

/// A name in the cluster has no capitals, which tells it from the name of a class.
fn is_host(text: &str) -> bool {
    let is_name = text.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"-._".contains(&byte));
    let is_file = text.rsplit_once('.').is_some_and(|(_, ending)| FILE_ENDINGS.split(' ').any(|known| known == ending));
    is_ip(text) || (is_name && text.starts_with(|first: char| first.is_ascii_lowercase()) && !is_file)
}
