//! Investigates simulated servers. Each case says what the kubelet saw, what the server does, and what must come out.

mod cases;
mod cross_checks;
mod endpoints;
mod hints;
mod service_ports;

use std::pin::pin;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::{Hints, Look, Obstacle, Prober, Question, REQUEST_LIMIT, Reply, Step, Suspect, investigate};
use crate::assess::tests::examples::*;
use crate::clues::Listener;
use crate::probe_check::Redactor;
use crate::probe_check::{Answer, Call, Env, Fault, Network, Request, Target, Transport, max_wait, plan};
use crate::record::checks::ProbeInvestigation;
use crate::redact::Unredacted;
use crate::{Cause, Diagnosis, Evidence, Service};

const TIMED_OUT: &str = r#"Get "http://10.0.0.7:8080/up": context deadline exceeded"#;

/// What a server gets: the call, and whether it came to the loopback address.
type Server = Box<dyn Fn(&Call, bool) -> Answer + Send>;

struct FakePod {
    server: Server,
    latency: Duration,
    may_forward: bool,
    /// The server starts after this many requests.
    starts_after: usize,
    /// The server stops after this many requests.
    stops_after: usize,
    target: Target,
    listeners: Vec<Listener>,
    env: Env,
    sent: Vec<Call>,
    steps: Vec<Step>,
}

impl FakePod {
    fn new(server: impl Fn(&Call, bool) -> Answer + Send + 'static) -> Self {
        Self {
            server: Box::new(server),
            latency: Duration::from_millis(5),
            may_forward: true,
            starts_after: 0,
            stops_after: usize::MAX,
            target: Target::default(),
            listeners: Vec::new(),
            env: Env::default(),
            sent: Vec::new(),
            steps: Vec::new(),
        }
    }

    /// Makes this the server of the first container of `pod`.
    fn running(self, pod: &TestPod, services: &[Service]) -> Self {
        let target = Scene::of(pod).look(NOW, |evidence, assessment| {
            let evidence = Evidence { services: Some(services.iter().collect()), ..evidence.clone() };
            let pod = evidence.pods()[0].pod;
            Target::new(&evidence, assessment, &pod.name, &pod.template.containers[0].name, at(NOW)).unwrap()
        });
        Self { target: Target { network: self.target.network.clone(), ..target }, ..self }
    }

    fn on(mut self, network: Network) -> Self {
        self.target.network = network;
        self
    }

    /// No port-forward reaches this server.
    fn in_sandbox(self) -> Self {
        let Self { server, .. } = self;
        let outside_only = move |call: &Call, on_loopback| {
            if on_loopback { Answer::Fault(Fault::Refused) } else { server(call, false) }
        };
        Self::new(outside_only).on(Network { runtime_class: Some("gvisor".to_owned()), ..Network::default() })
    }

    /// A plain HTTP server on each of `ports`. Every other port is closed.
    fn http(ports: &'static [u16], answer: impl Fn(&Request) -> Answer + Send + 'static) -> Self {
        Self::new(move |call, _| plain_http(ports, call, &answer))
    }
}

fn plain_http(ports: &[u16], call: &Call, answer: impl Fn(&Request) -> Answer) -> Answer {
    match call {
        _ if !call.port().is_some_and(|port| ports.contains(&port)) => Answer::Fault(Fault::Refused),
        Call::Http(request) if request.https => Answer::Fault(Fault::NotTls),
        Call::Http(request) => answer(request),
        Call::Tcp { .. } => Answer::Connected,
        _ => garbled(),
    }
}

fn says(status: u16, body: &str) -> Answer {
    Answer::Http { status, location: None, body: Unredacted::new(body.into()) }
}

fn redirect(location: &str) -> Answer {
    Answer::Http { status: 302, location: Some(location.into()), body: Unredacted::default() }
}

fn garbled() -> Answer {
    Answer::Fault(Fault::Broken("malformed".to_owned()))
}

/// Answers 200 on `paths` and 404 elsewhere.
fn only(paths: &'static [&'static str]) -> impl Fn(&Request) -> Answer {
    move |request| if paths.contains(&request.path()) { says(200, "ok") } else { says(404, "") }
}

impl Prober for FakePod {
    async fn send(&mut self, question: &Question) -> Result<Reply, Obstacle> {
        let (call, usual) = plan(&question.probe, &Target::default(), &Env::default()).unwrap();
        let transport = if question.on_loopback { Transport::PortForward } else { usual };
        if transport == Transport::PortForward && !self.may_forward {
            return Err(Obstacle("No right.".to_owned()));
        }
        let is_late = self.latency > max_wait(question.probe.probe().timeout);
        let answer = if !(self.starts_after..self.stops_after).contains(&self.sent.len()) {
            Answer::Fault(Fault::Refused)
        } else if is_late {
            Answer::Fault(Fault::TimedOut)
        } else {
            (self.server)(&call, transport == Transport::PortForward)
        };
        let (answer, redirects) = match answer.redirect() {
            Some(location) if location.starts_with("https:") => (Answer::Fault(Fault::NotTls), vec!["/up".into()]),
            Some(location) if *location == "/gone".into() => (says(404, ""), vec![location.clone()]),
            Some(location) => (says(200, "Sign in"), vec![location.clone()]),
            None => (answer, Vec::new()),
        };
        let redactor = Redactor { containers: &[], env: &Env::default() };
        let reply = redactor.reply(&Unredacted::new(answer), &redirects, self.latency, transport);
        self.sent.push(call);
        self.steps.push(Step::sent("shop-1", "web", Some("10.0.0.7"), question, &reply));
        Ok(reply)
    }

    fn requests_left(&self) -> usize {
        REQUEST_LIMIT.saturating_sub(self.sent.len())
    }

    fn target(&self) -> &Target {
        &self.target
    }
}

fn run(pod: &TestPod, services: &[Service], fake: &mut FakePod) -> Result<Diagnosis, Obstacle> {
    Scene::of(pod).look(NOW, |evidence, _| {
        let evidence = Evidence { services: Some(services.iter().collect()), ..evidence.clone() };
        let (suspect, look) = look(&evidence, fake)?;
        let kept = look.keep(&suspect, origin());
        Ok(crate::assess(&Evidence { investigations: vec![&kept], ..evidence }, at(NOW)).diagnoses.remove(0))
    })
}

fn look(evidence: &Evidence<'_>, fake: &mut FakePod) -> Result<(Suspect, Look), Obstacle> {
    let (container, suspect) = Suspect::all(evidence, "shop-1", at(NOW)).remove(0);
    let suspect = suspect?;
    let target = Target::new(evidence, &crate::assess(evidence, at(NOW)), "shop-1", &container, at(NOW));
    fake.target = Target { network: fake.target.network.clone(), ..target.unwrap_or_default() };
    let hints = Hints::new(&suspect, &fake.target, &fake.listeners, &fake.env);
    let look = at_once(investigate(&suspect, &hints, fake))?;
    Ok((suspect, look))
}

fn diagnosed_with(kept: &ProbeInvestigation, pod: &TestPod, now: i64) -> Diagnosis {
    Scene::of(pod).look(now, |evidence, _| {
        crate::assess(&Evidence { investigations: vec![kept], ..evidence.clone() }, at(now)).diagnoses.remove(0)
    })
}

fn at_once<T>(work: impl Future<Output = T>) -> T {
    match pin!(work).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(result) => result,
        Poll::Pending => unreachable!("the fake pod answers at once"),
    }
}

fn with_ports(settings: Value, ports: &[(&str, u16)]) -> Value {
    with(
        settings,
        json!({"ports": ports.iter().map(|(name, port)| json!({"name": name, "containerPort": port})).collect::<Value>()}),
    )
}

#[test]
fn each_case_gets_its_cause_certainty_and_fix() {
    let (mut wording, mut wrong) = (Vec::new(), Vec::new());
    for mut case in cases::all() {
        let found = run(&case.pod, &case.services, &mut case.fake);
        let fix = |found: &Diagnosis| match &found.fix {
            Some(cure) => format!("{}{}", cure.summary, if cure.verified { " (verified)" } else { "" }),
            None => "no fix".to_owned(),
        };
        let outcome = found.as_ref().map_or("could not check".to_owned(), |found| {
            format!("{}, {}: {}", found.cause.slug(), found.certainty.slug(), fix(found))
        });
        wrong.extend((outcome != case.expected).then(|| format!("{}: {outcome}", case.name)));
        let said =
            found.map_or_else(|Obstacle(reason)| reason, |found| format!("{}\n  {}", found.title, found.summary));
        wording.push(format!("# {} ({} requests)\n{said}", case.name, case.fake.sent.len()));
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
    insta::assert_snapshot!(wording.join("\n"));
}

#[test]
fn only_a_result_from_failed_requests_needs_the_container_to_outlive_the_checks() {
    let pod = unready(get("/up", 8080), NOT_FOUND);
    for (name, mut fake, expected) in [
        ("a redirect to a missing page", FakePod::http(&[8080], |_| redirect("/gone")), true),
        ("no path is found", FakePod::http(&[8080], only(&[])), true),
        ("another path passes", FakePod::http(&[8080], only(&["/readyz"])), false),
        ("the probe passes", FakePod::http(&[8080], only(&["/up"])), false),
    ] {
        let (_, look) = Scene::of(&pod).look(NOW, |evidence, _| look(evidence, &mut fake)).unwrap();
        assert_eq!(look.rests_on_failures(), expected, "{name}");
    }
}

#[test]
fn a_verified_fix_stays_first_while_the_next_life_starts() {
    let ports = [("http", 8080), ("admin", 9090)];
    for (probe, output) in [(get("/up", 8080), NOT_FOUND), (get("/readyz", 8081), REFUSED)] {
        let first = pod(with_ports(json!({"readinessProbe": probe}), &ports)).fails(Readiness, output, 20, 1, 96);
        let mut fake = FakePod::http(&[8080], only(&["/readyz"]));
        let (suspect, look) = Scene::of(&first).look(NOW, |evidence, _| look(evidence, &mut fake)).unwrap();
        let kept = look.keep(&suspect, origin());
        let restarted = first.exited(0, 0, NOW + 1, 1).running(NOW + 2);
        assert_eq!(restarted.causes(NOW + 3), [Cause::ProcessExited]);
        for now in [NOW + 3, NOW + 30, NOW + 90] {
            let found = diagnosed_with(&kept, &restarted, now);
            assert!(found.fix.as_ref().is_some_and(|fix| fix.verified), "at {now}: {found:?}");
            assert!(found.summary.contains("exited with code 0"), "at {now}: {found:?}");
        }
    }
}

#[test]
fn a_timeout_during_the_checks_keeps_their_result_and_a_later_one_ends_it() {
    let first = unready(get("/up", 8080), NOT_FOUND);
    let mut fake = FakePod::http(&[8080], only(&["/readyz"]));
    let (suspect, look) = Scene::of(&first).look(NOW, |evidence, _| look(evidence, &mut fake)).unwrap();
    let kept = look.keep(&suspect, origin());
    for (when, expected) in [(NOW - 1, (Cause::BadStatus, true)), (NOW + 4, (Cause::ProbeTimeout, false))] {
        let timed_out = first.clone().fails(Readiness, TIMED_OUT, 1, when, when);
        assert_eq!(timed_out.causes(NOW + 5), [Cause::ProbeTimeout]);
        let found = diagnosed_with(&kept, &timed_out, NOW + 5);
        assert_eq!((found.cause, found.fix.is_some_and(|fix| fix.verified)), expected, "at {when}");
    }
}

#[test]
fn a_probes_own_headers_and_query_go_only_to_its_own_url() {
    let headers = json!([{"name": "Authorization", "value": "Bearer hunter2-token"}]);
    let probe = with(get("/up?key=hunter2-key", 8080), json!({"httpGet": {"httpHeaders": headers}}));
    let pod = pod(with_ports(json!({"readinessProbe": probe}), &[("http", 8080), ("admin", 9090)]))
        .fails(Readiness, NOT_FOUND, 20, 1, 96);
    let mut fake = FakePod::http(&[8080, 9090], only(&["/health"]));
    let cure = run(&pod, &[], &mut fake).unwrap().fix.unwrap();
    assert!(!cure.verified && cure.changes[0].to["httpGet"]["httpHeaders"] == headers);
    for call in &fake.sent {
        let Call::Http(request) = call else { continue };
        let is_own = request.port == 8080 && request.path() == "/up";
        assert_eq!(format!("{request:?}").contains("hunter2"), is_own, "{request:?}");
    }
    assert!(!format!("{:?}", fake.steps).contains("hunter2"));
}

#[test]
fn an_investigation_sends_no_http_to_a_port_of_another_protocol() {
    let ports = [("http", 8080), ("cache", 6379), ("tcp-queue", 7001)];
    for (probe, output) in
        [(get("/up", 6379), "EOF"), (get("/up", 8081), REFUSED), (json!({"tcpSocket": {"port": 6379}}), REFUSED)]
    {
        let pod = pod(with_ports(json!({"readinessProbe": probe}), &ports)).fails(Readiness, output, 20, 1, 96);
        let mut fake = FakePod::http(&[6379, 7001], |_| garbled());
        let found = run(&pod, &[], &mut fake);
        let is_forbidden = |call: &Call| !matches!(call, Call::Tcp { .. }) && matches!(call.port(), Some(6379 | 7001));
        assert!(!fake.sent.is_empty() && !fake.sent.iter().any(is_forbidden), "{:?} {found:?}", fake.steps);
    }
}

#[test]
fn an_http_server_on_the_port_of_a_data_store_is_not_called_another_protocol() {
    let without_events = pod(json!({"readinessProbe": get("/up", 6379)}));
    let found = run(&without_events, &[], &mut FakePod::http(&[6379], only(&["/readyz"]))).unwrap();
    assert_eq!(found.fix.unwrap().changes[0].to["httpGet"]["path"], "/readyz");
}

#[test]
fn a_sandbox_that_refuses_a_port_forward_is_not_taken_for_a_closed_port() {
    for probe in [json!({"tcpSocket": {"port": 8080}}), grpc()] {
        let mut fake = FakePod::http(&[8080], only(&["/readyz"])).in_sandbox();
        let Obstacle(reason) = run(&unready(probe, "timeout"), &[], &mut fake).unwrap_err();
        assert!(reason.contains("runtime class `gvisor`"), "{reason}");
    }
}

#[test]
fn a_fix_is_verified_only_with_the_host_name_that_the_kubelet_sends() {
    // The API server's proxy sends `127.0.0.1`, which is allowed. The kubelet sends the pod's address, which is not.
    let mut fake = FakePod::new(|call, on_loopback| {
        plain_http(&[8080], call, |request| {
            let names_localhost = request.headers.iter().any(|(name, value)| name == "host" && value == "localhost");
            let is_refused = on_loopback && !names_localhost && request.path() == "/readyz";
            if is_refused { says(400, "") } else { only(&["/readyz"])(request) }
        })
    })
    .on(Network { is_api_server_local: true, ..Network::default() });
    let cure = run(&unready(get("/up", 8080), NOT_FOUND), &[], &mut fake).unwrap().fix.unwrap();
    assert!(cure.verified);
    assert_eq!(cure.changes[0].to["httpGet"]["httpHeaders"], json!([{"name": "Host", "value": "localhost"}]));
}

fn sent_tls(fake: &FakePod) -> bool {
    fake.sent.iter().any(|call| matches!(call, Call::Http(request) if request.https))
}

/// It answers 400 unless the host name is `localhost`.
fn strict_about_hosts(paths: &'static [&'static str]) -> FakePod {
    FakePod::http(&[8080], move |request| {
        let names_localhost = request.headers.iter().any(|(name, value)| name == "host" && value == "localhost");
        if names_localhost { only(paths)(request) } else { says(400, "Bad Request (400)") }
    })
}

#[test]
fn after_a_400_no_tls_goes_to_a_server_that_takes_another_host_name() {
    let pod = unready(up(), "HTTP probe failed with statuscode: 400");
    for (paths, has_fix) in [(&["/up"][..], true), (&[], false)] {
        let mut fake = strict_about_hosts(paths);
        assert_eq!((run(&pod, &[], &mut fake).unwrap().fix.is_some(), sent_tls(&fake)), (has_fix, false));
    }
    let mut terse = FakePod::new(|call, _| match call {
        Call::Http(request) if request.https => only(&["/up"])(request),
        _ => says(400, ""),
    });
    assert_eq!(run(&pod, &[], &mut terse).unwrap().fix.unwrap().changes[0].to["httpGet"]["scheme"], "HTTPS");
}

#[test]
fn a_path_is_found_behind_a_login_for_a_rarer_framework_and_for_a_known_program() {
    for (image, status, path) in [
        ("shop", 401, "/health"),
        ("shop", 403, "/readyz"),
        ("shop", 404, "/_health"),
        ("minio", 403, "/minio/health/ready"),
    ] {
        let settings = json!({"image": format!("example.com/{image}:1"), "readinessProbe": get("/start", 8080)});
        let pod = pod(settings).fails(Readiness, &format!("HTTP probe failed with statuscode: {status}"), 20, 1, 96);
        let mut fake =
            FakePod::http(&[8080], move |it| if it.path() == path { says(200, "ok") } else { says(status, "") });
        let fix = run(&pod, &[], &mut fake).unwrap().fix;
        assert_eq!(fix.map(|fix| fix.changes[0].to["httpGet"]["path"].clone()), Some(json!(path)), "{image} {status}");
    }
}

#[test]
fn each_check_is_a_command_that_a_person_can_repeat() {
    let mut fake = FakePod::http(&[8080], only(&["/readyz"]));
    run(&unready(grpc(), "timeout: failed to connect service"), &[], &mut fake).unwrap();
    let commands: Vec<_> = fake.steps.into_iter().filter_map(|step| step.command).collect();
    assert_eq!(commands[0], "grpc_health_probe -addr 127.0.0.1:8080");
    assert!(commands.contains(&"curl -i http://10.0.0.7:8080/readyz".to_owned()), "{commands:?}");
}

proptest! {
    #![proptest_config(Config { cases: 300, rng_seed: RngSeed::Fixed(14), failure_persistence: None, ..Config::default() })]

    #[test]
    fn whatever_a_server_answers_the_limit_holds_and_a_verified_fix_passes(seed: u64, ports in 1..12_u16, passing in 0..12_u64) {
        let answer = move |request: &Request| {
            let hash = request.path().bytes().fold(seed ^ u64::from(request.port), |hash, byte| hash.wrapping_mul(31).wrapping_add(byte.into()));
            match (hash >> 3) % 60 {
                roll if roll < passing => says(200, "ok"),
                59 => says(503, ""),
                _ => says(404, ""),
            }
        };
        let declared: Vec<_> = (0..ports).map(|offset| ("p", 8080 + offset)).collect();
        let probes = json!({"readinessProbe": get("/a", 8080), "livenessProbe": get("/b", 8080), "startupProbe": get("/c", 8080)});
        let pod = pod(with_ports(probes, &declared)).status(json!({"started": false})).fails(Startup, NOT_FOUND, 20, 1, 96);
        let mut fake = FakePod::new(move |call, _| plain_http(&[8080, 8081, 8082, 8083, 8084, 8085, 8086, 8087], call, answer));
        let cure = run(&pod, &[], &mut fake).ok().and_then(|found| found.fix).filter(|cure| cure.verified);
        prop_assert!(fake.sent.len() <= REQUEST_LIMIT);
        for change in cure.into_iter().flat_map(|cure| cure.changes) {
            let ask = |probe: &Value| {
                let setting = crate::Setting::from_value(probe).unwrap();
                (fake.server)(&plan(&setting, &Target::default(), &Env::default()).unwrap().0, false)
            };
            prop_assert_eq!(ask(&change.to), says(200, "ok"));
            prop_assert_eq!(ask(&change.from), says(404, ""));
        }
    }
}
