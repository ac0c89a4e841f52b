use crate::assess::tests::examples::*;

pub(super) fn loopback_bind() -> Vec<Example> {
    vec![Example::new("a server on 127.0.0.1", slow_start()).passing_only_inside(Symptom::Refused, Symptom::Refused)]
}

pub(super) fn unreachable() -> Vec<Example> {
    let timed_out = r#"Get "http://10.0.0.7:8080/up": context deadline exceeded"#;
    vec![
        Example::new("a blocked network", looping(live(), timed_out))
            .passing_only_inside(Symptom::Timeout, Symptom::Timeout),
    ]
}

pub(super) fn liveness_dependency() -> Vec<Example> {
    let unavailable = "HTTP probe failed with statuscode: 503";
    let shared = || json!({"livenessProbe": up(), "readinessProbe": up()});
    vec![
        Example::new(
            "a database that went away",
            (pod(shared()).readiness(false, 180).exited(143, 0, 190, 1))
                .fails(Liveness, unavailable, 3, 179, 189)
                .killed(Liveness, 189),
        ),
        Example::new(
            "a startup probe that then fails on the same check",
            (pod(with(shared(), json!({"startupProbe": up()}))).readiness(false, 60).exited(143, 150, 163, 3))
                .fails(Liveness, unavailable, 3, 50, 60)
                .fails(Startup, unavailable, 6, 70, 162)
                .killed(Startup, 162),
        ),
    ]
}

pub(super) fn killed_while_starting() -> Vec<Example> {
    vec![
        Example::new("a slow start", slow_start()),
        Example::new("a slow start with events gone", pod(live()).exited(137, 150, 163, 9)),
        Example::new(
            "a kill whose event is late",
            pod(live()).exited(143, 180, 193, 1).fails(Liveness, REFUSED, 2, 182, 187),
        ),
        Example::new(
            "a slow start that comes up while it is being killed",
            (pod(with(live(), json!({"readinessProbe": up()}))).running(175).ready(195))
                .fails(Liveness, REFUSED, 3, 177, 187)
                .killed(Liveness, 187),
        ),
        Example::new(
            "a restart after which liveness runs before a rare startup probe",
            looping(with(live(), json!({"startupProbe": with(up(), json!({"periodSeconds": 60}))})), REFUSED),
        ),
        Example::new(
            "a slow start that declares only a metrics port",
            looping(with(live(), json!({"ports": [{"name": "metrics", "containerPort": 9100}]})), REFUSED),
        ),
    ]
}

pub(super) fn connection_refused() -> Vec<Example> {
    let statsd = json!({"name": "statsd", "containerPort": 8125, "protocol": "UDP"});
    let on_statsd = |field: &str, ports: Value| json!({field: {"tcpSocket": {"port": "statsd"}}, "ports": ports});
    let admin = json!({"name": "admin", "containerPort": 8126});
    let refused = |ports| pod(on_statsd("readinessProbe", ports)).fails(Readiness, REFUSED, 20, 1, 96);
    vec![
        Example::new(
            "a kill after an hour of service",
            pod(live()).exited(143, -3_600, 190, 1).fails(Liveness, REFUSED, 3, 179, 189).killed(Liveness, 189),
        ),
        Example::new(
            "a server that stops listening soon after it starts",
            pod(live()).exited(143, 150, 188, 2).fails(Liveness, REFUSED, 9, 30, 187).killed(Liveness, 187),
        ),
        Example::new("an undeclared port", unready(get("/up", 8000), REFUSED)),
        Example::new("a probe of localhost", unready(with(up(), json!({"httpGet": {"host": "localhost"}})), REFUSED)),
        Example::new("a UDP port", refused(json!([statsd]))),
        Example::new("a UDP port beside a TCP port", refused(json!([statsd, admin]))),
        Example::new("kills for a UDP port", looping(on_statsd("livenessProbe", json!([statsd])), REFUSED)),
        Example::new("a declared port", unready(up(), REFUSED)),
        Example::new(
            "a silent gRPC port",
            unready(grpc(), r#"timeout: failed to connect service "10.0.0.7:8080" within 1s"#),
        ),
        Example::new(
            "a pod with an IPv6 address",
            looping(live(), "dial tcp [fd00::5]:8080: connect: connection refused"),
        ),
        Example::new(
            "a refusal after an earlier life's 404",
            pod(live())
                .exited(143, 150, 190, 3)
                .fails(Liveness, NOT_FOUND, 3, 30, 40)
                .fails(Liveness, REFUSED, 6, 90, 189)
                .killed(Liveness, 189),
        ),
    ]
}

pub(super) fn unknown_port_name() -> Vec<Example> {
    vec![Example::new("a mistyped name", pod(json!({"livenessProbe": get("/up", "htp")})).ready(1))]
}

pub(super) fn bad_status() -> Vec<Example> {
    vec![
        Example::new("a gRPC refusal", unready(grpc(), r#"service unhealthy (responded with "NOT_SERVING")"#)),
        Example::new("a dependency", unready(up(), "HTTP probe failed with statuscode: 503")),
        Example::new(
            "a 404 between the refusals of each start",
            looping(live(), NOT_FOUND).fails(Liveness, REFUSED, 4, 1, 170),
        ),
        Example::new(
            "a crash loop whose last exit the kubelet has dropped",
            (pod(with(live(), json!({"readinessProbe": up()}))).running(195).status(json!({"restartCount": 4})))
                .fails(Readiness, NOT_FOUND, 15, 1, 50)
                .fails(Liveness, NOT_FOUND, 10, 2, 52)
                .killed_often(Liveness, 4, 12, 185),
        ),
        Example::new(
            "a second outage that lasts",
            [(true, 5), (false, 20), (true, 33), (false, 190)]
                .into_iter()
                .fold(unready(up(), NOT_FOUND), |pod, (ready, when)| pod.turns(ready, when))
                .fails(Readiness, NOT_FOUND, 8, 10, 199),
        ),
        Example::new(
            "the greeting of a database",
            unready(up(), r#"Get "http://10.0.0.7:8080/up": malformed HTTP response "J\x00\x00\x00""#),
        ),
    ]
}

pub(super) fn wrong_scheme() -> Vec<Example> {
    vec![
        Example::new(
            "TLS to a plain port",
            unready(
                with(up(), json!({"httpGet": {"scheme": "HTTPS"}})),
                r#"Get "https://10.0.0.7:8080/up": http: server gave HTTP response to HTTPS client"#,
            ),
        ),
        Example::new("plain to a TLS port", unready(get("/up", 8443), "HTTP probe failed with statuscode: 400")),
        Example::new(
            "a redirect to HTTPS",
            unready(up(), r#"Get "https://10.0.0.7:8080/up": http: server gave HTTP response to HTTPS client"#),
        ),
    ]
}

pub(super) fn wrong_protocol() -> Vec<Example> {
    let answered = |bytes: &str| {
        let error = r#"Get "http://10.0.0.7:8080/up": net/http: HTTP/1.x transport connection broken: malformed HTTP"#;
        unready(up(), &format!("{error} {bytes}"))
    };
    let https = with(up(), json!({"httpGet": {"scheme": "HTTPS"}}));
    vec![
        Example::new(
            "a Go gRPC server",
            answered(r#"response "\x00\x00\x06\x04\x00\x00\x00\x00\x00\x00\x05\x00\x00@\x00""#),
        ),
        Example::new("a Node gRPC server", answered(r#"response "\x00\x00\x00\x04\x00\x00\x00\x00\x00""#)),
        Example::new(
            "a Python gRPC server",
            answered(r#"response "\x00\x00$\x04\x00\x00\x00\x00\x00\x00\x03\x7f\xff\xff\xff""#),
        ),
        Example::new("a frame of twelve bytes", answered(r#"response "\x00\x00\f\x04\x00\x00\x00\x00\x00\x00\x04""#)),
        Example::new("a Java gRPC server", answered(r#"status code "HTTP/1.x""#)),
        Example::new(
            "a client certificate",
            unready(https, r#"Get "https://10.0.0.7:8080/up": remote error: tls: certificate required"#),
        ),
    ]
}

pub(super) fn probe_timeout() -> Vec<Example> {
    let timed_out = r#"Get "http://10.0.0.7:8080/up": context deadline exceeded"#;
    vec![
        Example::new(
            "a timeout under a CPU limit",
            pod(json!({"readinessProbe": up(), "resources": {"limits": {"cpu": "50m"}}}))
                .fails(Readiness, timed_out, 20, 1, 96),
        ),
        Example::new(
            "dropped packets",
            looping(live(), r#"Get "http://10.0.0.7:8080/up": dial tcp 10.0.0.7:8080: i/o timeout"#),
        ),
    ]
}

pub(super) fn command_not_found() -> Vec<Example> {
    let missing = r#"Readiness probe errored: rpc error: exec: "curl": executable file not found in $PATH"#;
    vec![Example::new(
        "a missing program",
        pod(json!({"readinessProbe": exec(&["curl"])})).event("Unhealthy", missing, 1, 9, 9),
    )]
}

pub(super) fn command_failed() -> Vec<Example> {
    vec![
        Example::new("a command that prints a network error", unready(exec(&["check"]), REFUSED)),
        Example::new(
            "a store that is still loading",
            looping(json!({"livenessProbe": exec(&["check"])}), "LOADING the data set"),
        ),
        Example::new(
            "a tool that needs a password",
            looping(json!({"livenessProbe": exec(&["check"])}), "NOAUTH Authentication required."),
        ),
        Example::new(
            "localhost as IPv6",
            unready(exec(&["check", "localhost:80"]), "dial tcp [::1]:80: connect: connection refused"),
        ),
        Example::new(
            "a script without its program",
            unready(exec(&["sh", "-c", "curl -f localhost"]), "sh: 1: curl: not found"),
        ),
    ]
}

pub(super) fn probe_failing() -> Vec<Example> {
    let ports = json!([{"containerPort": 8125, "protocol": "UDP"}, {"containerPort": 8126}]);
    vec![
        Example::new("a failure with no event", pod(json!({"readinessProbe": up()}))),
        Example::new(
            "a UDP port, with no event",
            pod(json!({"readinessProbe": {"tcpSocket": {"port": 8125}}, "ports": ports})),
        ),
        Example::new(
            "a fault after a start that used up the events",
            pod(json!({"readinessProbe": up()}))
                .fails(Readiness, REFUSED, 25, 1, 120)
                .turns(true, 130)
                .turns(false, 160),
        ),
    ]
}

pub(super) fn flapping() -> Vec<Example> {
    vec![
        Example::new(
            "flapping that was watched",
            [(true, 5), (false, 140), (true, 150), (false, 170), (true, 180)]
                .into_iter()
                .fold(pod(json!({"readinessProbe": up()})), |pod, (ready, when)| pod.turns(ready, when)),
        ),
        Example::new(
            "flapping from events alone",
            pod(json!({"readinessProbe": up()})).ready(190).fails(Readiness, NOT_FOUND, 12, 60, 185),
        ),
    ]
}

pub(super) fn near_miss() -> Vec<Example> {
    vec![
        Example::new("a near miss from events", pod(live()).ready(1).fails(Liveness, NOT_FOUND, 8, 20, 180)),
        Example::new(
            "a near miss from counters",
            [(20, 0, 100), (23, 1, 120), (26, 2, 140), (29, 3, 160), (36, 3, 195)]
                .into_iter()
                .fold(pod(live()).ready(1), |pod, (passed, failed, when)| pod.counted(Liveness, passed, failed, when)),
        ),
    ]
}
