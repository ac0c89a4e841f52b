//! The format of a recording: one line of JSON for each thing that happened to a scenario.

use std::fs;
use std::path::{Path, PathBuf};

use health::Time;
use health::probe_check::{Answer, Fault};
use health::redact::Unredacted;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct Entry {
    /// The second in which it arrived.
    pub(crate) at: Time,
    #[serde(flatten)]
    pub(crate) what: What,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum What {
    /// A watch event. `patch` leads from the object's last state, or from null, to the new one.
    Changed {
        id: ObjectId,
        patch: json_patch::Patch,
    },
    Deleted(ObjectId),
    /// A reading of the kubelet's `/metrics/probes`.
    Counters(Vec<Counted>),
    /// The whole log of one life, by the id of its container. Each line has its time.
    Log {
        container_id: String,
        text: String,
    },
    /// A reading of the kubelet's `/metrics/cadvisor`, in the order: pod, container, periods, throttled periods.
    Throttled(String, String, u64, u64),
    Investigate {},
    Answered {
        request: String,
        answer: Answered,
        took_ms: u64,
    },
    End {},
}

/// The API version, kind and name.
pub(crate) type ObjectId = (String, String, String);

/// The counters of one probe, in the order: pod, uid, container, probe, passes, failures, mean microseconds.
pub(crate) type Counted = (String, String, String, String, u32, u32, Option<u32>);

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Answered {
    Http(u16, Option<String>, String),
    Connected,
    Serving(u64),
    GrpcError(u32, String),
    Fault(#[serde(with = "RecordedFault")] Fault),
}

#[derive(Deserialize, Serialize)]
#[serde(remote = "Fault")]
enum RecordedFault {
    Refused,
    TimedOut,
    Broken(String),
    NotTls,
    BodyCutOff(u16),
    TooManyRedirects,
    CannotStart(String),
    NoWay(String),
}

impl From<Answer> for Answered {
    fn from(answer: Answer) -> Self {
        match answer {
            Answer::Http { status, location, body } => {
                let location = location.map(|location| location.expose_secrets().clone());
                Answered::Http(status, location, String::from_utf8_lossy(body.expose_secrets()).into_owned())
            }
            Answer::Connected => Answered::Connected,
            Answer::Serving(status) => Answered::Serving(status),
            Answer::GrpcError { code, message } => Answered::GrpcError(code, message),
            Answer::Fault(fault) => Answered::Fault(fault),
            Answer::Exited { .. } => panic!("an investigation runs no command"),
        }
    }
}

impl From<Answered> for Answer {
    fn from(answered: Answered) -> Self {
        match answered {
            Answered::Http(status, location, body) => {
                Answer::Http { status, location: location.map(Unredacted::new), body: Unredacted::new(body.into()) }
            }
            Answered::Connected => Answer::Connected,
            Answered::Serving(status) => Answer::Serving(status),
            Answered::GrpcError(code, message) => Answer::GrpcError { code, message },
            Answered::Fault(fault) => Answer::Fault(fault),
        }
    }
}

fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/replays/recordings/{name}.jsonl"))
}

pub(crate) fn read(name: &str) -> Vec<Entry> {
    let text = fs::read_to_string(path(name)).unwrap_or_else(|_| panic!("run `./dev record {name}`"));
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub(crate) fn write(name: &str, entries: &[Entry]) {
    let lines: String = entries.iter().map(|entry| serde_json::to_string(entry).unwrap() + "\n").collect();
    fs::write(path(name), lines).unwrap();
}
