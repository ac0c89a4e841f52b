//! Every URL of the dashboard is built here, under the base path and for the cluster of the [`Site`].

use health::prometheus_history::Range;
use health::view::Summary;
use health::view::activity::ActivityQuery;
use health::view::fleet::Query;
use health::view::review::Remedy;
use health::{Field, Key};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::site::Site;

const PATH_SEGMENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.');

/// The parameter that names a receipt.
pub const RECEIPT: &str = "edit";
pub const RECENT_EDITS: &str = "recent";
pub const STORED_SETTINGS: &str = "stored";

type Pair = (&'static str, String);

pub fn fleet(query: &Query) -> String {
    url("/", query.pairs())
}

/// The fleet of one of several clusters, or of them all.
pub fn fleet_of(cluster: Option<&str>, query: &Query) -> String {
    url_in(cluster, "/", query.pairs())
}

pub fn home() -> String {
    fleet(&Query::default())
}

pub fn namespace(name: &str) -> String {
    fleet(&Query { namespace: Some(name.to_owned()), ..Query::default() })
}

pub fn report(query: &Query) -> String {
    url("/report", query.pairs())
}

/// The export covers all that `query` matches, whichever page is shown.
pub fn export(query: &Query, format: &str) -> String {
    url("/api/v1/report", [("format", format.to_owned())].into_iter().chain(filters(query)))
}

/// A POST of an earlier report to this URL gives the comparison as a file.
pub fn compared_export(query: &Query) -> String {
    url("/report", [("format", "html".to_owned())].into_iter().chain(filters(query)))
}

pub fn activity(query: &ActivityQuery) -> String {
    url("/activity", query.pairs())
}

pub fn snapshot(query: &Query) -> String {
    url("/api/v1/snapshot", filters(query))
}

pub fn snapshot_of(cluster: &str, query: &Query) -> String {
    url_in(Some(cluster), "/api/v1/snapshot", filters(query))
}

fn filters(query: &Query) -> impl Iterator<Item = Pair> {
    query.pairs().into_iter().filter(|(name, _)| !["sort", "limit", "offset"].contains(name))
}

/// The workload's page, with the receipt of an edit at its top.
pub fn receipt(key: &Key, id: &str) -> String {
    workload_url(key, "", [(RECEIPT, id.to_owned())])
}

pub fn workload(key: &Key) -> String {
    workload_url(key, "", [])
}

/// The workload of a row, in that row's own cluster.
pub fn row(row: &Summary) -> String {
    workload_in(&row.cluster, &row.key)
}

pub fn workload_in(cluster: &str, key: &Key) -> String {
    url_in(Site::read(|site| !site.clusters.is_empty()).then_some(cluster), &workload_path(key), [])
}

/// The workload's page, with its pods from `offset` on.
pub fn pods(key: &Key, offset: u32) -> String {
    workload_url(key, "", [("offset", offset.to_string())]) + "#pods"
}

/// Where the editor's form is posted.
pub fn editor(key: &Key) -> String {
    workload_url(key, "/edit", [])
}

/// `copy` names the container and setting to start from.
pub fn edit(key: &Key, container: Option<&str>, field: Field, copy: Option<(&str, Field)>) -> String {
    let copy = copy.map(|(container, field)| ("copy", format!("{container}/{}", field.key())));
    let pairs = [container.map(|name| ("container", name.to_owned())), Some(("field", field.key().to_owned())), copy];
    workload_url(key, "/edit", pairs.into_iter().flatten())
}

/// A GET of this URL only shows the form, and a POST runs the probe.
pub fn trial(key: &Key, container: &str, field: Field) -> String {
    workload_url(key, "/try", [("container", container.to_owned()), ("field", field.key().to_owned())])
}

/// A GET of this URL only shows a button, and a POST runs the checks.
pub fn checks(key: &Key, pod: &str) -> String {
    workload_url(key, "/investigation", [("pod", pod.to_owned())])
}

pub fn investigation(key: &Key) -> String {
    workload_url(key, "/investigation", [])
}

pub fn logs(key: &Key, pod: &str, container: &str, previous: bool) -> String {
    let pairs = [("pod", pod), ("container", container)].into_iter().chain(previous.then_some(("previous", "true")));
    workload_url(key, "/logs", pairs.map(|(name, value)| (name, value.to_owned())))
}

/// A fix as a patch, which needs no right to write.
pub fn patch(key: &Key, remedy: &Remedy) -> String {
    workload_url(key, "/patch", remedy.pairs().map(|(name, value)| (name, value.clone())))
}

/// `edit` is the id of a receipt, or [`RECENT_EDITS`].
pub fn patch_of_edit(key: &Key, edit: &str) -> String {
    workload_url(key, "/patch", [(RECEIPT, edit.to_owned())])
}

pub fn patch_of_settings(key: &Key) -> String {
    workload_url(key, "/patch", [("settings", STORED_SETTINGS.to_owned())])
}

pub fn fixes(query: &Query) -> String {
    url("/api/v1/fixes", query.pairs())
}

/// `tab` is the path of one tab of the workload's page.
pub fn tab(key: &Key, tab: &str) -> String {
    workload_url(key, tab, [])
}

/// The form for all the settings. It is posted to the same URL.
pub fn sheet(key: &Key) -> String {
    workload_url(key, "/settings/edit", [])
}

pub fn recommendation(key: &Key, port_owners: &[health::rules::PortOwner]) -> String {
    let pairs = port_owners.iter().map(|owner| ("portOwner", format!("{}:{}", owner.port, owner.container)));
    workload_url(key, "/recommendation", pairs)
}

pub fn history(key: &Key, range: Range) -> String {
    workload_url(key, "/history", (range != Range::default()).then(|| ("range", range.slug().to_owned())))
}

/// The event stream of a page takes that page's own query, the cluster included.
pub fn fleet_stream() -> String {
    path("/live/fleet")
}

pub fn activity_stream() -> String {
    path("/live/activity")
}

pub fn tab_stream(key: &Key, tab: &str) -> String {
    path(&(workload_path(key) + tab + "/live"))
}

/// The stream for pages on which only the cluster's status changes.
pub fn status_stream(grounds: Option<&str>) -> String {
    path("/live/status") + &grounds.map(|grounds| format!("/{grounds}")).unwrap_or_default()
}

pub fn asset(version: &str, name: &str) -> String {
    path(&format!("/assets/{version}/{name}"))
}

pub fn openapi() -> String {
    path("/api/v1/openapi.json")
}

/// `then` is the route to come back to, without the base path.
pub fn sign_in(then: &str) -> String {
    with_query(path("/auth/sign-in"), [("then", then)])
}

/// The page for a tab that is opened only to sign in again.
pub fn signed_in() -> String {
    path("/auth/signed-in")
}

/// This URL answers 204 while the session is valid.
pub fn session() -> String {
    path("/auth/session")
}

pub fn sign_out() -> String {
    path("/auth/sign-out")
}

pub fn signed_out() -> String {
    path("/auth/signed-out")
}

pub fn segment(text: &str) -> impl std::fmt::Display {
    utf8_percent_encode(text, PATH_SEGMENT)
}

pub fn with_query(path: String, pairs: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>) -> String {
    let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish();
    if query.is_empty() { path } else { format!("{path}?{query}") }
}

fn workload_path(key: &Key) -> String {
    format!("/workloads/{}/{}/{}", segment(&key.namespace), key.kind.slug(), segment(&key.name))
}

fn workload_url(key: &Key, page: &str, pairs: impl IntoIterator<Item = Pair>) -> String {
    url(&(workload_path(key) + page), pairs)
}

fn url(route: &str, pairs: impl IntoIterator<Item = Pair>) -> String {
    url_in(Site::read(|site| site.cluster.clone()).as_deref(), route, pairs)
}

fn url_in(cluster: Option<&str>, route: &str, pairs: impl IntoIterator<Item = Pair>) -> String {
    with_query(path(route), cluster.map(|name| ("cluster", name.to_owned())).into_iter().chain(pairs))
}

fn path(route: &str) -> String {
    Site::read(|site| format!("{}{route}", site.base_path))
}
