//! What is taken from one line. These lines are made up.

use health::clues::Ending;

use crate::support::{read, shown, summary};

#[test]
fn an_error_gives_its_kind_and_what_can_be_looked_up() {
    for (line, expected) in [
        ("dial tcp: lookup stock on 10.96.0.10:53: read udp 10.1.0.4:4021->10.96.0.10:53: i/o timeout", "Dns stock"),
        ("read tcp 10.1.0.4:4021->10.96.0.7:80: i/o timeout", "Timeout 10.96.0.7:80"),
        ("main.go:120: dial tcp [fd00::7]:6379: connect: connection refused", "Refused fd00::7:6379 Cache"),
        ("ConnectException: Connection refused: stock/10.96.0.7:80", "Refused stock:80"),
        ("ERROR Failed to connect to stock/<unresolved>:80", "Refused stock:80"),
        ("OSError: [Errno 111] Connect call failed ('10.96.0.7', 80)", "Refused 10.96.0.7:80"),
        ("curl: (7) Failed to connect to stock port 80 after 2 ms", "Refused stock:80"),
        ("nc: bad address 'stock'", "Dns stock"),
        ("Error: amqp://app:secret@queue:5672/ says ACCESS_REFUSED", "Login queue:5672 Broker"),
        ("Error: Os { code: 98, kind: AddrInUse }", "PortTaken"),
        ("FATAL: could not create lock file \"/run/a.lock\": Permission denied", "Permission /run/a.lock"),
        ("ERROR: permission denied for table orders", "Other"),
        ("FATAL open /etc/shop/config.yaml: no such file or directory", "Config /etc/shop/config.yaml"),
        ("SMTP_HOST not set at run.pl line 4.", "Config SMTP_HOST"),
        ("TypeError: Cannot read properties of undefined (reading 'config')", "Other"),
        ("Error: cannot allocate vector of size 9.5 Gb", "Heap"),
        ("Error in eval(call, data, env) : object 'price' not found", "Other"),
        ("FATAL cannot create /data/tmp: file access denied", "Permission /data/tmp"),
        ("ERROR: Pidfile (/run/shop.pid) already exists.", "Lock /run/shop.pid"),
        ("Error: failed to open bolt file: timeout", "Lock"),
        ("Error: certificate has expired (see https://docs.example.com/tls) for https://stock/v1", "Tls stock"),
        ("a.rb:2:in `getaddrinfo': getaddrinfo: Name or service not known (SocketError)", "Dns"),
        ("last error: UNKNOWN: ipv4:10.96.0.7:50051: Connection refused", "Refused 10.96.0.7:50051"),
        ("FATAL assigning TIMEOUT: converting '30' to type time.Duration", "Config"),
        ("Error: Another migration is already running", "Lock"),
        ("Error: Please install the driver manually", "Missing"),
        ("ERROR cannot fetch: Name or service not known", "Dns"),
        ("ping: stock: Name or service not known", "Dns stock"),
        ("/bin/sh: 1: cross-env: not found", "Missing cross-env"),
        (r#"Rack app ("GET /ready" - (10.0.0.9)): #<Shop::Error: certificate verify failed>"#, "Tls"),
        (
            "HTTPError: 403 Forbidden for url: https://10.96.0.1/api/v1/namespaces/a/pods",
            "Forbidden 10.96.0.1 Kubernetes",
        ),
        ("authorizationError: 'CERT_HAS_EXPIRED',", "Tls"),
        ("exec /app/shop: exec format error", "Missing /app/shop"),
        (
            "shop: error while loading shared libraries: libssl.so.3: cannot open shared object file",
            "Missing libssl.so.3",
        ),
    ] {
        assert_eq!(read(line, Ending::Exited).faults.first().map(summary).as_deref(), Some(expected), "{line}");
    }
}

#[test]
fn a_listener_is_never_a_peer() {
    for (log, expected) in [
        ("level=info msg=Listening port=:9203", ":9203"),
        (r#"{"level":"info","msg":"server started","port":3000}"#, ":3000"),
        ("info: Hosting.Lifetime[14]\n      Now listening on: http://[::]:8080", ":::8080"),
        (" * Running on http://127.0.0.1:5000", "127.0.0.1:5000"),
        ("Listening on 0.0.0.0:80\nAvailable at http://localhost:80", "0.0.0.0:80"),
        ("Web server bound to port 8111\nMetrics listening on 9090", ":8111 :9090"),
        ("Connected to stock:80\nDatabase is available at db:5432\nWaiting until db is listening on 5432", ""),
        ("ERROR listen on :80 failed", ""),
    ] {
        let listeners = read(log, Ending::Running).listeners;
        assert_eq!(Vec::from_iter(listeners.iter().map(|it| shown(&it.address))).join(" "), expected, "{log}");
    }
}
