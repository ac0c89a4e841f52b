//! One event stream for each visible tab.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use leptos::ev;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;
use web_sys::{Element, Event, EventSource, HtmlFormElement, MessageEvent};

use super::session::{self, Session};
use super::{ServerClock, form_pairs, morph, tick_ages};
use crate::links;
use crate::live::Connection;

const RETRY: Duration = Duration::from_secs(2);
const TYPING_PAUSE: Duration = Duration::from_millis(60);

struct Stream {
    path: String,
    source: RefCell<Option<EventSource>>,
    on_message: Closure<dyn Fn(MessageEvent)>,
    on_error: Closure<dyn Fn(Event)>,
}

pub fn follow(path: String, session_check: Option<String>, clock: ServerClock, connection: RwSignal<Connection>) {
    // Since the last message.
    let errors = Rc::new(Cell::new(0_u32));
    let forgiven = errors.clone();
    let on_message = Closure::new(move |event: MessageEvent| {
        forgiven.set(0);
        let regions: Vec<String> =
            event.data().as_string().and_then(|data| serde_json::from_str(&data).ok()).unwrap_or_default();
        if let Err(error) = regions.iter().try_for_each(|html| morph::region(html)) {
            leptos::logging::error!("a live update failed: {error:?}");
        }
        tick_ages(clock);
        connection.set(Connection::Open);
    });
    let lose = move || {
        if !matches!(connection.get_untracked(), Connection::Lost { .. }) {
            connection.set(Connection::Lost { since: clock.now() });
        }
    };
    let on_error = Closure::new(move |_| {
        let Some(url) = &session_check else { return lose() };
        let (errors, at_error) = (errors.clone(), errors.get() + 1);
        errors.set(at_error);
        if at_error > 1 && connection.get_untracked() != Connection::SignedOut {
            lose();
        }
        session::check(url, move |session| match session {
            // The stream has come back since this was asked.
            _ if errors.get() == 0 => {}
            Session::Ended => connection.set(Connection::SignedOut),
            // A signed-in user's stream ends now and then by design.
            Session::Lasts if at_error == 1 => {}
            Session::Lasts | Session::Unknown => lose(),
        });
    });
    let stream = Rc::new(Stream { path, source: RefCell::new(None), on_message, on_error });
    stream.reopen();

    // A browser allows six connections to a host, so a hidden tab gives its own back.
    let on_visibility = stream.clone();
    window_event_listener_untyped("visibilitychange", move |_| on_visibility.reopen());
    let on_leave = stream.clone();
    window_event_listener_untyped("beforeunload", move |_| on_leave.close());
    let (on_filter, pending) = (stream.clone(), Cell::new(None));
    window_event_listener(ev::input, move |event| {
        if put_filters_in_url(&event).is_some() {
            let stream = on_filter.clone();
            let handle = set_timeout_with_handle(move || stream.reopen(), TYPING_PAUSE).ok();
            pending.replace(handle).inspect(TimeoutHandle::clear);
        }
    });
    // EventSource retries a broken connection by itself, but not an error page from a proxy.
    set_interval(
        move || {
            if stream.is_closed() {
                stream.reopen()
            }
        },
        RETRY,
    );
}

impl Stream {
    fn is_closed(&self) -> bool {
        self.source.borrow().as_ref().is_none_or(|source| source.ready_state() == EventSource::CLOSED)
    }

    fn close(&self) {
        if let Some(source) = self.source.take() {
            source.close();
        }
    }

    fn reopen(&self) {
        self.close();
        let url = format!("{}{}", self.path, location().search().unwrap_or_default());
        if !document().hidden()
            && let Ok(source) = EventSource::new(&url)
        {
            source.set_onmessage(Some(self.on_message.as_ref().unchecked_ref()));
            source.set_onerror(Some(self.on_error.as_ref().unchecked_ref()));
            self.source.replace(Some(source));
        }
    }
}

/// Filters and sliders act as they are moved: the URL changes, and the stream for it brings the new content.
fn put_filters_in_url(event: &Event) -> Option<()> {
    let form = event.target()?.dyn_into::<Element>().ok()?.closest("form[data-live]").ok()??;
    let pairs = form_pairs(form.dyn_ref::<HtmlFormElement>()?).into_iter().filter(|(_, value)| !value.is_empty());
    let url = links::with_query(location().pathname().ok()?, pairs);
    window().history().ok()?.replace_state_with_url(&wasm_bindgen::JsValue::NULL, "", Some(&url)).ok()
}
