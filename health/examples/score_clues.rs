//! Scores the log reader on a folder of labelled logs: `cargo run -p health --example score_clues FOLDER [--misses]`.
//!
//! `labels.tsv` has a header and the columns `file`, `ending`, `kind`, `telling`, `host`, `port`, `path` and `account`.
//! A `-` is no value, and a log without a kind is sound. `telling` is a part of the right line, or several with ` || `
//! between them. For a sound log, the labels are those of its listener.

use std::collections::HashMap;
use std::error::Error;
use std::fs;
use std::path::Path;

use health::clues::{self, Address, Ending, Reading};
use health::{Template, redact};

type Labels<'a> = HashMap<&'a str, &'a str>;

fn main() -> Result<(), Box<dyn Error>> {
    let folder = std::env::args().nth(1).ok_or("give a folder that has labels.tsv")?;
    let shows_misses = std::env::args().any(|argument| argument == "--misses");
    let table = fs::read_to_string(Path::new(&folder).join("labels.tsv"))?;
    let mut rows = table.lines().filter(|row| !row.is_empty()).map(|row| row.split('\t'));
    let header = rows.next().ok_or("labels.tsv is empty")?;
    let mut totals: Vec<(&str, u32, u32)> = Vec::new();
    for row in rows {
        let labels: Labels = header.clone().zip(row).filter(|(_, value)| *value != "-").collect();
        let file = labels.get("file").ok_or("a row has no file")?;
        let written = String::from_utf8_lossy(&fs::read(Path::new(&folder).join(file))?).into_owned();
        let ending = match labels.get("ending").copied() {
            Some("exited") => Ending::Exited,
            Some("stopped") => Ending::Stopped,
            _ => Ending::Running,
        };
        let reading = clues::read(&redact::log(&written.as_str().into(), &Template::default()), ending);
        let marks = marks(&labels, &reading);
        for &(measure, is_right) in &marks {
            match totals.iter_mut().find(|total| total.0 == measure) {
                Some(total) => *total = (measure, total.1 + u32::from(is_right), total.2 + 1),
                None => totals.push((measure, u32::from(is_right), 1)),
            }
        }
        let missed = Vec::from_iter(marks.iter().filter(|(_, is_right)| !is_right).map(|(measure, _)| *measure));
        if shows_misses && !missed.is_empty() {
            let wanted = ["ending", "kind", "telling", "host", "port", "path", "account"]
                .map(|key| labels.get(key).unwrap_or(&"-"));
            println!("{file}: {}\n  wanted {wanted:?}\n  got {:?}", missed.join("; "), reading.faults.first());
            if !labels.contains_key("kind") {
                println!("  listeners {:?}", reading.listeners);
            }
        }
    }
    for (measure, right, of) in totals {
        println!("{right:4} of {of:<4} {measure}");
    }
    Ok(())
}

/// Returns each measure that applies to a log, and whether the reading meets it.
fn marks(labels: &Labels, reading: &Reading) -> Vec<(&'static str, bool)> {
    let host = |address: &Address| address.host.clone();
    let port = |address: &Address| address.port.map(|port| port.to_string());
    let compare = |measure, key, found: Option<String>| Some((measure, found.as_deref() == Some(*labels.get(key)?)));
    let Some(kind) = labels.get("kind") else {
        let has_port = |wanted: &&str| reading.listeners.iter().any(|it| port(&it.address).as_deref() == Some(*wanted));
        let listener = labels.get("port").map(|wanted| ("listener's port", has_port(wanted)));
        return [("sound log not blamed", reading.faults.is_empty())].into_iter().chain(listener).collect();
    };
    let first = reading.faults.first();
    let telling = labels.get("telling").unwrap_or(&"");
    let is_telling = first.is_some_and(|fault| telling.split(" || ").any(|part| fault.text.contains(part)));
    let is_kind = first.is_some_and(|fault| serde_json::json!(fault.kind) == *kind);
    let address = first.and_then(|fault| fault.address.as_ref());
    let details = [
        compare("host", "host", address.and_then(host)),
        compare("port", "port", address.and_then(port)),
        compare("path", "path", first.and_then(|fault| fault.path.clone())),
        compare("account", "account", first.and_then(|fault| fault.account.clone())),
    ];
    let main = [("telling line first", is_telling), ("right kind", is_kind), ("both", is_telling && is_kind)];
    main.into_iter().chain(details.into_iter().flatten()).collect()
}
