//! The card of one setting of a container.

mod footer;

use health::model::handler::TCP_CAVEAT;
use health::model::template::DEFAULT_GRACE;
use health::status::Condition;
use health::text::words;
use health::view::{ContainerDetail, Detail};
use health::{Field, Handler, Probe, ProbeKind, Seconds, Setting, Timing};
use leptos::prelude::*;

use self::footer::CardFooter;
use super::handler::HandlerDescription;
use super::timing::observed_latency;
use crate::pages::badge::{Badge, probe_label};
use crate::pages::erased::Erase;
use crate::pages::parts::capitalised;

/// The setting that a card is about.
#[derive(Clone, Copy)]
pub(super) struct Card<'a> {
    pub(super) detail: &'a Detail,
    pub(super) container: &'a ContainerDetail,
    pub(super) field: Field,
}

impl Card<'_> {
    fn setting(&self) -> Option<&Setting> {
        match self.field {
            Field::Grace => self.detail.termination_grace_period_seconds.as_ref(),
            field => self
                .container
                .rewritten
                .get(&field)
                .or(self.container.setting(field))
                .or(self.container.injected.get(&field)),
        }
    }

    fn is_injected(&self) -> bool {
        self.container.injected.contains_key(&self.field)
    }

    /// Returns the reason why this kind of workload does not support the setting.
    fn unsupported_reason(&self) -> Option<&str> {
        self.detail.limits.reason(Some(&self.container.name), self.field, None)
    }
}

#[component]
pub(super) fn SettingCard<'a>(card: Card<'a>, editable: bool) -> impl IntoView + use<> {
    let field = card.field;
    let title = match field.probe() {
        Some(kind) => kind.title().to_owned(),
        None if field.is_hook() => field.key().to_owned(),
        None if field == Field::Grace => "Pod's grace period".to_owned(),
        None => capitalised(field.label()),
    };
    view! {
        <article class="card" class:unset=card.setting().is_none() aria-label=capitalised(field.label())>
            <header>
                <h3>{title}</h3>
                {card.is_injected().then(|| view! { <span class="tag">"injected"</span> })}
                <WorstState card />
            </header>
            <CardBody card />
            <CardNotes card />
            <CardFooter card editable />
        </article>
    }
    .erased()
}

/// Shows the worst state among the pods that run this very setting.
#[component]
fn WorstState<'a>(card: Card<'a>) -> impl IntoView + use<> {
    let kind = card.field.probe().filter(|_| card.setting().is_some())?;
    let pods = card.detail.pods.iter().filter(|pod| !pod.outdated && pod.condition < Condition::Terminating);
    let containers = pods.flat_map(|pod| &pod.containers).filter(|container| container.name == card.container.name);
    let statuses: Vec<_> = containers.filter_map(|container| container.probes.get(kind)).collect();
    let worst = statuses.iter().min_by_key(|status| status.state)?;
    let (tone, label) = probe_label(worst.state, worst.killed);
    let alike = statuses.iter().filter(|status| probe_label(status.state, status.killed) == (tone, label)).count();
    let share = (alike < statuses.len()).then(|| format!(" in {alike} of {}", statuses.len()));
    Some(view! {
        <span>
            <Badge tone label />
            {share}
        </span>
    })
}

#[component]
fn CardBody<'a>(card: Card<'a>) -> impl IntoView + use<> {
    let Some(setting) = card.setting() else {
        let text = card.unsupported_reason().is_none().then(|| when_absent(card.field));
        return text.map(|text| view! { <p class="absent">{text}</p> }).erased();
    };
    match card.field {
        Field::Grace => {
            let seconds = setting.seconds().unwrap_or(DEFAULT_GRACE);
            let mark = (seconds == DEFAULT_GRACE).then(|| view! { <DefaultMark /> });
            view! { <p class="check">{words::seconds(seconds)} {mark}</p> }.erased()
        }
        Field::StopSignal => {
            let signal = setting.value().as_str().unwrap_or(setting.json()).to_owned();
            view! {
                <p class="check">
                    <code>{signal}</code>
                </p>
            }
            .erased()
        }
        field => {
            let timings = if card.detail.limits.is_aggressive(field, &setting.value()) {
                let text = "Aggressive: with no period, it is tried every 50 ms until it passes.";
                view! { <p class="aside">{text}</p> }.erased()
            } else {
                field.probe().map(|kind| view! { <ProbeTimings kind probe=setting.probe() /> }).erased()
            };
            let latency = field.probe().and_then(|kind| card.container.latency.get(kind)).map(observed_latency);
            let is_tcp = field.probe().is_some() && matches!(setting.handler(), Handler::Tcp { .. });
            let ports = card.container.all_ports();
            view! {
                <HandlerDescription setting ports=&ports />
                {timings}
                {is_tcp.then(|| view! { <p class="aside">{TCP_CAVEAT}</p> })}
                {latency.map(|text| view! { <p class="aside">{text}</p> })}
            }
            .erased()
        }
    }
}

/// Says what becomes of the setting on its way to a pod.
#[component]
fn CardNotes<'a>(card: Card<'a>) -> impl IntoView + use<> {
    let owner = card.detail.key.kind.title();
    let injected =
        card.is_injected().then(|| format!("Injected, because the {owner} has none. One of your own replaces it."));
    let relayed = card.container.relays.get(&card.field).map(|relay| {
        format!("{} relays it: the kubelet asks {}, which makes this check.", relay.name(), relay.container())
    });
    let stored = card.container.setting(card.field).filter(|_| card.container.rewritten.contains_key(&card.field));
    let rewritten = stored
        .and_then(|stored| stored.handler().port())
        .map(|port| format!("The {owner} stores port {port}. Knative replaces it with the serving port."));
    let notes = [injected, rewritten, relayed, card.unsupported_reason().map(str::to_owned)].into_iter().flatten();
    notes.map(|note| view! { <p class="aside">{note}</p> }).collect_view()
}

fn when_absent(field: Field) -> &'static str {
    match field {
        Field::StartupProbe => "None. The other probes begin as soon as it runs.",
        Field::LivenessProbe => "None. It is restarted only if it exits.",
        Field::ReadinessProbe => "None. It counts as ready once it has started.",
        Field::StopSignal => "Default (usually SIGTERM).",
        Field::Grace => "30 s, the default.",
        _ => "None.",
    }
}

#[component]
fn DefaultMark() -> impl IntoView {
    view! {
        " "
        <small>"default"</small>
    }
}

#[component]
fn ProbeTimings<'a>(kind: ProbeKind, probe: &'a Probe) -> impl IntoView + use<> {
    let entry = |label: &'static str, value: String, is_default: bool| {
        let mark = is_default.then(|| view! { <DefaultMark /> });
        view! {
            <div class:default=is_default>
                <dt>{label}</dt>
                <dd>{value}{mark}</dd>
            </div>
        }
    };
    let shown = Timing::ALL.into_iter().filter(|timing| *timing != Timing::Successes || !kind.kills());
    let numbers = shown.map(|timing| {
        let number = probe.timing(timing);
        entry(
            timing.label(),
            if timing.is_seconds() { words::seconds(Seconds(number)) } else { number.to_string() },
            number == timing.default(),
        )
    });
    let grace = probe.grace.map_or("the pod's grace period".to_owned(), words::seconds);
    let grace = kind.kills().then(|| entry("Grace on failure", grace, false));
    view! { <dl class="timings">{numbers.chain(grace).collect_view()}</dl> }
}
