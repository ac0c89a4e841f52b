//! What the kubelet would do with the draft, beside what it does now. It is redrawn at each keystroke.

use health::rules::{self, Subject};
use health::text::words;
use health::timing::{self, Scenario, Timeline};
use health::{Container, Field};
use leptos::prelude::*;
use serde::{Deserialize, Serialize};

use super::State;
use crate::chart::{caveat, chart};
use crate::findings::finding;

pub const DEFAULT_START: i64 = 90;
pub const LONGEST_START: i64 = 600;

/// What is known of the workload besides the setting in the form.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Surroundings {
    pub subject: Subject,
    /// What was measured on its pods, as sentences.
    pub observed: Vec<String>,
}

pub(super) fn preview(state: State, surroundings: Surroundings) -> AnyView {
    let stored = StoredValue::new(surroundings.subject);
    // A draft that the cluster would refuse has no timing, so the last valid one stays.
    let drafted = Memo::new(move |last: Option<&Subject>| {
        let valid = state.problems.read().is_empty();
        let changes = state.form.with_value(|form| form.changes(&state.draft.read()));
        if valid {
            stored.read_value().with_changes(&changes)
        } else {
            last.cloned().unwrap_or_else(|| stored.get_value())
        }
    });
    let container = move |subject: &Subject| -> Option<Container> {
        let name = state.form.with_value(|form| form.container.clone());
        subject.template.containers.iter().find(|it| name.as_ref().is_none_or(|name| *name == it.name)).cloned()
    };
    let timelines = move |subject: &Subject| -> Vec<Timeline> {
        let all = container(subject).into_iter().flat_map(|it| timing::timelines(&subject.template, &it));
        all.filter(|timeline| bears_on(state.field(), timeline.scenario)).collect()
    };
    let comparisons = move || {
        let pairs = timelines(&stored.read_value()).into_iter().zip(timelines(&drafted.read()));
        pairs
            .map(|(now, draft)| view! { <section><h3>{now.title.clone()}</h3>{compare(&now, &draft)}</section> })
            .collect_view()
    };
    let start = RwSignal::new(DEFAULT_START);
    let what_if = move || {
        let play =
            |subject: &Subject| container(subject).map(|it| timing::what_if_start_takes(&it, start.get()).timeline);
        play(&stored.read_value()).zip(play(&drafted.read())).map(|(now, draft)| compare(&now, &draft))
    };
    let slider = state.field().probe().is_some().then(|| {
        view! {
            <section>
                <h3><label for="start">{move || format!("What if it takes {} to start?", words::seconds(start.get()))}</label></h3>
                <input
                    id="start" type="range" class="needs-script" min="0" max=LONGEST_START value=DEFAULT_START autocomplete="off"
                    on:input=move |event| start.set(event_target_value(&event).parse().unwrap_or(DEFAULT_START))
                />
                {what_if}
            </section>
        }
    });
    view! {
        <aside class="preview" aria-label="Preview" class:outdated=move || !state.problems.read().is_empty()>
            {move || findings(&stored.read_value(), &drafted.read())}
            {comparisons}
            {slider}
            {caveat(&stored.read_value().limits)}
            {surroundings.observed.into_iter().map(|line| view! { <p class="aside">{line}</p> }).collect_view()}
        </aside>
    }
    .into_any()
}

fn bears_on(field: Field, scenario: Scenario) -> bool {
    match field {
        Field::StartupProbe | Field::ProgressDeadline => scenario == Scenario::Start,
        Field::LivenessProbe => matches!(scenario, Scenario::Start | Scenario::Hang),
        Field::ReadinessProbe => matches!(scenario, Scenario::Start | Scenario::Traffic),
        Field::PreStop | Field::StopSignal | Field::Grace => matches!(scenario, Scenario::Hang | Scenario::Stop),
        Field::PostStart => false,
    }
}

fn compare(now: &Timeline, draft: &Timeline) -> AnyView {
    let scale = now.total.max(draft.total);
    let draw = |class: &'static str, label: Option<&'static str>, timeline: &Timeline| {
        view! { <div class=class><p>{label.map(|text| view! { <b>{text}</b> })}{timeline.sentence.clone()}</p>{chart(timeline, scale)}</div> }
    };
    if now == draft {
        draw("same", None, now).into_any()
    } else {
        view! { {draw("before", Some("Now: "), now)} {draw("after", Some("After: "), draft)} }.into_any()
    }
}

fn findings(stored: &Subject, drafted: &Subject) -> Option<AnyView> {
    let (before, after) = (rules::check(stored).findings, rules::check(drafted).findings);
    let is_among = |list: &[rules::Finding], finding: &rules::Finding| list.iter().any(|other| other.is_like(finding));
    let remaining = after.iter().map(|it| {
        let new = (!is_among(&before, it)).then(|| view! { " " <span class="tag">"new"</span> });
        finding(it, new.into_any(), ().into_any())
    });
    let mended = before.iter().filter(|it| !is_among(&after, it)).map(|it| {
        view! { <li><span class="state good">"mended"</span><div><code class="rule">{it.rule.clone()}</code></div></li> }.into_any()
    });
    let lines: Vec<AnyView> = remaining.chain(mended).collect();
    (!lines.is_empty())
        .then(|| view! { <section><h3>"Findings"</h3><ul class="findings">{lines}</ul></section> }.into_any())
}
