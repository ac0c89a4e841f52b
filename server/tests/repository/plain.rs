use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::{Value, json};

use crate::support::{CART, Repo, http};

#[test]
fn a_write_changes_the_lines_of_its_setting_once() {
    let other = CART.replace("name: cart", "name: till");
    let file = format!("# two\n{other}---\n{CART}---\nbroken: [\n");
    let repo = Repo::new(&[("deploy/all.yaml", &file)]);
    // The defaults that a cluster fills in are no change.
    let mut probe = http("http", json!({"timeoutSeconds": 5, "periodSeconds": 10}));
    probe["httpGet"]["scheme"] = "HTTP".into();
    let settings =
        json!({"livenessProbe": probe, "preStop": {"sleep": {"seconds": 5}}, "terminationGracePeriodSeconds": 30});

    let dry = repo.write("deploy/cart --to deploy --dry-run", &settings);
    dry.expect(0, &["-              port: web\n+              port: http\n", "Nothing was written"]);
    assert!(repo.text("deploy/all.yaml") == file && !dry.out.contains("hunter2"));

    repo.write("deploy/cart --to deploy", &settings).expect(0, &["Wrote deploy/all.yaml"]);
    let cart = CART.replace("port: web\n", "port: http\n            timeoutSeconds: 5\n")
        + "          lifecycle:\n            preStop:\n              sleep:\n                seconds: 5\n";
    assert_eq!(repo.text("deploy/all.yaml"), format!("# two\n{other}---\n{cart}---\nbroken: [\n"));
    repo.write("deploy/cart --to deploy", &settings).expect(0, &["Nothing was changed"]);
    repo.write("deploy/cart --to deploy", &json!({"preStop": null})).expect(0, &[]);
    assert!(!repo.text("deploy/all.yaml").contains("lifecycle"));
}

#[test]
fn the_form_of_a_file_stays() {
    let as_json = |text: &str| format!("{:#}\n", serde_saphyr::from_str::<Value>(text).unwrap()).into_bytes();
    let as_list = |text: &str| format!("kind: List\nitems:\n- {}", text.trim_end().replace('\n', "\n  ")).into_bytes();
    type Form = fn(&str) -> Vec<u8>;
    let forms: [Form; 5] = [
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| text.trim_end().into(),
        as_json,
        as_list,
    ];
    for form in forms {
        let repo = Repo::new(&[]);
        repo.put("real.yaml", form(CART));
        fs::set_permissions(repo.path("real.yaml"), fs::Permissions::from_mode(0o640)).unwrap();
        symlink("real.yaml", repo.path("link.yaml")).unwrap();
        repo.run("check link.yaml --fix").expect(0, &["Fixed unknown-port-name", "0 errors"]);
        assert_eq!(fs::read(repo.path("real.yaml")).unwrap(), form(&CART.replace("port: web", "port: http")));
        assert_eq!(fs::metadata(repo.path("real.yaml")).unwrap().permissions().mode() & 0o777, 0o640);
        assert!(repo.path("link.yaml").is_symlink() && repo.files().len() == 1);
    }
}

#[test]
fn what_cannot_be_written_changes_nothing() {
    let shared = CART.replace("livenessProbe:", "livenessProbe: &check") + "          readinessProbe: *check\n";
    let template = format!(
        "apiVersion: template.openshift.io/v1\nkind: Template\nparameters: [{{name: PORT, value: web}}]\nobjects:\n- {}",
        CART.replace("port: web", "port: ${PORT}").replace('\n', "\n  ")
    );
    let slower = json!({"livenessProbe": http("http", json!({"timeoutSeconds": 5}))});
    for (file, args, settings, code, said) in [
        (shared.as_str(), "cart --to .", &slower, 1, "containers.0.readinessProbe.timeoutSeconds of Deployment cart"),
        (&template, "cart --to .", &slower, 1, "parameter of the Template"),
        (&format!("{CART}---\n{CART}"), "cart --to .", &slower, 2, "cart is in several places: a.yaml:1, a.yaml:19"),
        (CART, "till --to .", &slower, 2, "It has deployment/cart"),
        (CART, "cart --to b.yaml", &slower, 2, "there is no file or folder b.yaml"),
        (CART, "cart --to . --values a.yaml", &slower, 2, "no Chart.yaml was found"),
        (CART, "cart --to .", &json!({"preStop": {"sleep": {"seconds": 99}}}), 2, "grace period"),
        (CART, "cart --to .", &json!({"livenesProbe": {}}), 2, "--changes must be the body of an edit"),
        (
            &CART.replace("name: app", "name: web"),
            "cart --to .",
            &slower,
            1,
            "no container or native sidecar named app",
        ),
    ] {
        let repo = Repo::new(&[("a.yaml", file)]);
        repo.write(args, settings).expect(code, &[said]);
        assert_eq!(repo.text("a.yaml"), file);
    }
}

#[test]
fn a_credential_is_written_only_to_a_file_that_has_it() {
    let with_token = |token: &str, timeout: u32| {
        let mut probe = http("http", json!({"timeoutSeconds": timeout}));
        probe["httpGet"]["httpHeaders"] = json!([{"name": "X-Api-Token", "value": token}]);
        probe
    };
    let repo = Repo::new(&[("a.yaml", CART)]);
    let write = |field: &str, probe| repo.write("cart --to a.yaml", &json!({field: probe}));
    write("livenessProbe", with_token(health::redact::MASK, 2)).expect(2, &["hidden credential"]);
    let refused = write("livenessProbe", with_token("s3cr3t-token", 2));
    assert!(!refused.expect(1, &["credential that this file does not have"]).out.contains("s3cr3t"));
    assert_eq!(repo.text("a.yaml"), CART);

    let header = "port: http\n              httpHeaders: [{name: X-Api-Token, value: s3cr3t-token}]\n";
    repo.put("a.yaml", CART.replace("port: web\n", header));
    write("livenessProbe", with_token(health::redact::MASK, 2)).expect(0, &["left as the source has it"]);
    assert_eq!(repo.text("a.yaml"), CART.replace("port: web\n", &format!("{header}            timeoutSeconds: 2\n")));
    assert!(!write("readinessProbe", with_token("s3cr3t-token", 2)).expect(0, &[]).out.contains("s3cr3t"));
    assert_eq!(repo.text("a.yaml").matches("s3cr3t-token").count(), 2);
}

#[test]
fn fixes_leave_waived_findings_and_settle() {
    let waived =
        CART.replace("name: cart\n", "name: till\n  annotations: {probescope/ignore-unknown-port-name: ours}\n");
    let hasty = CART.replace("          env", "            failureThreshold: 1\n          env");
    let repo = Repo::new(&[("a.yaml", &format!("{hasty}---\n{waived}"))]);
    repo.run("check . --fix --fail-on warning").expect(0, &["Fixed unknown-port-name", "Fixed hair-trigger-liveness"]);
    assert!(repo.text("a.yaml").ends_with(&waived));
    let fixed = repo.files();
    assert_eq!((repo.run("check . --fix").err.as_str(), repo.files()), ("", fixed));
    let snapshot = repo.run("snapshot --demo").out;
    repo.put("saved.json", &snapshot);
    repo.run("check saved.json --fix --fail-on never").expect(0, &["A snapshot is a record"]);
    assert_eq!(repo.text("saved.json"), snapshot);
    repo.run("check - --fix").expect(2, &["needs the paths"]);
}

#[test]
fn a_command_on_files_with_namesakes_asks_which_one() {
    let repo =
        Repo::new(&[("staging/a.yaml", CART), ("production/a.yaml", CART), ("db/a.yaml", &CART.replace("cart", "db"))]);
    repo.run("explain cart --from .").expect(2, &["same name are in production, staging"]);
    assert!(repo.run("explain db --from .").out.contains("unknown-port-name"));
}
