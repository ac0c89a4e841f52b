//! Which error tells depends on what follows it. These logs are made up.

use health::clues::Ending::{self, Exited, Running, Stopped};
use health::clues::Reading;

use crate::support::{read, summary};

const REFUSED: &str = "ERROR dial tcp stock:80: connection refused";
const UP: &str = "INFO listening on :8080";
const SERVED: &str = r#"10.0.0.9 "GET /live HTTP/1.1" 200"#;
const FAILED: &str = r#"10.0.0.9 "GET /ready HTTP/1.1" 503"#;
const WORK: &str = "INFO order created";

fn blamed(lines: &[&str], ending: Ending) -> String {
    Vec::from_iter(read(&lines.join("\n"), ending).faults.iter().map(summary)).join(", ")
}

#[test]
fn an_error_that_stands_at_the_end_is_blamed() {
    for (lines, ending) in [
        (&[REFUSED][..], Running),
        (&[UP, REFUSED, FAILED, SERVED, REFUSED, FAILED, SERVED], Running),
        (&[UP, REFUSED, FAILED, SERVED, FAILED, SERVED, FAILED], Running),
        (&[REFUSED, REFUSED, "INFO received SIGTERM", "ERROR flush: no space left on device"], Stopped),
        (&[REFUSED, "INFO closing the exporter", "INFO bye"], Exited),
        (&[REFUSED, UP], Exited),
        (&[REFUSED, "FATAL startup failed", "exit status 1"], Exited),
        (&[REFUSED, REFUSED, "FATAL timed out waiting for the caches"], Exited),
        (&["INFO shutting down", "Error: dial tcp stock:80: connection refused"], Exited),
        (&["waiting for stock:80"], Running),
    ] {
        assert_eq!(blamed(lines, ending), "Refused stock:80", "{lines:?}");
    }
}

#[test]
fn an_error_that_is_over_or_routine_is_not() {
    let declined = "ERROR payment failed: card declined";
    for (lines, ending) in [
        (&[REFUSED, REFUSED, REFUSED, "INFO connected to stock"][..], Running),
        (&[REFUSED, "INFO connected to stock"], Exited),
        (&[UP, REFUSED, FAILED, SERVED, SERVED], Running),
        (&[UP, "INFO received SIGTERM", REFUSED], Stopped),
        (&[UP, "INFO Shutting down", REFUSED], Stopped),
        (&[UP, declined, WORK, declined, WORK, declined, WORK], Running),
        (&[UP, "TypeError: x is not a function", "    at handle (/app/a.js:1:2)"], Running),
        (&["WARN cache: connection refused, continuing without it"], Exited),
        (&["error_log is /var/log/error.log", "Checked 3 files, 0 errors, on_error=skip"], Exited),
        (&["LOG_LEVEL=error"], Running),
        (&["INFO waiting for 5 seconds"; 4], Running),
        (&["ERROR row 5 is invalid", "INFO import done"], Exited),
    ] {
        assert_eq!(blamed(lines, ending), "", "{lines:?}");
    }
}

#[test]
fn a_crash_is_not_blamed_on_a_warning_before_it() {
    let lines = [
        "WARN push: dial tcp stats:80: connection refused",
        "panic: nil pointer dereference",
        "goroutine 1 [running]:",
    ];
    assert_eq!(blamed(&lines, Exited), "Other");
}

#[test]
fn of_two_errors_in_a_row_the_deeper_tells() {
    let lines = ["[ERROR] open /data/lock: Permission denied", "[ERROR] Unable to lock the data", "[ERROR] Aborting"];
    assert_eq!(blamed(&lines, Exited), "Permission /data/lock");
}

#[test]
fn the_innermost_cause_tells_in_each_form_of_trace() {
    for log in [
        "Unhandled exception. Shop.StartException: no start\n ---> System.Net.Sockets.SocketException (111): Connection refused\n   at Shop.Main()",
        "Error: no start\n\nCaused by:\n    0: no pool\n    1: Connection refused (os error 111)\n\nStack backtrace:\n   0: out_of_memory",
        "thread 'main' panicked at src/main.rs:4:5:\nno pool: ConnectionRefused",
        "PHP Fatal error:  Uncaught RuntimeException: Connection refused in /app/a.php:4\nStack trace:\n#0 {main}",
        "=CRASH REPORT==== 4-Jan-2027::10:00:00 ===\n  crasher:\n    exception exit: {error,econnrefused}",
        "  + Exception Group Traceback (most recent call last):\n  |   File \"a.py\", line 1\n  |     raise MemoryError()\n  | OSError: Connection refused",
        "fail: Shop.Worker[0]\n      No start\n      System.Net.Sockets.SocketException (111): Connection refused",
        r#"{"level":50,"msg":"no start","err":{"stack":"Error: connect ECONNREFUSED\n    at connect (node:net:1:2)"#,
        "\tat shop.Main.run(Main.java:4)\nCaused by: java.net.ConnectException: Connection refused\n\t... 4 more",
    ] {
        assert_eq!(blamed(&[log], Exited), "Refused", "{log}");
    }
}

#[test]
fn a_manual_is_not_read_as_errors() {
    let lines = [
        "flag provided but not defined: -port",
        "Usage of shop:",
        "  -addr string",
        "    \tlisten on (default \":80\"), or fail if permission denied",
    ];
    assert_eq!(blamed(&lines, Exited), "Config -port");
}

#[test]
fn a_loop_is_stuck_until_it_makes_progress() {
    let waits = "waiting for stock:80\n".repeat(3);
    assert!(read(&waits, Running).is_stuck);
    assert!(!read(&format!("{waits}stock is up"), Running).is_stuck);
    assert!(!read("migrating 1 of 9\nmigrating 2 of 9\nmigrating 3 of 9", Running).is_stuck);
}

#[test]
fn only_the_last_stop_counts() {
    let stop = |log: &str| read(log, Stopped).stop_signal;
    assert_eq!(
        stop("INFO shutdown signal received, reconciler stopped").as_deref(),
        Some("INFO shutdown signal received, reconciler stopped")
    );
    assert_eq!(stop(&format!("LOG:  received fast shutdown request\n{UP}")), None);
    assert_eq!(stop("Application started. Press Ctrl+C to shut down.\nInstalled a signal handler"), None);
}

#[test]
fn an_empty_log_tells_nothing() {
    assert_eq!(read(" \n\n", Exited), Reading::default());
}

#[test]
fn the_first_cause_tells_and_not_what_follows_from_it() {
    let loader = [
        "Error loading shared library libz.so.1: No such file or directory (needed by /bin/shop)",
        "Error relocating /bin/shop: inflate: symbol not found",
    ];
    let launcher = ["ValueError: the model has no tokenizer", "ERROR launcher: Shard 2 failed to start"];
    let pooler = ["WARNING pooler error: too many clients", "LOG closing because: login failed"].repeat(3);
    let master = ["Failed to find attribute 'app'", "[ERROR] Reason: App failed to load."];
    let erlang = ["[error] Exception during startup:", "[error]  shop:start/1 line 20", "[error] error:notsup"];
    for (lines, ending, telling) in [
        (&master[..], Exited, "attribute"),
        (&erlang, Exited, "notsup"),
        (&loader, Exited, "libz.so.1"),
        (&launcher, Exited, "tokenizer"),
        (&pooler, Running, "too many"),
    ] {
        let reading = read(&lines.join("\n"), ending);
        assert!(reading.faults[0].text.contains(telling), "{:?}", reading.faults);
    }
}

#[test]
fn an_error_is_found_in_the_wrapping_of_its_server_or_library() {
    let php = r#"WARNING: child 7 said into stderr: "PHP Fatal error: Allowed memory size of 9 bytes exhausted""#;
    let down = r#"[WARNING] Server shop/a is DOWN, reason: Layer4 timeout. 0 active and 0 backup servers left."#;
    let unserved = r#"10.0.0.9:5071 web shop/<NOSRV> 0/-1/-1/-1/0 503 217 - - "GET /ready HTTP/1.1""#;
    let socket = [
        "psql: connection to server on socket \"/tmp/.s.PGSQL.5432\" failed: No such file or directory",
        "\tIs the server running locally and accepting connections on that socket?",
    ];
    let libpq = [
        "could not connect to server: Connection refused",
        "\tIs the server running on host \"stock\" (10.0.0.4) and accepting",
        "\tTCP/IP connections on port 5432?",
    ];
    for (lines, ending, expected) in [
        (&[php, "NOTICE: Terminating ..."][..], Stopped, "Heap"),
        (&[down, unserved, unserved], Running, "Timeout"),
        (&[down, SERVED, SERVED], Running, ""),
        (&socket, Exited, "Other Database"),
        (&libpq, Exited, "Refused stock:5432 Database"),
        (&["\tIs it there?", "Caused by:", "the schema is old (Shop::Outdated)"], Exited, "Other"),
        (&["/start: line 4: /dev/tcp/stock/80: Invalid argument"; 2], Running, "Dns stock:80"),
        (&["/start: line 4: /dev/tcp/stock/80: Connection refused"; 2], Running, "Refused stock:80"),
        (&["/start: line 9: bin/shop: No such file or directory"], Exited, "Missing"),
        (&["WARN no node", "java.net.UnknownHostException: stock"], Running, "Dns stock"),
        (&["[ALERT] parsing [/etc/shop.cfg:8] : unexpected 'x' in 'timeout'"], Exited, "Config /etc/shop.cfg"),
        (&["[emerg] bind() to 0.0.0.0:80 failed (13: Permission denied)"], Exited, "Permission 0.0.0.0:80"),
        (&["Error: listen EACCES: permission denied 0.0.0.0:443"], Exited, "Permission 0.0.0.0:443"),
        (&["FATAL bind /run/shop.sock: permission denied"], Exited, "Permission /run/shop.sock"),
        (&["/app/db.js:6", "if(e)throw Error('connection refused')", "TypeError: no adapter"], Exited, "Other"),
        (&["ImportError: cannot import name 'a' from partially initialized module 'b'"], Exited, "Other"),
        (&["FATAL <Code>2</Code> permission denied"], Exited, "Permission"),
        (&["FATAL memory usage is too high"], Exited, "Other"),
    ] {
        assert_eq!(blamed(lines, ending), expected, "{lines:?}");
    }
}

#[test]
fn the_innermost_cause_of_a_long_trace_tells() {
    let (head, frame) = ("2027-01-02 03:04:05 ERROR Application run failed", "\tat shop.Main.run(Main.java:3)");
    let cause = "Caused by: java.lang.IllegalStateException: the basket is closed";
    let outer = "shop.BeanException: Cannot resolve a bean, which is required";
    let long = ["shop.MigrationException: no step", "State : 08001", "Error Code : 0", "Message : ERROR: no table"];
    for lines in [
        vec![head, outer, frame, cause, frame],
        vec![head, outer, frame, cause, frame, "\tSuppressed: java.io.IOException: cannot flush the queue", frame],
        vec![head, outer, frame, cause, frame, "2027-01-02 03:04:06 WARN Timed out waiting for the last spans"],
        vec![
            "WARN shop.BeanException: no bean, cancelling refresh attempt",
            head,
            "Description:",
            "the basket is closed",
        ],
        [&[head][..], &long, &[frame, cause, frame]].concat(),
    ] {
        let reading = read(&lines.join("\n"), Exited);
        assert_eq!(reading.faults.first().map(summary).as_deref(), Some("Other"), "{lines:?}");
        assert!(reading.faults[0].text.contains("the basket is closed"), "{:?}", reading.faults);
    }
}

#[test]
fn the_errors_of_a_busy_program_are_not_blamed() {
    let round = |error| [WORK, WORK, WORK, WORK, error];
    let at_work = [&[WORK; 101][..], &round("ERROR sync: the volume is attached").repeat(3)].concat();
    let remarks = round("INFO could not get the VLAN").repeat(3);
    let named = ["2027-01-02 03:04:05 WARN 1 --- [exec-1] shop.EndpointNotFound : No mapping found"; 3];
    for lines in [&at_work[..], &remarks, &named] {
        assert_eq!(blamed(lines, Running), "", "{lines:?}");
    }
}

#[test]
fn a_client_that_only_warns_is_blamed_while_it_is_held_up() {
    let lost = "WARN Bootstrap broker queue:9092 (id: -1) disconnected";
    let locked = "WARN another process holds the lock";
    for (lines, expected) in [
        (&[lost; 3][..], "Refused queue:9092 Broker"),
        (&[lost, "INFO connected to the broker"], ""),
        (&["INFO starting", locked], "Lock"),
        (&[UP, locked], ""),
    ] {
        assert_eq!(blamed(lines, Running), expected, "{lines:?}");
    }
}

#[test]
fn the_advice_in_a_warning_of_python_is_no_error() {
    let warning = "/app/main.py:9: RuntimeWarning: This runs as root.\n\nPlease specify another user.";
    assert_eq!(blamed(&[warning, "  warn(text)", "ERROR: the basket is closed"], Exited), "Other");
    assert_eq!(blamed(&[warning, "dial tcp stock:80: connection refused"], Exited), "Refused stock:80");
}

#[test]
fn a_quotation_has_no_half_of_a_header() {
    for header in ["[2027-01-02 03:04:05,678: ERROR/Worker-1]", "[2027-01-02T03:04:05Z ERROR shop]"] {
        assert_eq!(read(&format!("{header} the basket is closed"), Exited).faults[0].text, "the basket is closed");
    }
}

#[test]
fn a_warning_does_not_swallow_the_crash_after_it() {
    let warnings = [
        "WARN using the defaults: open local.yml: no such file or directory",
        "WARN dotenv not loaded: No such file or directory",
        "WARN cannot push metrics, skipping: connection refused",
    ];
    let rust = "Error: writing /data/out\n\nCaused by:\n    No space left on device (os error 28)";
    let python =
        "Traceback (most recent call last):\n  File \"a.py\", line 1\nOSError: No space left on device: '/data/out'";
    let ruby =
        "a.rb:3:in `write': No space left on device @ io_write - /data/out (Errno::ENOSPC)\n\tfrom a.rb:3:in `main'";
    for (warning, crash) in warnings.into_iter().flat_map(|warning| [rust, python, ruby].map(|it| (warning, it))) {
        let faults = read(&format!("{warning}\n{crash}"), Exited).faults;
        assert_eq!(Vec::from_iter(faults.iter().map(summary)), ["DiskFull /data/out"], "{warning} {crash}");
        assert!(!faults[0].text.contains("WARN"), "{faults:?}");
    }
    assert_eq!(blamed(&["INFO table tmp does not exist", rust], Exited), "DiskFull /data/out");

    let own_trace = "java.net.ConnectException: Connection refused\n\tat shop.Metrics.push(Metrics.java:3)";
    assert_eq!(blamed(&[warnings[2], own_trace].repeat(3), Running), "");
}

#[test]
fn the_request_that_has_met_an_error_is_no_part_of_it() {
    let python = [
        "ERROR Uncaught exception GET /ready (10.0.0.9)",
        "    Request(host='10.0.0.4:8080', remote_ip='10.0.0.9')",
        "    OperationalError: Too many connections",
    ];
    assert_eq!(blamed(&python, Running), "Overloaded");

    let go =
        "2027/01/02 03:04:05 panic recovered:\nGET /ready HTTP/1.1\r\nHost: 10.0.0.4:8080\r\n\r\nthe basket is closed
shop/main.go:8 (0x93314c)\n\thandle: log(\"permission denied\")";
    let fault = &read(&[go, FAILED].repeat(3).join("\n"), Running).faults[0];
    assert_eq!((summary(fault).as_str(), fault.text.as_str()), ("Other", "the basket is closed"));
}

#[test]
fn one_failed_request_or_job_is_over_when_the_next_succeeds() {
    let thrown = "TypeError: x is not a function\n    at handle (/app/a.js:1:2)";
    let job = "ERROR Failed to process message 4 with unhandled exception.\nValueError: no address";
    for lines in [[thrown, "  --> GET /ready 200 3ms"], [job, "INFO sent mail 5"]] {
        assert_eq!(blamed(&lines, Running), "", "{lines:?}");
    }
}

#[test]
fn a_message_of_several_lines_is_one_error() {
    let java = [
        "Exception in thread \"main\" shop.SqlException: no connection to jdbc:postgresql://stock/shop",
        "State   : 08001",
        "Message : The attempt failed.",
        "\tat shop.Main.run(Main.java:3)",
        "Caused by: java.net.SocketTimeoutException: Connect timed out",
    ];
    let clojure = ["Execution error (FileNotFoundException) at a/b (a.clj:7).", "Could not locate c.clj on classpath."];
    let rich = [
        "╭─── Traceback (most recent call last) ───╮",
        "│ ❱ 4 │   raise MemoryError(text)         │",
        "╰─────────────────────────────────────────╯",
        "ConnectionRefusedError: [Errno 111] Connection refused",
    ];
    let group = ["  | Traceback (most recent call last):", "  |   File \"a.py\", line 1", "  | MemoryError"];
    for (lines, expected) in
        [(&java[..], "Timeout stock Database"), (&clojure, "Missing"), (&rich, "Refused"), (&group, "Heap")]
    {
        assert_eq!(blamed(lines, Exited), expected, "{lines:?}");
    }
}

#[test]
fn the_cause_is_quoted_with_an_exception_that_only_names_the_kind() {
    let outer = "com.example.shop.server.startup.ConfigException: Error processing shop.cfg";
    let log = [outer, "\tat shop.Main.run(Main.java:3)", "Caused by: java.lang.IllegalStateException: no id"];
    assert!(read(&log.join("\n"), Exited).faults[0].text.ends_with("no id"));
}
