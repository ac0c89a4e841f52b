//! The code that runs only in a browser: the event stream, the ages that tick, and the keyboard.

pub(crate) mod draft;
mod morph;
mod session;
mod shortcuts;
mod stream;

use std::time::Duration;

use health::Time;
use health::text::words;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{Element, FormData, HtmlFormElement, NodeList};

use crate::live::Connection;

/// The server's time, whatever this machine's clock says.
#[derive(Clone, Copy)]
struct ServerClock {
    ahead_by: i64,
    stopped_at: Option<Time>,
}

impl ServerClock {
    fn local_seconds() -> i64 {
        (js_sys::Date::now() / 1000.0) as i64
    }

    fn now(self) -> Time {
        self.stopped_at.unwrap_or(Time(Self::local_seconds() + self.ahead_by))
    }
}

pub(crate) fn start(
    stream_path: String,
    session_check: Option<String>,
    rendered_at: Time,
    clock_stopped: bool,
    connection: RwSignal<Connection>,
) {
    let clock = ServerClock {
        ahead_by: rendered_at.0 - ServerClock::local_seconds(),
        stopped_at: clock_stopped.then_some(rendered_at),
    };
    stream::follow(stream_path, session_check, clock, connection);
    shortcuts::listen();
    add_local_times();
    set_interval(move || tick_ages(clock), Duration::from_secs(1));
}

fn tick_ages(clock: ServerClock) {
    for element in select_all("time[data-at], time[data-until]") {
        let time = |name: &str| element.get_attribute(name)?.parse().ok().map(Time);
        let age = words::age(time("data-until").unwrap_or(clock.now()) - time("data-at").unwrap_or(clock.now()));
        if element.text_content().as_deref() != Some(&age) {
            element.set_text_content(Some(&age));
        }
    }
    add_local_times();
}

/// The server knows only UTC. A live update takes these additions away, so they are made again at each tick.
fn add_local_times() {
    for element in select_all("[data-local]:empty, time[data-at][title$=UTC]") {
        let seconds = element.get_attribute("data-local").or_else(|| element.get_attribute("data-at"));
        let Some(at) = seconds.and_then(|seconds| seconds.parse().ok()).map(Time) else { continue };
        let minutes_ahead = -js_sys::Date::new(&(at.0 as f64 * 1000.0).into()).get_timezone_offset() as i64;
        match element.get_attribute("title") {
            _ if minutes_ahead == 0 => {}
            Some(utc) => _ = element.set_attribute("title", &format!("{utc} ({})", at.in_zone(minutes_ahead))),
            None => element.set_text_content(Some(&format!(" ({})", at.in_zone(minutes_ahead)))),
        }
    }
}

fn select_all(selector: &str) -> Vec<Element> {
    document().query_selector_all(selector).map(|found| nodes(&found)).unwrap_or_default()
}

fn nodes<T: JsCast>(list: &NodeList) -> Vec<T> {
    (0..list.length()).filter_map(|index| list.get(index)?.dyn_into().ok()).collect()
}

/// A form's fields, as the browser would submit them.
fn form_pairs(form: &HtmlFormElement) -> Vec<(String, String)> {
    let Ok(data) = FormData::new_with_form(form) else { return Vec::new() };
    let entries = data.entries().into_iter().flatten().map(|entry| js_sys::Array::from(&entry));
    entries.filter_map(|entry| entry.get(0).as_string().zip(entry.get(1).as_string())).collect()
}

pub(crate) fn focus_last(selector: &str) {
    if let Some(element) =
        select_all(selector).pop().and_then(|element| element.dyn_into::<web_sys::HtmlElement>().ok())
    {
        _ = element.focus();
    }
}
