//! What the kubelet would do with the draft, beside what it does now. It is redrawn at each keystroke.

use health::rules::{self, RuleInput};
use health::text::words;
use health::timing::{self, Scenario, Timeline};
use health::{Change, Container, Field, Seconds};
use leptos::prelude::*;
use serde::{Deserialize, Serialize};

use super::MAX_START;
use crate::chart::TimelineChart;
use crate::findings::FindingItem;

/// The initial value of the "what if" slider, in seconds.
pub const DEFAULT_START: Seconds = Seconds(90);

/// What is known of the workload besides the setting in the form.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct PreviewInput {
    pub subject: RuleInput,
    /// What was measured on its pods, as sentences.
    pub observed: Vec<String>,
}

/// `focus` is the container and the field of a form for one setting. Without it, the whole workload is shown.
#[component]
pub(super) fn Preview(
    changes: Memo<Vec<Change>>,
    is_valid: Signal<bool>,
    focus: Option<(Option<String>, Field)>,
    preview_input: PreviewInput,
) -> impl IntoView {
    let stored = StoredValue::new(preview_input.subject);
    // A draft that the cluster would refuse has no timing, so the last valid one stays.
    let drafted = Memo::new(move |last: Option<&RuleInput>| {
        let changes = changes.read();
        if is_valid.get() {
            stored.read_value().with_changes(&changes)
        } else {
            last.cloned().unwrap_or_else(|| stored.get_value())
        }
    });
    let (own_container, field) = focus.unzip();
    let main = Memo::new(move |_| {
        own_container.clone().unwrap_or_else(|| changes.read().iter().find_map(|change| change.container.clone()))
    });
    let container = move |subject: &RuleInput| -> Option<Container> {
        let name = main.get();
        let mut containers = subject.template.containers.iter();
        containers.find(|container| name.as_ref().is_none_or(|name| *name == container.name)).cloned()
    };
    let comparisons = move || {
        let stored = stored.read_value();
        let drafted = drafted.read();
        let main = container(&stored).map(|main| main.name);
        let names_containers = field.is_none() && stored.template.containers.len() > 1;
        let mut sections = Vec::new();
        for (before, after) in stored.template.containers.iter().zip(&drafted.template.containers) {
            let is_main = main.as_ref() == Some(&before.name);
            let is_shown = |(now, draft): &(Timeline, Timeline)| {
                field.map_or(is_main || now != draft, |field| is_main && affects(field, now.scenario))
            };
            let pairs = timing::timelines(&stored.template, before)
                .into_iter()
                .zip(timing::timelines(&drafted.template, after));
            sections.extend(pairs.filter(is_shown).map(|(now, draft)| {
                view! {
                    <section>
                        <h3>{now.title.clone()} {names_containers.then(|| format!(" · {}", before.name))}</h3>
                        <Comparison now=&now draft=&draft />
                    </section>
                }
            }));
        }
        sections
    };
    let start = RwSignal::new(DEFAULT_START);
    let what_if = move || {
        let simulate = |subject: &RuleInput| {
            container(subject).map(|container| timing::what_if_start_takes(&container, start.get()).timeline)
        };
        let (now, draft) = simulate(&stored.read_value()).zip(simulate(&drafted.read()))?;
        Some(view! { <Comparison now=&now draft=&draft /> })
    };
    let slider = field.is_none_or(|field| field.probe().is_some()).then(|| {
        view! {
            <section>
                <h3>
                    <label for="start">
                        {move || format!("What if it takes {} to start?", words::seconds(start.get()))}
                    </label>
                </h3>
                <input
                    id="start"
                    type="range"
                    class="needs-script"
                    min="0"
                    max=MAX_START.0
                    value=DEFAULT_START.0
                    autocomplete="off"
                    on:input=move |event| start.set(event_target_value(&event).parse().map_or(DEFAULT_START, Seconds))
                />
                {what_if}
            </section>
        }
    });
    let findings = move || {
        let stored = stored.read_value();
        let drafted = drafted.read();
        view! { <FindingChanges stored=&stored drafted=&drafted /> }
    };
    view! {
        <aside
            class="preview"
            aria-label="Preview"
            tabindex=field.is_none().then_some("0")
            class:outdated=move || !is_valid.get()
        >
            {findings}
            {comparisons}
            {slider}
            {preview_input.observed.into_iter().map(|line| view! { <p class="aside">{line}</p> }).collect_view()}
        </aside>
    }
    .into_any()
}

fn affects(field: Field, scenario: Scenario) -> bool {
    match field {
        Field::StartupProbe | Field::ProgressDeadline => scenario == Scenario::Start,
        Field::LivenessProbe => matches!(scenario, Scenario::Start | Scenario::Hang),
        Field::ReadinessProbe => matches!(scenario, Scenario::Start | Scenario::Traffic),
        Field::PreStop | Field::StopSignal | Field::Grace => matches!(scenario, Scenario::Hang | Scenario::Stop),
        Field::PostStart | Field::MaxUnavailable | Field::Service => false,
    }
}

#[component]
fn Comparison<'a>(now: &'a Timeline, draft: &'a Timeline) -> impl IntoView + use<> {
    let scale = now.total.max(draft.total);
    if now == draft {
        return view! { <LabelledTimeline class="same" timeline=now scale /> }.into_any();
    }
    view! {
        <LabelledTimeline class="before" label="Now: " timeline=now scale />
        <LabelledTimeline class="after" label="After: " timeline=draft scale />
    }
    .into_any()
}

#[component]
fn LabelledTimeline<'a>(
    class: &'static str,
    #[prop(optional)] label: Option<&'static str>,
    timeline: &'a Timeline,
    scale: Seconds,
) -> impl IntoView + use<> {
    view! {
        <div class=class>
            <p>{label.map(|text| view! { <b>{text}</b> })} {timeline.sentence.clone()}</p>
            <TimelineChart timeline scale />
        </div>
    }
}

/// Lists the findings that the draft would have, and then those that it would fix.
#[component]
fn FindingChanges<'a>(stored: &'a RuleInput, drafted: &'a RuleInput) -> impl IntoView + use<> {
    let before = rules::check(stored).findings;
    let after = rules::check(drafted).findings;
    let is_among = |list: &[rules::Finding], finding: &rules::Finding| list.iter().any(|other| other.is_like(finding));
    let remaining = after.iter().map(|finding| {
        let tag = (!is_among(&before, finding)).then(|| {
            view! {
                " "
                <span class="tag">"new"</span>
            }
        });
        view! { <FindingItem finding>{tag}</FindingItem> }.into_any()
    });
    let fixed = before.iter().filter(|finding| !is_among(&after, finding)).map(|finding| {
        view! {
            <li>
                <span class="state good">"fixed"</span>
                <div>
                    <code class="rule">{finding.rule.clone()}</code>
                </div>
            </li>
        }
        .into_any()
    });
    let items: Vec<AnyView> = remaining.chain(fixed).collect();
    (!items.is_empty()).then(|| {
        view! {
            <section>
                <h3>"Findings"</h3>
                <ul class="findings">{items}</ul>
            </section>
        }
    })
}
