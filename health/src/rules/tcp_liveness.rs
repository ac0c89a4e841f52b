use super::{Hit, Needs, Rule, RuleInput, Severity};
use crate::text::{shell, words};
use crate::{Container, Field, Handler, ProbeKind, redact};

pub(crate) const RULE: Rule = Rule {
    name: "tcp-liveness",
    severity: Severity::Note,
    summary: "Liveness is a TCP check, though another probe shows that the server has a better one.",
    explanation: "\
The kernel accepts a connection even if the process hangs, so a TCP check then still passes. It is still the safe choice
if the only other check needs a database. So the rule reports nothing for a path such as `/health` or `/ready`. It
applies if another probe uses a path for liveness, such as `/livez` or `/ping`, or sends `ping` to Redis. It also knows
the readiness paths of Spring, Quarkus, MicroProfile and Prometheus, which each come with a liveness path.",
    fix: None,
    needs: Needs::Nothing,
    bad: "
containers:
- name: app
  livenessProbe:
    tcpSocket: {port: 8080}
  readinessProbe:
    httpGet: {path: /actuator/health/readiness, port: 8080}
",
    good: "
containers:
- name: app
  livenessProbe:
    httpGet: {path: /actuator/health/liveness, port: 8080}
  readinessProbe:
    httpGet: {path: /actuator/health/readiness, port: 8080}
",
    check,
};

/// The end of a readiness path, and that of the liveness path which the same framework serves.
const PAIRS: [(&str, &str); 3] =
    [("/health/readiness", "/health/liveness"), ("/health/ready", "/health/live"), ("/-/ready", "/-/healthy")];
const LIVENESS_ENDS: [&str; 6] = ["/livez", "/live", "/liveness", "/alive", "/ping", "/-/healthy"];

fn check(subject: &RuleInput) -> Vec<Hit> {
    let tcp_probes = subject.liveness_probes().filter(|(_, probe)| matches!(probe.handler, Handler::Tcp { .. }));
    // A default that the owner injects is not the user's choice.
    let stored = tcp_probes.filter(|(container, _)| container.setting(Field::LivenessProbe).is_some());
    let hits = stored.filter_map(|(container, _)| {
        let better = [ProbeKind::Readiness, ProbeKind::Startup].into_iter().find_map(|kind| better(container, kind))?;
        let message = format!("The liveness probe is a TCP check, which passes even if the process hangs. {better}");
        Some(Hit::new(container, Field::LivenessProbe, message))
    });
    hits.collect()
}

fn better(container: &Container, kind: ProbeKind) -> Option<String> {
    let label = kind.field().label();
    match &container.probe(kind)?.handler {
        Handler::Http(http) => {
            let path = http.path.split('?').next().filter(|path| redact::text(path) == *path)?;
            if LIVENESS_ENDS.iter().any(|end| path.ends_with(end)) {
                return Some(format!("Try {}, which the {label} uses.", words::code(path)));
            }
            let twin = PAIRS.iter().find_map(|(ready, live)| Some(format!("{}{live}", path.strip_suffix(ready)?)))?;
            Some(format!("Try {}, which usually comes with the path of the {label}.", words::code(&twin)))
        }
        Handler::Exec { command } => {
            let (program, arguments) = shell::timed_program(command)?;
            let is_ping =
                ["redis-cli", "valkey-cli"].contains(&program) && arguments.last()?.eq_ignore_ascii_case("ping");
            is_ping.then(|| format!("Try `{program} ping`, which the {label} uses."))
        }
        _ => None,
    }
}
