use super::loopback_host::is_loopback;
use super::{Hit, Needs, Rule, RuleInput, Severity, fix};
use crate::text::shell::{self, Script, ShellOperator, Step};
use crate::{Change, Container, Field, Handler};

pub(crate) const RULE: Rule = Rule {
    name: "poststart-calls-self",
    severity: Severity::Warning,
    summary: "A postStart hook calls the container's own port once, and does not wait for it.",
    explanation: "\
The hook starts at the same time as the container's process. If the server does not listen yet, the hook fails and the
kubelet kills the container. The rule reads `httpGet`, `curl`, `wget`, `nc` and the usual database clients. It ignores
a hook that sleeps first, retries, or ignores the failure.",
    fix: Some(
        "Repeats the call every 2 s, at most 30 times. There is a fix only if the hook is a shell script with one command.",
    ),
    needs: Needs::Nothing,
    bad: "
containers:
- name: app
  ports: [{containerPort: 8080}]
  lifecycle:
    postStart:
      exec: {command: [sh, -c, 'curl -f localhost:8080/warm']}
",
    good: "
containers:
- name: app
  ports: [{containerPort: 8080}]
  lifecycle:
    postStart:
      exec: {command: [sh, -c, 'until curl -f localhost:8080/warm; do sleep 2; done']}
",
    check,
};

/// These commands take no time. Any other command before the call may be a wait.
const INSTANT_COMMANDS: [&str; 6] = ["echo", "printf", "cd", "export", "mkdir", "touch"];

fn check(subject: &RuleInput) -> Vec<Hit> {
    subject.template.containers.iter().filter_map(inspect).collect()
}

fn inspect(container: &Container) -> Option<Hit> {
    let (port, retry) = match container.setting(Field::PostStart)?.handler() {
        Handler::Http(http) if http.host.is_none() => (container.resolve(&http.port)?, None),
        Handler::Exec { command } => (first_call(command)?, add_retries(container, command)),
        _ => return None,
    };
    let message = format!(
        "The postStart hook calls the container's own port {port} once, without waiting. \
         If the server does not listen yet, the hook fails and the container is killed."
    );
    container.own_ports().any(|own| own == port).then(|| Hit::new(container, Field::PostStart, message).fixed_by(retry))
}

/// Returns the local port that `command` calls at once, if a failure of that call fails the hook.
fn first_call(command: &[String]) -> Option<u16> {
    let script = Script::read(command)?;
    let is_instant = |step: &Step| step.words.first().is_some_and(|first| INSTANT_COMMANDS.contains(&first.as_str()));
    let start = script.steps.iter().position(|step| !is_instant(step))?;
    let steps = script.steps.get(start..)?;
    // The `&&` chain of the call ends at this step.
    let end = steps.iter().position(|step| step.next != ShellOperator::And)?;
    let is_last = end + 1 == steps.len();
    let ends_script = script.exits_on_error && end == 0 && steps.first()?.next == ShellOperator::Then;
    called_port(&steps.first()?.words).filter(|_| is_last || ends_script)
}

fn called_port(words: &[String]) -> Option<u16> {
    let (name, arguments) = shell::timed_program(words)?;
    let has_flag = |starts: &[&str]| arguments.iter().any(|word| starts.iter().any(|start| word.starts_with(start)));
    if has_flag(&["--retry", "--wait"]) {
        return None;
    }
    let (default_port, port_flag) = match name {
        "curl" | "wget" => return arguments.iter().find_map(|argument| local_port(argument)),
        "nc" => return arguments.iter().skip_while(|word| !is_loopback(word)).nth(1)?.parse().ok(),
        "redis-cli" | "valkey-cli" => (6379, "-p"),
        "psql" | "pg_isready" => (5432, "-p"),
        "mysql" | "mysqladmin" | "mariadb" => (3306, "-P"),
        "mongo" | "mongosh" => (27017, "--port"),
        _ => return None,
    };
    let names_loopback = arguments.iter().any(|word| is_loopback(word.rsplit('=').next().unwrap_or(word)));
    let names_other_host = has_flag(&["-h", "--host"]) && !names_loopback;
    let has_address = has_flag(&[port_flag, "--port"]) || arguments.iter().any(|word| word.contains("://"));
    (!names_other_host && !has_address).then_some(default_port)
}

/// Returns the port of a URL on the loopback address. The scheme may be left out.
fn local_port(url: &str) -> Option<u16> {
    let (scheme, rest) = url.split_once("://").unwrap_or(("http", url));
    let authority = rest.split(['/', '?']).next()?.rsplit('@').next()?;
    match authority.rsplit_once(':').filter(|_| !authority.ends_with(']')) {
        Some((host, port)) => port.parse().ok().filter(|_| is_loopback(host)),
        None => is_loopback(authority).then_some(if scheme == "https" { 443 } else { 80 }),
    }
}

/// It is safe to repeat the call, because a failed hook already repeats it by restarting the container.
fn add_retries(container: &Container, command: &[String]) -> Option<Change> {
    let position = shell::script_position(command)?;
    let mut calls =
        shell::commands(command.get(position)?).map(|(text, _)| text.trim()).filter(|text| !text.is_empty());
    let call = calls.next().filter(|call| !call.starts_with("exec") && !call.ends_with('\\'))?;
    if calls.next().is_some() {
        return None;
    }
    let script = format!("tries=1; until {call}; do [ $tries -lt 30 ] || exit 1; tries=$((tries + 1)); sleep 2; done");
    let mut command = command.to_vec();
    *command.get_mut(position)? = script;
    Some(fix::set(container, Field::PostStart, "/exec", "command", command.into()))
}
