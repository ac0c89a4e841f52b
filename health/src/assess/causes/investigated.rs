//! Takes what an investigation found into a diagnosis.

use super::case::Case;
use super::discovery::{Discovery, Fix, Mistake, Suspicion, Verdict};
use super::failure::{Failure, Stage};
use super::symptom::Symptom;
use super::{
    Cause, Certainty, Cure, Diagnosis, bad_status, connection_refused, killed_while_starting, liveness_dependency,
    loopback_bind, probe_timeout, release, unreachable, wrong_scheme,
};
use crate::model::amendment::Amendment;
use crate::text::words;
use crate::time::Clock;
use crate::{Evidence, Field, Handler, ObservedPod, ProbeKind, Time};

fn with_failure<T>(
    evidence: &Evidence<'_>,
    diagnosis: &Diagnosis,
    now: Time,
    read: impl FnOnce(&Failure<'_>) -> T,
) -> Option<T> {
    let clock = Clock::at(now);
    let kind = diagnosis.probe?;
    let observed = evidence.pods().iter().find(|observed| Some(&observed.pod.name) == diagnosis.pod.as_ref())?;
    let subject = observed.subjects().find(|subject| Some(&subject.container.name) == diagnosis.container.as_ref())?;
    let stage = match subject.last_run_kill().filter(|kill| kill.by == kind) {
        _ if subject.condemned_at(kind, &clock).is_some() => Stage::Killing { recorded: true },
        Some(kill) => Stage::Killing { recorded: kill.recorded },
        None => Stage::Failing,
    };
    Some(read(&Failure::new(Case::new(evidence, subject, &clock), kind, stage)?))
}

/// Returns a copy of `diagnosis` for each container that it may be about.
pub fn by_container(evidence: &Evidence<'_>, diagnosis: &Diagnosis) -> Vec<Diagnosis> {
    if diagnosis.container.is_some() {
        return vec![diagnosis.clone()];
    }
    let is_its_pod = |observed: &&ObservedPod<'_>| Some(&observed.pod.name) == diagnosis.pod.as_ref();
    let pod = evidence.pods().iter().find(is_its_pod).filter(|_| diagnosis.probe.is_some());
    let containers = pod.into_iter().flat_map(|observed| observed.pod.template.sharing_readiness());
    containers.map(|container| diagnosis.clone().about(&container.name)).collect()
}

pub(crate) fn suspicion(evidence: &Evidence<'_>, diagnosis: &Diagnosis, now: Time) -> Option<Suspicion> {
    with_failure(evidence, diagnosis, now, |failure| {
        let is_dependency = diagnosis.cause == Cause::LivenessDependency;
        let subject = failure.case.subject;
        let readiness_port = subject.container.probe(ProbeKind::Readiness).and_then(|probe| probe.handler.port());
        Suspicion {
            symptom: failure.symptom,
            is_reached: subject.status.is_some_and(|status| status.ready) && readiness_port.is_some(),
            asks_neighbour: failure.port_owner().is_some(),
            has_passed: failure.has_passed()
                || is_dependency
                || [Cause::Flapping, Cause::NearMiss].contains(&diagnosis.cause),
            dependent: if is_dependency { liveness_dependency::restarting_fields(failure) } else { Vec::new() },
        }
    })
}

/// Returns `diagnosis` with `discovery` taken in. It stays as it is if its pod is gone.
pub fn revise(evidence: &Evidence<'_>, diagnosis: &Diagnosis, discovery: &Discovery, now: Time) -> Diagnosis {
    let revised = with_failure(evidence, diagnosis, now, |failure| {
        let Some(mut found) = conclude(failure, diagnosis, discovery) else {
            return annotate(failure, diagnosis, discovery);
        };
        // The title of `killed-while-starting` names the container already.
        if failure.case.pod().template.containers.len() > 1 && found.cause != Cause::KilledWhileStarting {
            found.title = format!("{} in container {}", found.title, words::code(failure.case.name()));
        }
        // A new release may move its health check, and a fix that has passed there makes no probe less strict.
        let corrects =
            matches!(discovery.verdict, Verdict::Mistaken(mistake) if !matches!(mistake, Mistake::Timeout { .. }));
        let correction = found.cure.clone().filter(|_| corrects);
        release::weigh(&mut found, evidence, failure.case.subject.observed);
        found.cure = found.cure.or(correction);
        Diagnosis { pod: diagnosis.pod.clone(), pods: diagnosis.pods, since: diagnosis.since, ..found }
    });
    revised.unwrap_or_else(|| diagnosis.clone())
}

/// Returns a new diagnosis, if the checks show more than the events did.
fn conclude(failure: &Failure<'_>, earlier: &Diagnosis, discovery: &Discovery) -> Option<Diagnosis> {
    let port = failure.port()?;
    let action = failure.action();
    let state = |cause, certainty, title: &str, seen: &str| {
        failure.with_facts(Diagnosis::new(cause, certainty, title, &[seen, &failure.effect()]))
    };
    // One check cannot explain a probe that passes and fails in turn, nor a check that may need another service.
    if [Cause::Flapping, Cause::NearMiss, Cause::LivenessDependency].contains(&earlier.cause) {
        return None;
    }
    let knows_mistake = [Cause::WrongScheme, Cause::WrongProtocol].contains(&earlier.cause);
    // Each new life begins with a closed port, so that cannot overrule what the kubelet got later in a life.
    let saw_more = !failure.symptom.is_silence() && (failure.kills() || !failure.symptom.is_answer());
    // The kubelet got an answer on this port. So if it is closed now, the server may only be starting or stopping.
    let was_open = failure.symptom.is_answer();
    Some(match &discovery.verdict {
        Verdict::NothingNew | Verdict::Passes => return None,
        Verdict::OtherProtocol | Verdict::FailsElsewhere { .. } if knows_mistake => return None,
        Verdict::Closed { .. } if saw_more => return None,
        Verdict::FailsElsewhere { amendments, status, down } => {
            let seen = format!("The probe fails on {action}. {}", fails_elsewhere(amendments, *status, down));
            let cause = if failure.symptom.is_answer() { Cause::BadStatus } else { Cause::ConnectionRefused };
            state(cause, Certainty::Likely, &failure.title("is wrong, and the server reports a fault"), &seen)
                .advising("Fix the fault that the server reports first. Then investigate again.")
        }
        Verdict::LoopbackOnly { is_refused_outside } => loopback_bind::diagnose(failure, port, *is_refused_outside),
        Verdict::Unreachable => unreachable::diagnose(failure, port),
        Verdict::Closed { others, open, is_refused_outside } => {
            let seen = closed_ports(port, others, open);
            if let Some(declared) = connection_refused::likelier_port(failure).filter(|port| open.contains(port)) {
                state(Cause::ConnectionRefused, Certainty::Likely, &failure.title("uses the wrong port"), &seen)
                    .advising(&format!("Find the server's health check on port {declared}, and point the probe at it."))
            } else if let Some((certainty, why)) = connection_refused::not_a_tcp_port(failure) {
                let title = format!("Nothing listens on TCP port {port}");
                state(Cause::ConnectionRefused, certainty, &title, &format!("{seen} {why}"))
                    .advising(connection_refused::NOT_TCP_ADVICE)
            } else if failure.kills_before_first_pass() {
                let why = match open.is_empty() {
                    true => "Either the container starts slowly, or it listens on a port that it does not declare.",
                    false => "Either the container starts slowly, or it never opens the probe's port.",
                };
                let certainty = if open.is_empty() { Certainty::Likely } else { Certainty::Possible };
                state(
                    Cause::KilledWhileStarting,
                    certainty,
                    &killed_while_starting::title(failure),
                    &format!("{seen} {why}"),
                )
                .advising(&killed_while_starting::advice(failure))
                .cured_by(killed_while_starting::cure(failure))
            } else {
                // A server may listen only on the pod's own address.
                let is_seen_closed = *is_refused_outside || failure.symptom == Symptom::Refused;
                let certainty = if failure.kills() || was_open || !is_seen_closed {
                    Certainty::Likely
                } else {
                    Certainty::Confirmed
                };
                state(Cause::ConnectionRefused, certainty, &format!("Nothing listens on port {port}"), &seen)
                    .advising("Read the container's log to see why the server does not listen.")
            }
        }
        Verdict::Hangs(seconds) => {
            let seen = format!(
                "The port is open, but {action} got no answer in {seconds} s. Either the server has hung, or it is busy with a long task."
            );
            state(Cause::ProbeTimeout, Certainty::Possible, &failure.title("times out"), &seen)
                .advising(probe_timeout::BUSY_ADVICE)
        }
        Verdict::Fails { status, down } => {
            let no_other = if *status == 404 && !failure.has_passed() {
                "No other path or port gave a safe health check."
            } else {
                ""
            };
            let seen = format!("{action} answers HTTP {status}.");
            let seen = words::sentences(&[&seen, &parts_down(down), &bad_status::meaning(failure, *status), no_other]);
            let more_time = (*status == 503 && down.is_empty() && failure.kills_before_first_pass())
                .then(|| killed_while_starting::cure(failure));
            state(Cause::BadStatus, Certainty::Confirmed, &failure.title(&format!("gets HTTP {status}")), &seen)
                .advising(bad_status::advice(failure, *status))
                .cured_by(more_time.flatten())
        }
        Verdict::FailsAfterRedirect(status) => {
            let seen = format!(
                "{action} is redirected, and the new address answers HTTP {status}. The kubelet follows that redirect."
            );
            state(Cause::BadStatus, Certainty::Confirmed, &failure.title("is redirected, and then fails"), &seen)
                .advising("Serve the health check with no redirect. If it leads to a login, exempt the path from that.")
        }
        Verdict::OtherProtocol => {
            let seen = format!("The port is open, but {action} gets no valid answer.");
            state(Cause::WrongProtocol, Certainty::Likely, &failure.title("uses the wrong protocol"), &seen)
                .advising("Find out which protocol this port speaks, and whether it needs TLS. More time cannot help.")
        }
        Verdict::Mistaken(mistake) => {
            let (cause, title, seen) = describe_mistake(failure, *mistake, port);
            let fix = discovery.fix.as_ref()?;
            let passing = fix.amendments.first().map(|(_, amendments)| describe(amendments))?;
            let left = words::list(fix.left.iter().map(|field| field.label()));
            let left = match fix.is_cut_short {
                _ if left.is_empty() => left,
                true => format!("The server stopped before the {left} could be checked, so investigate again."),
                false => format!("The {left} fails too, and no change to it passed."),
            };
            let seen = words::sentences(&[&seen, &format!("The check passes with {passing}."), &left]);
            // Any open port passes a TCP check, so the probe's own port may only be slower to open.
            let is_tcp = matches!(failure.probe.handler, Handler::Tcp { .. });
            let has_closed = was_open && cause == Cause::ConnectionRefused;
            let certainty = if is_tcp || has_closed { Certainty::Likely } else { Certainty::Confirmed };
            state(cause, certainty, &title, &seen).cured_by(cure(failure, fix))
        }
    })
}

/// Keeps the diagnosis, and adds what the checks showed.
fn annotate(failure: &Failure<'_>, earlier: &Diagnosis, discovery: &Discovery) -> Diagnosis {
    let diagnosis = match &discovery.verdict {
        Verdict::Passes => earlier.clone().adding("The check passed during the investigation."),
        Verdict::Fails { down, .. } if !down.is_empty() && earlier.cause == Cause::LivenessDependency => {
            Diagnosis { certainty: Certainty::Likely, ..earlier.clone().adding(&parts_down(down)) }
        }
        Verdict::Fails { down, .. } => earlier.clone().adding(&parts_down(down)),
        Verdict::FailsElsewhere { amendments, status, down } => {
            earlier.clone().adding(&fails_elsewhere(amendments, *status, down))
        }
        _ => earlier.clone(),
    };
    // An earlier diagnosis without a fix may have withheld it, as when a rollback is safer.
    match discovery.fix.as_ref().filter(|_| earlier.cure.is_some()).and_then(|fix| cure(failure, fix)) {
        Some(cure) => diagnosis.cured_by(Some(cure)),
        None => diagnosis,
    }
}

fn describe_mistake(failure: &Failure<'_>, mistake: Mistake, port: u16) -> (Cause, String, String) {
    let action = failure.action();
    let answers = |status: u16| format!("{action} answers HTTP {status}.");
    let wrong = |what: &str| failure.title(&format!("uses the wrong {what}"));
    match mistake {
        Mistake::Port { is_closed: true, .. } => {
            (Cause::ConnectionRefused, wrong("port"), format!("Port {port} is closed."))
        }
        Mistake::Port { status: Some(status), .. } => (Cause::BadStatus, wrong("port"), answers(status)),
        Mistake::Port { .. } => (Cause::WrongProtocol, wrong("port"), format!("The port is open, but {action} fails.")),
        Mistake::Path => (Cause::BadStatus, wrong("path"), answers(404)),
        Mistake::Scheme => (Cause::WrongScheme, wrong_scheme::title(failure), format!("{action} fails.")),
        Mistake::Header { status } => (Cause::BadStatus, failure.title("needs a header"), answers(status)),
        Mistake::Redirect => (
            Cause::WrongScheme,
            wrong_scheme::redirect_title(failure),
            format!("{action} is redirected, and then fails."),
        ),
        Mistake::Protocol => {
            (Cause::WrongProtocol, wrong("protocol"), format!("The port is open, but {action} gets no valid answer."))
        }
        Mistake::Timeout { took_ms } => (
            Cause::ProbeTimeout,
            failure.title("has too short a timeout"),
            format!("{action} took {took_ms} ms, and the timeout is {} s.", failure.probe.timeout),
        ),
    }
}

fn closed_ports(own: u16, others: &[u16], open: &[u16]) -> String {
    let ports = |numbers: Vec<u16>| match numbers[..] {
        [one] => format!("Port {one} is"),
        _ => format!("Ports {} are", words::list(numbers)),
    };
    let closed = [own].into_iter().chain(others.iter().copied().filter(|port| !open.contains(port)));
    let open = if open.is_empty() {
        String::new()
    } else {
        format!("{} open, but gave no safe health check.", ports(open.to_vec()))
    };
    words::sentences(&[&format!("{} closed.", ports(closed.collect())), &open])
}

fn fails_elsewhere(amendments: &[Amendment], status: Option<u16>, down: &[String]) -> String {
    let answer = status.map_or("that it is not serving".to_owned(), |status| format!("HTTP {status}"));
    words::sentences(&[&format!("With {}, the server answers {answer}.", describe(amendments)), &parts_down(down)])
}

fn parts_down(down: &[String]) -> String {
    match down {
        [] => String::new(),
        _ => format!("The server reports {} as down.", words::list(down.iter().map(|name| words::code(name)))),
    }
}

fn describe(amendments: &[Amendment]) -> String {
    words::list(amendments.iter().map(|amendment| match amendment {
        Amendment::Port(port) => format!("port {port}"),
        Amendment::Path(path) => format!("the path {}", words::code(path)),
        Amendment::Scheme { https } => wrong_scheme::name(*https).to_owned(),
        Amendment::Header { name, value } => format!("the header {}", words::code(&format!("{name}: {value}"))),
        Amendment::Timeout(seconds) => format!("a timeout of {}", words::seconds(*seconds)),
        Amendment::ToHttp { port, path } => format!("{} on port {port}", words::code(&format!("GET {path}"))),
        Amendment::ToGrpc(port) => format!("gRPC on port {port}"),
        Amendment::ToTcp(port) => format!("a TCP check of port {port}"),
    }))
}

fn cure(failure: &Failure<'_>, fix: &Fix) -> Option<Cure> {
    let mut groups: Vec<(&[Amendment], Vec<&str>)> = Vec::new();
    for (field, amendments) in &fix.amendments {
        let label = field.label().trim_end_matches(" probe");
        match groups.iter_mut().find(|(known, _)| known == amendments) {
            Some((_, labels)) => labels.push(label),
            None => groups.push((amendments, vec![label])),
        }
    }
    let sentence = |(amendments, labels): &(&[Amendment], Vec<&str>)| {
        format!(
            "Use {} for the {} {}.",
            describe(amendments),
            words::list(labels),
            if labels.len() > 1 { "probes" } else { "probe" }
        )
    };
    let summary = groups.iter().map(sentence).collect::<Vec<_>>().join(" ");
    let fields: Vec<Field> = fix.amendments.iter().map(|(field, _)| *field).collect();
    let cure = failure.case.cure_by_field(summary, &fields, |field, probe| {
        for amendment in fix.amendments.iter().filter(|(own, _)| *own == field).flat_map(|(_, amendments)| amendments) {
            match amendment {
                Amendment::Timeout(seconds) => probe_timeout::raise_timeout(probe, *seconds),
                other => other.apply(probe),
            }
        }
    })?;
    Some(Cure { verified: fix.verified, ..cure })
}
