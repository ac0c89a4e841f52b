//! Builds the fix that makes a pod keep serving for longer after its deletion begins. That time is its drain.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::serving::Serving;
use super::{Hit, RuleInput, fix};
use crate::model::proxy::Mesh;
use crate::model::workload::Manager;
use crate::text::shell::{self, ShellOperator};
use crate::text::words;
use crate::timing::{Action, hook_actions, hook_length, sleep_of};
use crate::{Change, Container, Field, Handler, Seconds, Setting, Template};

/// This many seconds are enough for kube-proxy and for an ingress controller in the cluster.
pub(crate) const IN_CLUSTER: Seconds = Seconds(5);
/// This is the shortest drain that users of AWS's load balancers report to be enough.
/// See <https://github.com/kubernetes-sigs/aws-load-balancer-controller/issues/2106>.
pub(super) const BEHIND_BALANCER: Seconds = Seconds(25);
/// The process always keeps this many seconds between the stop signal and SIGKILL.
const MIN_EXIT_TIME: Seconds = Seconds(5);

/// Returns the drain that the way to the pods needs, in seconds.
pub(super) fn needed(subject: &RuleInput) -> Seconds {
    if subject.has_external_balancer { BEHIND_BALANCER } else { IN_CLUSTER }
}

/// A mesh proxy that is an ordinary container. It gets the stop signal together with the app.
#[derive(Clone, Debug, Deserialize, Eq, PartialEq, Serialize)]
pub struct ProxyExit {
    mesh: Mesh,
    container: String,
    /// The seconds for which it is known to serve after the pod's deletion.
    pub(crate) after: Seconds,
}

impl ProxyExit {
    pub(crate) fn of(template: &Template) -> Option<ProxyExit> {
        let (mesh, proxy) = template.mesh_proxy().filter(|(_, proxy)| !proxy.sidecar)?;
        let after = current(proxy) + template.proxy_drain(mesh);
        Some(ProxyExit { mesh, container: proxy.name.clone(), after })
    }

    /// Says how to make the proxy outlast a sleep of `seconds` in the app, unless it does.
    pub(crate) fn advice(&self, seconds: Seconds) -> Option<String> {
        (self.after <= seconds).then(|| {
            let when = match self.after {
                Seconds::ZERO => "at once".to_owned(),
                after => format!("after {}", words::seconds(after)),
            };
            format!(
                "The mesh proxy {} can exit {when}, and requests fail without it. Give the pods the annotation {}.",
                words::code(&self.container),
                words::code(&self.mesh.drain_annotation(seconds + MIN_EXIT_TIME))
            )
        })
    }
}

/// Returns the containers that need a drain. The list is empty if they are not known.
pub(crate) fn serving(subject: &RuleInput) -> Vec<&Container> {
    Serving::of(subject).on_request_path().unwrap_or_default()
}

/// Says what must be done before a sleep of `seconds` can help, if a mesh proxy would exit during it.
pub(crate) fn proxy_advice(subject: &RuleInput, seconds: Seconds) -> Option<String> {
    subject.proxy_exit.as_ref()?.advice(seconds)
}

/// Returns the seconds that the preStop hook of `container` sleeps before it does anything to the process.
pub(crate) fn current(container: &Container) -> Seconds {
    of_hook(container.setting(Field::PreStop))
}

fn of_hook(hook: Option<&Setting>) -> Seconds {
    match hook.map(Setting::handler) {
        Some(Handler::Sleep { seconds }) => *seconds,
        Some(Handler::Exec { command }) => match shell::script_of(command) {
            Some(script) => opening_sleep(script).map_or(Seconds::ZERO, |(_, seconds, _)| seconds),
            None => sleep_of(command).map_or(Seconds::ZERO, |seconds| Seconds(seconds as i64)),
        },
        _ => Seconds::ZERO,
    }
}

/// Returns the changes that give each of `containers` a drain of `seconds`. The grace period grows by as much, and by
/// more if the measured stops need that. There are none if a hook cannot sleep first, or if the sleep cannot work.
pub(crate) fn lengthen(subject: &RuleInput, containers: &[&Container], seconds: Seconds) -> Vec<Change> {
    if proxy_advice(subject, seconds).is_some() {
        return Vec::new();
    }
    let grace = subject.template.grace_seconds().max(Seconds::ZERO);
    let mut new_grace = grace;
    let mut changes = Vec::new();
    for container in containers.iter().filter(|container| current(container) < seconds) {
        let Some(hook) = longer_hook(subject, container, seconds) else { return Vec::new() };
        let length = |hook: Option<&Setting>| hook.map_or(Seconds::ZERO, |hook| hook_length(hook.handler()).least);
        let longer = Setting::from_value(&hook);
        let added = of_hook(longer.as_ref()) - current(container);
        let measured = subject.measured_stops.get(&container.name).map_or(Seconds::ZERO, |took| time_to_exit(*took));
        let to_exit = length(longer.as_ref()) + measured.max(MIN_EXIT_TIME);
        new_grace = new_grace.max(grace + added).max(to_exit);
        changes.push(fix::replace(container, Field::PreStop, hook));
    }
    changes.extend((new_grace > grace).then(|| fix::set_grace(subject, new_grace)));
    changes
}

/// Returns a hit on the hook of `container`, whose fix gives `containers` a drain of `seconds`.
pub(super) fn hit(
    subject: &RuleInput,
    container: &Container,
    problem: &str,
    containers: &[&Container],
    seconds: Seconds,
) -> Hit {
    let message = words::sentences(&[problem, &proxy_advice(subject, seconds).unwrap_or_default()]);
    Hit::new(container, Field::PreStop, message).fixed_by(lengthen(subject, containers, seconds))
}

/// Returns the seconds to leave an app that was measured to exit in `took` seconds.
pub(crate) fn time_to_exit(took: Seconds) -> Seconds {
    took + took / 4 + Seconds(2)
}

/// The type of the handler stays the same, because Helm 3 cannot deploy over another.
fn longer_hook(subject: &RuleInput, container: &Container, seconds: Seconds) -> Option<Value> {
    match container.setting(Field::PreStop).map(Setting::handler) {
        None => {
            // Helm 3 would keep a new hook and restore the grace period, and the API server refuses a longer sleep.
            let may_be_helm = matches!(subject.managed_by, Some(Manager::Helm | Manager::Flux));
            let fitting =
                if may_be_helm { subject.template.grace_seconds().clamp(Seconds(1), seconds) } else { seconds };
            Some(json!({"sleep": {"seconds": fitting}}))
        }
        Some(Handler::Sleep { .. }) => Some(json!({"sleep": {"seconds": seconds}})),
        Some(handler @ Handler::Exec { command }) => {
            // Without a wait, the kubelet's own signal would cut short the stop that the hook has begun.
            let actions = hook_actions(handler);
            let only_signals = actions.contains(&Action::Signal) && !actions.iter().any(Action::may_wait);
            let wait = only_signals.then(|| (subject.template.grace_seconds() - MIN_EXIT_TIME).max(MIN_EXIT_TIME));
            Some(json!({"exec": {"command": longer_command(command, seconds, wait)?}}))
        }
        Some(_) => None,
    }
}

fn longer_command(command: &[String], seconds: Seconds, wait: Option<Seconds>) -> Option<Vec<String>> {
    let mut command = command.to_vec();
    if let Some(position) = shell::script_position(&command) {
        let script = command.get_mut(position)?;
        *script = longer_script(script, seconds, wait);
    } else if sleep_of(&command).is_some() {
        let (_, durations) = shell::program(&command)?;
        command.truncate(command.len() - durations.len());
        command.push(seconds.0.to_string());
    } else {
        return Some(
            ["sh".to_owned(), "-c".to_owned(), longer_script(&shell_words::join(&command), seconds, wait)].into(),
        );
    }
    Some(command)
}

fn longer_script(script: &str, seconds: Seconds, wait: Option<Seconds>) -> String {
    if let Some((program, _, rest)) = opening_sleep(script) {
        return format!("{program} {}{rest}", seconds.0);
    }
    let separator = if script.contains(['\n', '#']) { "\n" } else { "; " };
    let wait = wait.map(|Seconds(wait)| format!("{separator}sleep {wait}")).unwrap_or_default();
    let script = if wait.is_empty() { script } else { script.trim_end().trim_end_matches(';') };
    format!("sleep {}{separator}{script}{wait}", seconds.0)
}

/// Splits a script that begins with `sleep N` into the text before `N`, the whole seconds, and the text after `N`.
fn opening_sleep(script: &str) -> Option<(&str, Seconds, &str)> {
    let script = script.trim_start();
    let (text, next, _) = shell::next_command(script);
    let text = Some(text.trim_end()).filter(|_| matches!(next, ShellOperator::Then | ShellOperator::And))?;
    let words = shell_words::split(text).ok().filter(|words| words.len() == 2)?;
    let (program, _) = text.rsplit_once(char::is_whitespace)?;
    Some((program, Seconds(sleep_of(&words)? as i64), script.get(text.len()..)?))
}
