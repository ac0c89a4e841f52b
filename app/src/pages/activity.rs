//! What happened in the last day: incidents, rollouts and changes of health settings, on one clock.

mod entry;
mod incident;

use std::cmp::Reverse;
use std::sync::Arc;
use std::time::Duration;

use health::Time;
use health::view::activity::{Activity, ActivityQuery, Entry, Incident, RETENTION};
use leptos::prelude::*;

use self::entry::EntryItem;
use self::incident::IncidentItem;
use super::erased::Erase;
use super::parts::Timestamp;
use super::select::{ClusterSelect, FilterSelect, NamespaceSelect, SelectOption};
use super::{Frame, Page};
use crate::links;

const MAX_ITEMS: usize = 200;
const SPANS: [(&str, &str); 3] = [("15m", "Last 15 minutes"), ("1h", "Last hour"), ("6h", "Last 6 hours")];

#[derive(Clone, Debug, PartialEq)]
pub struct ActivityPage {
    pub query: ActivityQuery,
    pub activity: Activity,
    pub namespaces: Arc<[String]>,
}

enum Item<'a> {
    Incident(&'a Incident),
    Entry(&'a Entry),
}

impl Item<'_> {
    fn time(&self) -> Time {
        match self {
            Item::Incident(incident) => incident.started_at,
            Item::Entry(entry) => entry.time,
        }
    }
}

impl Page for ActivityPage {
    /// Each redraw reads all the records of the day.
    const REDRAW_INTERVAL: Duration = Duration::from_secs(1);

    fn title(&self) -> String {
        "Activity".to_owned()
    }

    fn content(&self, frame: &Frame) -> AnyView {
        view! {
            <div class="heading">
                <h1>"Activity"</h1>
                <Filters page=self />
            </div>
            <Items page=self frame />
        }
        .erased()
    }

    fn stream(&self) -> Option<String> {
        Some(links::activity_stream())
    }

    fn regions(&self, frame: &Frame, _: Option<&Self>) -> Vec<AnyView> {
        vec![
            view! { <Items page=self frame /> }.erased(),
            view! { <NamespaceSelect chosen=self.query.namespace.as_ref() known=&self.namespaces /> }.erased(),
        ]
    }
}

#[component]
fn Filters<'a>(page: &'a ActivityPage) -> impl IntoView + use<> {
    let ActivityQuery { namespace, since, until } = &page.query;
    let option = |value: &str, text: String| SelectOption {
        value: value.to_owned(),
        text,
        selected: since.as_deref() == Some(value),
    };
    let own = since.iter().filter(|since| SPANS.iter().all(|(value, _)| value != since));
    let spans = SPANS.iter().map(|(value, text)| option(value, (*text).to_owned()));
    let options = spans.chain(own.map(|since| option(since, format!("Since {since}")))).collect();
    view! {
        <form
            class="filters"
            method="get"
            action=links::activity(&ActivityQuery::default())
            data-live=""
            autocomplete="off"
        >
            <ClusterSelect />
            <NamespaceSelect chosen=namespace.as_ref() known=&page.namespaces />
            <FilterSelect name="since" label="Time" any="Last day" options />
            {until.clone().map(|until| view! { <input type="hidden" name="until" value=until /> })}
            <button class="without-script">"Filter"</button>
        </form>
    }
    .erased()
}

#[component]
fn Items<'a>(page: &'a ActivityPage, frame: &'a Frame) -> impl IntoView + use<> {
    let Activity { incidents, changes, rollouts, .. } = &page.activity;
    let now = frame.now;
    let rollouts = rollouts.iter().filter(|rollout| !rollout.follows_from(changes));
    let mut items: Vec<Item<'_>> =
        incidents.iter().map(Item::Incident).chain(changes.iter().chain(rollouts).map(Item::Entry)).collect();
    items.sort_by_key(|item| Reverse(item.time()));
    let older = items.get(MAX_ITEMS).map(|first_left_out| {
        let url =
            links::activity(&ActivityQuery { until: Some(first_left_out.time().to_string()), ..page.query.clone() });
        view! {
            <p class="pager">
                <a href=url>"Older"</a>
            </p>
        }
    });
    let goes_on = |item: &Item<'_>| matches!(item, Item::Incident(incident) if incident.ended_at.is_none());
    let shown = items.iter().enumerate().filter(|(place, item)| *place < MAX_ITEMS || goes_on(item));
    let lines = shown.map(|(_, item)| match item {
        Item::Incident(incident) => view! { <IncidentItem incident query=&page.query now /> }.erased(),
        Item::Entry(entry) => view! { <EntryItem entry now /> }.erased(),
    });
    let list = if items.is_empty() {
        let text = if frame.status.is_synced() {
            "No incident, rollout or change is known in this time."
        } else {
            "The cluster has not been read yet."
        };
        view! { <p class="empty">{text}</p> }.erased()
    } else {
        view! { <ol class="activity">{lines.collect_view()}</ol> }.erased()
    };
    view! {
        <div id="activity">
            <Knowledge page frame />
            {list}
            {older}
        </div>
    }
    .erased()
}

/// Says what the list covers, so that nobody takes a gap for a quiet time.
#[component]
fn Knowledge<'a>(page: &'a ActivityPage, frame: &'a Frame) -> impl IntoView + use<> {
    let since = page.activity.watched_since;
    let source = match frame.status.saved {
        Some(_) => "These files show one moment, so only the failures of that moment are known.".erased(),
        None if frame.now - since > RETENTION => "probescope has watched for the whole of the last day.".erased(),
        None => view! {
            "probescope has watched since "
            <Timestamp at=since />
            ". What is older was rebuilt from Events, pods and ReplicaSets, and may be incomplete."
        }
        .erased(),
    };
    let until = page.query.until.as_ref().map(|until| {
        let whole_day = ActivityQuery { namespace: page.query.namespace.clone(), ..ActivityQuery::default() };
        view! {
            <p class="callout">
                {format!("This list ends at {until}. ")} <a href=links::activity(&whole_day)>"Show the whole day"</a>
            </p>
        }
    });
    let truncated = page.activity.truncated.then(|| {
        view! {
            <p class="callout risk">
                "So much has happened that a part of it is left out. A namespace or a shorter time may show more."
            </p>
        }
    });
    view! {
        <p id="knowledge" class="aside">
            {source}
        </p>
        {until}
        {truncated}
    }
    .erased()
}
