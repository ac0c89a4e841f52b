//! A log is redacted and then read. No password may pass, and no telling word may be lost.

use health::clues::{self, Ending};
use health::redact::{self, MASK};
use proptest::prelude::*;
use proptest::sample::select;

use crate::support::{read, redacted, seeded, summary};

/// Each form of a connection string, with the punctuation that people leave unescaped in its password.
const FORMS: [(&str, &str); 16] = [
    ("postgres://app:§@db:5432/shop", "@/:#?!$&'+=% "),
    ("postgresql+asyncpg://app:§@db/shop?sslmode=require", "@/:#!"),
    ("redis://:§@cache:6379/0", "@/:#!+= "),
    ("mongodb://app:§@a:27017,b:27017/shop?appName=x@y", "@/:!"),
    ("https://app:§@api/v1", "@:!+ "),
    (r"amqp:\/\/app:§@queue:5672\/shop", "@:!"),
    ("jdbc:postgresql://db:5432/shop?user=app@eu&password=§&ssl=true", "@/:#!;"),
    ("jdbc:sqlserver://db:1433;user=sa;password=§;encrypt=true", "@/:#!&"),
    ("jdbc:oracle:thin:app/§@db:1521/shop", "#!$ "),
    ("app:§@tcp(db:3306)/shop", "@/:#!&"),
    ("app:§@db:5432/shop", "@/#! "),
    ("host=db user=app password=§ dbname=shop", "@/:#!&;'"),
    ("host=db user=app password='§' dbname=shop", "@/:#!&; "),
    ("Server=db;User Id=sa;Password=§;Encrypt=True", "@/:#!&' "),
    ("Driver={ODBC};Server=db;UID=sa;PWD=§;", "@/:#!& "),
    ("DATABASE_URL=mysql://app:§@db/shop", "@/:#!"),
];
const LINES: [&str; 5] = [
    "FATAL cannot open ¶ : connection refused",
    "Error: connect to \"¶\" failed: connection refused",
    r#"{"level":"error","msg":"cannot open","err":"parse \"¶\": connection refused"}"#,
    r#"level=fatal msg="cannot open \"¶\": connection refused""#,
    "Traceback (most recent call last):\n  File \"app.py\", line 1\nOSError: connection refused for ¶",
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 2048, ..seeded() })]

    #[test]
    fn no_planted_password_comes_out(
        (form, punctuation) in select(&FORMS[..]),
        line in select(&LINES[..]),
        parts in prop::collection::vec(("Qz[0-9][a-zA-Z0-9]{2,6}", any::<prop::sample::Index>()), 1..4),
    ) {
        let with_mark = |(part, mark): &(String, prop::sample::Index)| format!("{}{part}", char::from(*mark.get(punctuation.as_bytes())));
        let password = String::from_iter(parts.iter().map(with_mark))[1..].to_owned();
        let log = redacted(&line.replace('¶', &form.replace('§', &password)));
        prop_assert!(!log.contains("Qz"), "{}", log);
        let reading = clues::read(&log, Ending::Exited);
        let everything = format!("{reading:?}");
        prop_assert!(!everything.contains("Qz"));
        prop_assert!(redact::text(&reading.faults[0].text).contains("connection refused"), "{}", everything);
    }
}

#[test]
fn only_the_password_of_a_connection_string_is_hidden() {
    let others = [r"password='a\'§'", r#"{"password":"a\"§"}"#, "Server=db;PWD={a;§};UID=sa"];
    for form in FORMS.map(|(form, _)| form) {
        assert_eq!(redacted(&form.replace('§', "hunter2")), form.replace('§', MASK));
    }
    for form in others {
        assert!(!redacted(&form.replace('§', "hunter2")).contains("hunter2"), "{form}");
    }
}

#[test]
fn a_passphrase_in_a_login_is_hidden_whole() {
    let forms = [
        "cannot reach postgres://app:§@db:5432/shop as a@b",
        "GET https://app:§@api/v1",
        "redis://:§@cache",
        "cannot open app:§@tcp(db:3306)/shop",
        "dsn=app:§@db:5432/shop?user=a@b",
        "cannot open jane.doe:§@tcp(db:3306)/shop",
        "cannot open 2nd-app:§@db:5432/shop",
        "jdbc:oracle:thin:app/§@db:1521/shop",
    ];
    let passphrases = [
        "correct horse",
        "correct horse battery st@ple",
        "1234 horse",
        "c@t horse",
        "correct h@rse battery",
        "correct ho:rse battery",
        "correct horse batt:ery",
        "open the door for me",
        "note to self: buy milk, please",
    ];
    for (form, passphrase) in forms.into_iter().flat_map(|form| passphrases.map(|it| (form, it))) {
        assert_eq!(redacted(&form.replace('§', passphrase)), form.replace('§', MASK), "{passphrase}");
    }
}

#[test]
fn a_sentence_that_names_a_user_is_no_passphrase() {
    for line in [
        "postgres://db:5432: no role a@b",
        "postgres://db:5432 refuses the login of app@db:5432",
        "postgres://db:5432/shop rejects app@db:5432",
        "amqp://broker: no user a@b",
        "http://[::1]:80: no user a@b",
        "http://api:8080 returned 401 for bob@example.com",
        "main.go:45 cannot open root@tcp(db:3306)/shop",
        "12:30:45 dialling app@db:5432",
        "ERROR:root:cannot connect to app@db:5432",
        "db:5432 connection refused, retrying app@db:5432",
        "error: rejected app@db:5432",
        "Error:connect failed for app@db:5432",
        "shop::db::pool failed for app@db:5432",
        "shop.db:connect:42 - no answer from app@db:5432",
        "https://registry:443/@scope/name",
    ] {
        assert_eq!(redacted(line), line);
    }
    for line in ["postgres://app:§@db failed for app@db:5432", "main.go:45 dsn root:§@tcp(db:3306)/shop"] {
        assert_eq!(redacted(&line.replace('§', "hunter2")), line.replace('§', MASK));
    }
}

#[test]
fn redaction_leaves_the_telling_words() {
    for (line, expected) in [
        (r#"FATAL:  password authentication failed for user "app""#, "Login Database app"),
        ("Access denied for user 'root'@'10.0.0.4' (using password: YES)", "Login Database root"),
        (r#"failed SASL auth: FATAL: password authentication failed for user "app""#, "Login Database app"),
        ("unable to set a key: WRONGPASS invalid username-password pair or user is disabled.", "Login Cache"),
        ("start.sh: line 3: SMTP_PASSWORD: unbound variable", "Config SMTP_PASSWORD"),
        ("start.sh: 3: API_TOKEN: parameter not set", "Config API_TOKEN"),
        ("start.sh: line 3: API_TOKEN: API_TOKEN is required", "Config API_TOKEN"),
        ("Error: missing secret: SESSION_SECRET", "Config SESSION_SECRET"),
        ("cannot pull app:1.2@sha256:4f53: connection refused by registry:5000", "Refused registry:5000"),
    ] {
        assert_eq!(redacted(line), line);
        assert_eq!(summary(&read(line, Ending::Exited).faults[0]), expected, "{line}");
    }
}

#[test]
fn an_error_in_a_box_is_read_whole_wherever_a_row_ends() {
    for indent in 0..75 {
        let message =
            format!("{} Connection refused for redis://app:Qz1xQz2yQz3z@stock-cache:6379", "-".repeat(indent));
        let rows = message.as_bytes().chunks(75).map(|row| format!("  {:75}  \n", str::from_utf8(row).unwrap()));
        let reading = read(&format!("In Client.php line 9:\n{}", String::from_iter(rows)), Ending::Exited);
        assert_eq!(summary(&reading.faults[0]), "Refused stock-cache:6379 Cache", "{indent}");
        assert!(!format!("{reading:?}").contains("Qz"), "{reading:?}");
    }
}
