use super::*;

const NO_GRPC: &str = r#"timeout: failed to connect service "10.0.0.7:8080" within 1s"#;
const HTTP2: &str = r#"Get "http://10.0.0.7:8080/up": malformed HTTP response "\x00\x00\x00\x04\x00\x00\x00\x00\x00""#;
const UNAVAILABLE: &str = "HTTP probe failed with statuscode: 503";
const BAD_REQUEST: &str = "HTTP probe failed with statuscode: 400";
const SPRING: &str = r#"{"status":"DOWN","components":{"db":{"status":"DOWN"},"ping":{"status":"UP"}}}"#;
const QUARKUS: &str = r#"{"status":"DOWN","checks":[{"name":"Kafka","status":"DOWN"},{"name":"disk","status":"UP"}]}"#;

pub(super) struct Case {
    pub(super) name: &'static str,
    pub(super) pod: TestPod,
    pub(super) services: Vec<Service>,
    pub(super) fake: FakePod,
    pub(super) expected: &'static str,
}

fn case(name: &'static str, pod: TestPod, fake: FakePod, expected: &'static str) -> Case {
    Case { name, pod, services: Vec::new(), fake, expected }
}

impl Case {
    fn behind_service(self, port: u16) -> Case {
        let service = json!({"metadata": {"name": "cart", "namespace": "ns"}, "spec": {"ports": [{"port": port}]}});
        Case { services: vec![crate::parse::service(&service.to_string()).unwrap()], ..self }
    }
}

fn both(path: &str) -> Value {
    json!({"livenessProbe": get(path, 8080), "readinessProbe": get(path, 8080)})
}

fn two_ports(settings: Value, other: &str) -> Value {
    with_ports(settings, &[("http", 8080), (other, 9090)])
}

fn tcp() -> Value {
    json!({"livenessProbe": {"tcpSocket": {"port": 8080}, "periodSeconds": 5}})
}

fn has_header(request: &Request, name: &str, value: &str) -> bool {
    request.headers.iter().any(|header| header.0 == name && header.1 == value)
}

/// Serves on the loopback address, and gives `fault` on the pod's own address.
fn inside_only(fault: Fault, paths: &'static [&'static str]) -> FakePod {
    FakePod::new(
        move |call, on_loopback| {
            if on_loopback { plain_http(&[8080], call, only(paths)) } else { Answer::Fault(fault.clone()) }
        },
    )
}

fn grpc_server(port: u16, health: Answer) -> FakePod {
    FakePod::new(move |call, _| match call {
        _ if call.port() != Some(port) => plain_http(&[8080], call, only(&[])),
        Call::Grpc { .. } => health.clone(),
        Call::Tcp { .. } => Answer::Connected,
        _ => garbled(),
    })
}

pub(super) fn all() -> Vec<Case> {
    [reach(), corrections(), hidden_faults(), restarts()].into_iter().flatten().collect()
}

fn reach() -> Vec<Case> {
    let meshed = unready(up(), NOT_FOUND).beside("istio-proxy");
    let taking =
        |seconds: f32| FakePod { latency: Duration::from_secs_f32(seconds), ..FakePod::http(&[8080], only(&["/up"])) };
    let reset = || inside_only(Fault::Broken("connection reset".to_owned()), &["/readyz"]);
    vec![
        case(
            "a slow start",
            slow_start(),
            FakePod::http(&[], only(&[])),
            "killed-while-starting, likely: If it only starts slowly, add a startup probe that allows 5 min.",
        ),
        case(
            "a TCP probe of a UDP port",
            looping(with(tcp(), json!({"ports": [{"containerPort": 8080, "protocol": "UDP"}]})), REFUSED),
            FakePod::http(&[], only(&[])),
            "connection-refused, possible: no fix",
        ),
        case(
            "a loopback bind",
            slow_start(),
            inside_only(Fault::Refused, &["/up"]),
            "loopback-bind, confirmed: no fix",
        ),
        case(
            "a loopback bind under a TCP probe",
            looping(tcp(), REFUSED),
            inside_only(Fault::Refused, &[]),
            "loopback-bind, confirmed: no fix",
        ),
        case(
            "dropped packets",
            looping(live(), TIMED_OUT),
            inside_only(Fault::TimedOut, &["/up"]),
            "unreachable, confirmed: no fix",
        ),
        case(
            "a firewall that stops only the API server",
            unready(up(), NOT_FOUND),
            inside_only(Fault::TimedOut, &["/readyz"]),
            "bad-status, confirmed: Use the path `/readyz` for the readiness probe. (verified)",
        ),
        case("a mesh that resets", meshed, reset(), "could not check"),
        case("a reset that the kubelet does not get", unready(up(), NOT_FOUND), reset(), "could not check"),
        case(
            "no right to forward a port",
            slow_start(),
            FakePod { may_forward: false, ..inside_only(Fault::Refused, &["/up"]) },
            "could not check",
        ),
        case("a command", unready(exec(&["check"]), "no"), FakePod::http(&[], only(&[])), "could not check"),
        case(
            "a server that is always slow",
            unready(up(), TIMED_OUT),
            taking(2.5),
            "probe-timeout, confirmed: Use a timeout of 5 s for the readiness probe. (verified)",
        ),
        case(
            "a slow server that is killed before the other probe is checked",
            looping(both("/up"), TIMED_OUT),
            FakePod { stops_after: 4, ..taking(2.5) },
            "probe-timeout, confirmed: Use a timeout of 5 s for the liveness and readiness probes. (verified)",
        ),
        case("a server that hangs", unready(up(), TIMED_OUT), taking(99.0), "probe-timeout, possible: no fix"),
        case(
            "a closed port at the start of a life that ends in 404",
            looping(live(), NOT_FOUND),
            FakePod::http(&[], only(&[])),
            "bad-status, confirmed: no fix",
        ),
    ]
}

/// In these cases the probe's port may be closed only for a moment.
fn restarts() -> Vec<Case> {
    let failing = |output| pod(two_ports(json!({"readinessProbe": up()}), "admin")).fails(Readiness, output, 20, 1, 96);
    let late = |answer: fn(&Request) -> Answer| FakePod { starts_after: 2, ..FakePod::http(&[8080, 9090], answer) };
    vec![
        case(
            "a restart before the right port is tried",
            failing(NOT_FOUND),
            late(|request| if request.port == 9090 { only(&["/up"])(request) } else { says(404, "") }),
            "bad-status, confirmed: Use port 9090 for the readiness probe. (verified)",
        ),
        case(
            "a restart before a port with no health check is tried",
            failing(NOT_FOUND),
            late(|request| if request.port == 8080 { only(&["/readyz"])(request) } else { says(404, "") }),
            "bad-status, confirmed: Use the path `/readyz` for the readiness probe. (verified)",
        ),
        case(
            "a right port that opens during the checks",
            failing(REFUSED),
            late(|request| only(&["/up"])(request)),
            "connection-refused, possible: no fix",
        ),
        case(
            "a closed port on which the kubelet got an answer",
            failing(NOT_FOUND),
            FakePod::http(&[], only(&[])),
            "connection-refused, likely: no fix",
        ),
        case(
            "the same, while another port passes",
            failing(NOT_FOUND),
            FakePod::http(&[9090], only(&["/up"])),
            "connection-refused, likely: Use port 9090 for the readiness probe. (verified)",
        ),
    ]
}

fn corrections() -> Vec<Case> {
    let on_admin = |request: &Request| if request.port == 9090 { only(&["/up"])(request) } else { says(404, "") };
    let actuator = |request: &Request| match request.port {
        9090 => only(&["/actuator/health/liveness", "/actuator/health/readiness"])(request),
        _ => says(404, ""),
    };
    let tls = FakePod::new(|call, _| match call {
        Call::Http(request) if request.https => only(&["/up"])(request),
        _ => says(400, "The plain HTTP request was sent to HTTPS port"),
    });
    let named =
        |request: &Request| if has_header(request, "host", "cart") { says(200, "ok") } else { says(400, "Bad Host") };
    let proxied = |request: &Request| {
        if has_header(request, "x-forwarded-proto", "https") {
            says(200, "ok")
        } else {
            redirect("https://10.0.0.7:8080/up")
        }
    };
    let to_https = r#"Get "https://10.0.0.7:8080/up": http: server gave HTTP response to HTTPS client"#;
    let unimplemented = Answer::GrpcError { code: 12, message: String::new() };
    let grpc_pod = pod(two_ports(json!({"readinessProbe": grpc()}), "grpc")).fails(Readiness, NO_GRPC, 20, 1, 96);
    vec![
        case(
            "a path that needs a last slash",
            unready(get("/status", 8080), NOT_FOUND),
            FakePod::http(&[8080], only(&["/status/", "/readyz"])),
            "bad-status, confirmed: Use the path `/status/` for the readiness probe. (verified)",
        ),
        case(
            "a path with a stray space",
            unready(get("/api/Status ", 8080), NOT_FOUND),
            FakePod::http(&[8080], only(&["/api/Status"])),
            "bad-status, confirmed: Use the path `/api/Status` for the readiness probe. (verified)",
        ),
        case(
            "a path with a capital",
            unready(get("/Ping", 8080), NOT_FOUND),
            FakePod::http(&[8080], only(&["/ping"])),
            "bad-status, confirmed: Use the path `/ping` for the readiness probe. (verified)",
        ),
        case(
            "a server that is killed before the other path is found",
            looping(both("/wrong"), NOT_FOUND),
            FakePod { stops_after: 4, ..FakePod::http(&[8080], only(&["/livez", "/readyz"])) },
            "bad-status, confirmed: Use the path `/livez` for the liveness probe. (verified)",
        ),
        case(
            "an admin port that opens before the probe's port",
            looping(two_ports(both("/up"), "admin"), REFUSED),
            FakePod::http(&[9090], only(&["/up"])),
            "killed-while-starting, likely: If it only starts slowly, add a startup probe that allows 5 min.",
        ),
        case(
            "a closed port, and no sign of which port opens first",
            looping(two_ports(both("/up"), "app"), REFUSED),
            FakePod::http(&[9090], only(&["/up"])),
            "killed-while-starting, possible: If it only starts slowly, add a startup probe that allows 5 min.",
        ),
        case(
            "a closed port",
            looping(with_ports(both("/up"), &[("management", 8080), ("http", 9090)]), REFUSED),
            FakePod::http(&[9090], only(&["/up"])),
            "connection-refused, confirmed: Use port 9090 for the liveness and readiness probes. (verified)",
        ),
        case(
            "a closed port under a TCP probe",
            looping(with_ports(tcp(), &[("management", 8080), ("http", 9090)]), REFUSED),
            FakePod::http(&[9090], only(&[])),
            "connection-refused, likely: Use port 9090 for the liveness probe. A TCP check notices a closed port. \
             It passes even if the process hangs. (verified)",
        ),
        case(
            "an admin port",
            looping(two_ports(both("/up"), "admin"), NOT_FOUND),
            FakePod::http(&[8080, 9090], on_admin),
            "bad-status, confirmed: Use port 9090 for the liveness and readiness probes. (verified)",
        ),
        case(
            "one wrong path",
            looping(both("/healthz"), NOT_FOUND),
            FakePod::http(&[8080], only(&["/health"])),
            "bad-status, confirmed: Use the path `/health` for the liveness and readiness probes. (verified)",
        ),
        case(
            "Spring's paths on another port",
            looping(two_ports(both("/health"), "admin"), NOT_FOUND),
            FakePod::http(&[8080, 9090], actuator),
            "bad-status, confirmed: Use port 9090 and the path `/actuator/health/liveness` for the liveness probe. Use port 9090 and the path `/actuator/health/readiness` for the readiness probe. (verified)",
        ),
        case(
            "a TLS port",
            unready(up(), BAD_REQUEST),
            tls,
            "wrong-scheme, confirmed: Use HTTPS for the readiness probe. (verified)",
        ),
        case(
            "a list of allowed hosts",
            unready(up(), BAD_REQUEST),
            FakePod::http(&[8080], named),
            "bad-status, confirmed: Use the header `Host: cart` for the readiness probe. (verified)",
        )
        .behind_service(8080),
        case(
            "a redirect to HTTPS",
            unready(up(), to_https),
            FakePod::http(&[8080], proxied),
            "wrong-scheme, confirmed: Use the header `X-Forwarded-Proto: https` for the readiness probe. (verified)",
        ),
        case(
            "HTTP on a gRPC port",
            unready(up(), HTTP2),
            grpc_server(8080, Answer::Serving(1)),
            "wrong-protocol, confirmed: Use gRPC on port 8080 for the readiness probe. (verified)",
        ),
        case(
            "a gRPC server with no health service",
            unready(up(), HTTP2),
            grpc_server(8080, unimplemented),
            "wrong-protocol, confirmed: Use a TCP check of port 8080 for the readiness probe. A TCP check notices a closed port. \
             It passes even if the process hangs. (verified)",
        ),
        case(
            "gRPC on an HTTP port",
            unready(grpc(), NO_GRPC),
            FakePod::http(&[8080], only(&["/readyz"])),
            "wrong-protocol, confirmed: Use `GET /readyz` on port 8080 for the readiness probe. (verified)",
        ),
        case(
            "gRPC on the wrong port",
            grpc_pod,
            grpc_server(9090, Answer::Serving(1)),
            "wrong-protocol, confirmed: Use port 9090 for the readiness probe. (verified)",
        ),
    ]
}

fn hidden_faults() -> Vec<Case> {
    let down_on = |path: &'static str, body: &'static str| {
        FakePod::http(&[8080], move |request| {
            if request.path() == path { says(503, body) } else { only(&["/livez", "/healthcheck"])(request) }
        })
    };
    let any_path = |request: &Request| if request.port == 9090 { says(200, "hello") } else { says(404, "") };
    let pages = |request: &Request| {
        if request.path() == "/health" { says(200, "<!doctype html><h1>Health plans</h1>") } else { says(404, "") }
    };
    let login = |request: &Request| if request.path() == "/up" { says(404, "") } else { redirect("/login") };
    let to_missing_page = |request: &Request| if request.path() == "/up" { redirect("/gone") } else { says(200, "ok") };
    let mut of_neighbour = unready(get("/metrics", 9000), NOT_FOUND);
    let neighbour = json!({"name": "proxy", "ports": [{"containerPort": 9000}]});
    of_neighbour.json["spec"]["containers"].as_array_mut().unwrap().push(neighbour);
    let outage = pod(both("/up"))
        .readiness(false, 180)
        .exited(143, 0, 190, 1)
        .fails(Liveness, UNAVAILABLE, 3, 179, 189)
        .killed(Liveness, 189);
    let went_away =
        pod(json!({"readinessProbe": up()})).turns(true, 5).turns(false, 100).fails(Readiness, NOT_FOUND, 20, 90, 199);
    let still_starting =
        "killed-while-starting, likely: If it only starts slowly, add a startup probe that allows 5 min.";
    vec![
        case(
            "a check that answers 503",
            unready(up(), UNAVAILABLE),
            down_on("/up", SPRING),
            "bad-status, confirmed: no fix",
        ),
        case(
            "a right path that answers 503",
            unready(up(), NOT_FOUND),
            down_on("/q/health/ready", QUARKUS),
            "bad-status, likely: no fix",
        ),
        case(
            "a server that passes any path",
            looping(two_ports(live(), "web"), NOT_FOUND),
            FakePod::http(&[8080, 9090], any_path),
            "bad-status, confirmed: no fix",
        ),
        case("a web page", unready(up(), NOT_FOUND), FakePod::http(&[8080], pages), "bad-status, confirmed: no fix"),
        case("a login page", unready(up(), NOT_FOUND), FakePod::http(&[8080], login), "bad-status, confirmed: no fix"),
        case(
            "a redirect to a missing page",
            unready(up(), NOT_FOUND),
            FakePod::http(&[8080], to_missing_page),
            "bad-status, confirmed: no fix",
        ),
        case(
            "the port of another container",
            of_neighbour,
            FakePod::http(&[9000], only(&["/readyz"])),
            "bad-status, confirmed: no fix",
        ),
        case(
            "a path that passed before",
            went_away,
            FakePod::http(&[8080], only(&["/readyz"])),
            "bad-status, confirmed: no fix",
        ),
        case(
            "an admin port that opens before the serving port",
            looping(two_ports(live(), "admin"), REFUSED),
            FakePod::http(&[9090], only(&["/up"])),
            still_starting,
        )
        .behind_service(8080),
        case(
            "a metrics port that opens first",
            looping(two_ports(tcp(), "metrics"), REFUSED),
            FakePod::http(&[9090], only(&[])),
            "killed-while-starting, likely: If it only starts slowly, add a startup probe that allows 5 min. \
             A TCP check notices a closed port. It passes even if the process hangs.",
        ),
        case(
            "a database that is down",
            outage,
            down_on("/up", SPRING),
            "liveness-dependency, likely: Use the path `/livez` for the liveness probe. (verified)",
        ),
    ]
}
