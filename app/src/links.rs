//! Every URL of the dashboard is built here.

use health::fleet::Query;
use health::review::Remedy;
use health::{Field, Key};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

const PATH_SEGMENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.');

pub fn fleet(query: &Query) -> String {
    with_query("/".to_owned(), query.pairs())
}

pub fn home() -> String {
    fleet(&Query::default())
}

pub fn namespace(name: &str) -> String {
    fleet(&Query { namespace: Some(name.to_owned()), ..Query::default() })
}

pub fn report(query: &Query) -> String {
    with_query("/report".to_owned(), query.pairs())
}

/// Of all that `query` matches, on any page.
pub fn export(query: &Query, format: &str) -> String {
    let filters = query.pairs().into_iter().filter(|(name, _)| !["sort", "limit", "offset"].contains(name));
    with_query("/api/v1/report".to_owned(), [("format", format.to_owned())].into_iter().chain(filters))
}

pub fn snapshot() -> String {
    "/api/v1/snapshot".to_owned()
}

pub fn workload(key: &Key) -> String {
    format!("/workloads/{}/{}/{}", segment(&key.namespace), key.kind.slug(), segment(&key.name))
}

/// The workload's page, with its pods from `offset` on.
pub fn pods(key: &Key, offset: u32) -> String {
    with_query(workload(key), [("offset", offset.to_string())]) + "#pods"
}

/// Where the editor's form is posted.
pub fn editor(key: &Key) -> String {
    workload(key) + "/edit"
}

/// `copy` names the container and setting to start from.
pub fn edit(key: &Key, container: Option<&str>, field: Field, copy: Option<(&str, Field)>) -> String {
    let copy = copy.map(|(container, field)| ("copy", format!("{container}/{}", field.key())));
    let pairs = [container.map(|name| ("container", name.to_owned())), Some(("field", field.key().to_owned())), copy];
    with_query(editor(key), pairs.into_iter().flatten())
}

/// Opening it runs nothing; a POST does.
pub fn trial(key: &Key, container: &str, field: Field) -> String {
    with_query(workload(key) + "/try", [("container", container), ("field", field.key())])
}

pub fn logs(key: &Key, pod: &str, container: &str, previous: bool) -> String {
    let pairs = [("pod", pod), ("container", container)].into_iter().chain(previous.then_some(("previous", "true")));
    with_query(workload(key) + "/logs", pairs)
}

/// A cure or a fix as a patch, which needs no right to write.
pub fn patch(key: &Key, remedy: &Remedy) -> String {
    with_query(workload(key) + "/patch", remedy.pairs())
}

pub fn fixes(query: &Query) -> String {
    with_query("/api/v1/fixes".to_owned(), query.pairs())
}

pub fn revisions(key: &Key) -> String {
    workload(key) + "/revisions"
}

/// The event stream of a page takes that page's own query.
pub fn fleet_stream() -> String {
    "/live/fleet".to_owned()
}

pub fn workload_stream(key: &Key) -> String {
    workload(key) + "/live"
}

/// For pages on which only the cluster's status changes.
pub fn status_stream() -> String {
    "/live/status".to_owned()
}

pub fn asset(version: &str, name: &str) -> String {
    format!("/assets/{version}/{name}")
}

pub fn openapi() -> String {
    "/api/v1/openapi.json".to_owned()
}

pub fn segment(text: &str) -> impl std::fmt::Display {
    utf8_percent_encode(text, PATH_SEGMENT)
}

pub fn with_query(path: String, pairs: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>) -> String {
    let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish();
    if query.is_empty() { path } else { format!("{path}?{query}") }
}
