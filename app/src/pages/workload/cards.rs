//! A container's settings, one card each.

use health::assess::Condition;
use health::model::template::DEFAULT_GRACE;
use health::text::words;
use health::view::{Access, ContainerDetail, Detail};
use health::{Change, Field, Handler, Probe, ProbeKind, Setting, Timing};
use leptos::prelude::*;
use serde_json::Value;

use super::{handler, timing};
use crate::chart::caveat;
use crate::links;
use crate::pages::parts::{badge, capitalised, probe_look, review_button};
use crate::pages::trial;

pub fn container(detail: &Detail, shown: Option<&Detail>, container: &ContainerDetail, start_takes: i64) -> AnyView {
    let port = |port: &health::model::template::NamedPort| match &port.name {
        Some(name) => format!(" · {name} {}", port.number),
        None => format!(" · port {}", port.number),
    };
    let facts = format!("{}{}", container.image, container.ports.iter().map(port).collect::<String>());
    let card = |field: Field| Card { detail, container, field, editable: detail.access == Access::Edit }.draw();
    let timelines = if shown.is_some_and(|shown| shown.containers.contains(container)) {
        timing::unchanged(container)
    } else {
        timing::timelines(&detail.key, container, start_takes)
    };
    view! {
        <section id=format!("container-{}", container.name) class="container" aria-label=format!("Container {}", container.name)>
            <header>
                <h2>{container.name.clone()}</h2>
                {container.sidecar.then(|| view! { <span class="tag">"native sidecar"</span> })}
                <span class="aside">{facts}</span>
            </header>
            <div class="cards probes">{ProbeKind::ALL.map(|kind| card(kind.field()))}</div>
            <div class="cards lifecycle">{[Field::PostStart, Field::PreStop, Field::StopSignal, Field::Grace].map(card)}</div>
            {timelines}
            {caveat(&detail.limits)}
        </section>
    }
    .into_any()
}

/// A container that only the pods have, with just the settings that it came with.
pub fn injected(detail: &Detail, container: &ContainerDetail) -> AnyView {
    let fields = Field::OF_CONTAINER.into_iter().filter(|field| container.setting(*field).is_some());
    let cards: Vec<_> = fields.map(|field| Card { detail, container, field, editable: false }.draw()).collect();
    view! {
        <section id=format!("container-{}", container.name) class="container" aria-label=format!("Container {}", container.name)>
            <header>
                <h2>{container.name.clone()}</h2>
                <span class="tag">"injected"</span>
                <span class="aside">{format!("{} · added to the pods, so it cannot be edited here", container.image)}</span>
            </header>
            {(!cards.is_empty()).then(|| view! { <div class="cards probes">{cards}</div> })}
        </section>
    }
    .into_any()
}

struct Card<'a> {
    detail: &'a Detail,
    container: &'a ContainerDetail,
    field: Field,
    editable: bool,
}

impl Card<'_> {
    fn setting(&self) -> Option<&Setting> {
        match self.field {
            Field::Grace => self.detail.termination_grace_period_seconds.as_ref(),
            field => self.container.setting(field).or(self.container.injected.get(&field)),
        }
    }

    fn is_injected(&self) -> bool {
        self.container.injected.contains_key(&self.field)
    }

    /// Why the owner cannot hold this setting.
    fn barred(&self) -> Option<&str> {
        self.detail.limits.reason(Some(&self.container.name), self.field, None)
    }

    /// What becomes of the setting on its way to a pod.
    fn notes(&self) -> AnyView {
        let owner = self.detail.key.kind.title();
        let injected =
            self.is_injected().then(|| format!("Injected, because the {owner} has none. One of your own replaces it."));
        let relayed = self.container.relays.get(&self.field).map(|relay| {
            format!("{} relays it: the kubelet asks {}, which makes this check.", relay.name(), relay.container())
        });
        let notes = [injected, relayed, self.barred().map(str::to_owned)].into_iter().flatten();
        notes.map(|note| view! { <p class="aside">{note}</p> }).collect_view().into_any()
    }

    fn draw(&self) -> AnyView {
        let title = match self.field.probe() {
            Some(kind) => kind.title().to_owned(),
            None if self.field.is_hook() => self.field.key().to_owned(),
            None if self.field == Field::Grace => "Pod's grace period".to_owned(),
            None => capitalised(self.field.label()),
        };
        view! {
            <article class="card" class:unset=self.setting().is_none() aria-label=capitalised(self.field.label())>
                <header><h3>{title}</h3>{self.is_injected().then(|| view! { <span class="tag">"injected"</span> })}{self.state()}</header>
                {self.body()}
                {self.notes()}
                {if self.editable && self.barred().is_none() { Some(self.actions()) } else { self.try_footer() }}
            </article>
        }
        .into_any()
    }

    /// The worst state among the pods that run this very setting.
    fn state(&self) -> Option<AnyView> {
        let kind = self.field.probe().filter(|_| self.setting().is_some())?;
        let pods = self.detail.pods.iter().filter(|pod| !pod.outdated && pod.condition < Condition::Terminating);
        let own = pods.flat_map(|pod| &pod.containers).filter(|it| it.name == self.container.name);
        let looks: Vec<_> =
            own.filter_map(|it| it.probes.get(kind)).map(|it| (probe_look(it.state, it.killed), it.state)).collect();
        let (worst, _) = *looks.iter().min_by_key(|(_, state)| *state)?;
        let alike = looks.iter().filter(|(look, _)| *look == worst).count();
        let share = (alike < looks.len()).then(|| format!(" in {alike} of {}", looks.len()));
        Some(view! { <span>{badge(worst)}{share}</span> }.into_any())
    }

    fn body(&self) -> AnyView {
        let Some(setting) = self.setting() else {
            let text = self.barred().is_none().then(|| when_absent(self.field));
            return text.map(|text| view! { <p class="absent">{text}</p> }).into_any();
        };
        match self.field {
            Field::Grace => {
                let seconds = setting.number().unwrap_or(DEFAULT_GRACE);
                view! { <p class="check">{words::seconds(seconds)} {default_mark(seconds == DEFAULT_GRACE)}</p> }.into_any()
            }
            Field::StopSignal => {
                view! { <p class="check"><code>{setting.value().as_str().unwrap_or(setting.json()).to_owned()}</code></p> }.into_any()
            }
            field => {
                let timings = match self.detail.limits.is_aggressive(field, &setting.value()) {
                    true => Some(view! { <p class="aside">"Aggressive: with no period, it is tried every 50 ms until it passes."</p> }.into_any()),
                    false => field.probe().map(|kind| timings(kind, setting.probe())),
                };
                let latency = field.probe().and_then(|kind| self.container.latency.get(kind)).map(timing::observed_latency);
                view! {
                    {handler::describe(setting, &self.container.ports)}
                    {timings}
                    {latency.map(|text| view! { <p class="aside">{text}</p> })}
                }.into_any()
            }
        }
    }

    fn actions(&self) -> AnyView {
        let (key, field) = (&self.detail.key, self.field);
        let container = field.is_of_container().then_some(self.container.name.as_str());
        let stored = self.setting().filter(|_| !self.is_injected());
        let from = Setting::value_of(stored);
        let removal = Change { container: container.map(str::to_owned), field, from, to: Value::Null };
        let subject = removal.subject();
        let verb = if stored.is_some() || field == Field::Grace { "Edit" } else { "Add" };
        let remove = (stored.is_some() && field.is_of_container())
            .then(|| review_button(key, &[removal], "Remove", format!("Remove the {subject}"), "quiet"));
        view! {
            <footer>
                <a href=links::edit(key, container, field, None) aria-label=format!("{verb} the {subject}")>{verb}</a>
                {trial::button(self.detail, self.container, field)}
                {self.copy_menu(&subject)}
                {remove}
            </footer>
        }
        .into_any()
    }

    /// Trying a probe takes other rights than editing it.
    fn try_footer(&self) -> Option<AnyView> {
        trial::button(self.detail, self.container, self.field).map(|it| view! { <footer>{it}</footer> }.into_any())
    }

    fn copy_menu(&self, subject: &str) -> Option<AnyView> {
        self.container
            .setting(self.field)
            .filter(|it| self.field.has_handler() && *it.handler() != Handler::Unknown)?;
        let alike =
            Field::OF_CONTAINER.into_iter().filter(|it| it.has_handler() && it.is_hook() == self.field.is_hook());
        let source = (self.container.name.as_str(), self.field);
        let targets = self.detail.containers.iter().flat_map(|it| alike.clone().map(|field| (it.name.as_str(), field)));
        let link = |(container, field): (&str, Field)| {
            let url = links::edit(&self.detail.key, Some(container), field, Some(source));
            view! { <li><a href=url>{format!("To the {} of {container}", field.label())}</a></li> }
        };
        let can_hold =
            |(container, field): &(&str, Field)| self.detail.limits.reason(Some(container), *field, None).is_none();
        let links = targets.filter(|target| *target != source).filter(can_hold).map(link).collect_view();
        Some(view! { <details class="menu"><summary aria-label=format!("Copy the {subject}")>"Copy"</summary><ul>{links}</ul></details> }.into_any())
    }
}

fn when_absent(field: Field) -> &'static str {
    match field {
        Field::StartupProbe => "None. The other probes begin as soon as it runs.",
        Field::LivenessProbe => "None. It is restarted only if it exits.",
        Field::ReadinessProbe => "None. It counts as ready once it has started.",
        Field::StopSignal => "The image's, or SIGTERM.",
        Field::Grace => "30 s, the default.",
        _ => "None.",
    }
}

fn default_mark(is_default: bool) -> Option<AnyView> {
    is_default.then(|| view! { " " <small>"default"</small> }.into_any())
}

fn timings(kind: ProbeKind, probe: &Probe) -> AnyView {
    let entry = |label: &'static str, value: String, is_default: bool| {
        view! { <div class:default=is_default><dt>{label}</dt><dd>{value}{default_mark(is_default)}</dd></div> }
    };
    let shown = Timing::ALL.into_iter().filter(|timing| *timing != Timing::Successes || !kind.kills());
    let numbers = shown.map(|timing| {
        let number = probe.timing(timing);
        entry(
            timing.label(),
            if timing.is_seconds() { words::seconds(number) } else { number.to_string() },
            number == timing.default(),
        )
    });
    let grace = probe.grace.map_or("the pod's grace period".to_owned(), words::seconds);
    let grace = kind.kills().then(|| entry("Grace on failure", grace, false));
    view! { <dl class="timings">{numbers.chain(grace).collect_view()}</dl> }.into_any()
}
