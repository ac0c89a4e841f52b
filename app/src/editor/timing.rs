//! The inputs for a setting's numbers.

use health::model::template::DEFAULT_GRACE;
use health::model::validate::SIGNALS;
use health::{Field, ProbeKind, Seconds, Timing};
use leptos::prelude::*;

use super::State;
use super::inputs::{InputField, InputSpec};

const POD_GRACE_HINT: &str =
    "For every container of the pod. It covers preStop and the time to exit, then comes SIGKILL.";

#[component]
pub(super) fn TimingFields(state: State) -> impl IntoView {
    let seconds = |name, label, default: Seconds, hint| InputSpec {
        name,
        label,
        hint,
        placeholder: default.0.to_string(),
        unit: "s",
        numeric: true,
        ..InputSpec::default()
    };
    let inputs = match (state.field(), state.field().probe()) {
        (_, Some(kind)) => probe_inputs(state, kind),
        (Field::Grace, _) => {
            let is_beside_hook = state.is_single && state.place > 0;
            let label = if is_beside_hook { "Pod's grace period" } else { "Grace period" };
            vec![seconds("value", label, DEFAULT_GRACE, POD_GRACE_HINT)]
        }
        (Field::ProgressDeadline, _) => {
            vec![seconds(
                "value",
                "Progress deadline",
                Seconds(600),
                "A rollout that makes no progress for this long is reported as failed.",
            )]
        }
        (Field::MaxUnavailable, _) => vec![InputSpec {
            name: "value",
            label: "Most unavailable pods",
            hint: "How many pods a rolling update may take down at once. Give a number, or a percentage such as 25%.",
            ..InputSpec::default()
        }],
        (Field::StopSignal, _) => vec![InputSpec {
            name: "value",
            label: "Stop signal",
            placeholder: "default (usually SIGTERM)".into(),
            hint: "Needs the ContainerStopSignals feature, and os.name in the pod's spec.",
            choices: SIGNALS.map(String::from).into(),
            ..InputSpec::default()
        }],
        _ => return None,
    };
    let inputs = inputs.into_iter().map(|spec| view! { <InputField state spec /> });
    Some(view! { <div class="fields numbers">{inputs.collect_view()}</div> })
}

/// An input that this kind of probe may not have is shown only if it holds a value, so that it can be cleared.
fn probe_inputs(state: State, kind: ProbeKind) -> Vec<InputSpec> {
    let allowed = |timing: &Timing| {
        *timing != Timing::Successes || !kind.kills() || !["", "1"].contains(&state.initial(timing.key()).as_str())
    };
    let may_be_aggressive = !kind.kills() && state.form.with_value(|form| form.limits.aggressive_readiness);
    let aggressive = |timing: Timing| aggressive_hint(timing).filter(|_| may_be_aggressive);
    let timings = Timing::ALL.into_iter().filter(allowed).map(|timing| InputSpec {
        name: timing.key(),
        label: timing.label(),
        placeholder: if aggressive(timing).is_some() { String::new() } else { timing.default().to_string() },
        hint: aggressive(timing).unwrap_or(hint(timing, kind)),
        unit: if timing.is_seconds() { "s" } else { "" },
        numeric: true,
        ..InputSpec::default()
    });
    let grace = (kind.kills() || !state.initial(Field::Grace.key()).is_empty()).then(|| InputSpec {
        name: Field::Grace.key(),
        label: "Grace on failure",
        placeholder: "the pod's".into(),
        hint: "Replaces the pod's grace period when this probe stops the container.",
        unit: "s",
        numeric: true,
        ..InputSpec::default()
    });
    timings.chain(grace).collect()
}

fn aggressive_hint(timing: Timing) -> Option<&'static str> {
    match timing {
        Timing::Period => Some("Empty is aggressive: tried every 50 ms until it passes."),
        Timing::Timeout => Some("For each check. Only with a period, and then 1 by default."),
        Timing::Failures => Some("Failures in a row. Only with a period, and then 3 by default."),
        _ => None,
    }
}

fn hint(timing: Timing, kind: ProbeKind) -> &'static str {
    match timing {
        Timing::Delay => "From the container's start. Default 0.",
        Timing::Period => "Between checks. Default 10.",
        Timing::Timeout => "For each check. Default 1.",
        Timing::Failures if kind.kills() => "Failures in a row before a restart. Default 3.",
        Timing::Failures => "Failures in a row before it is unready. Default 3.",
        Timing::Successes => "Passes in a row before it is ready. Default 1.",
    }
}
