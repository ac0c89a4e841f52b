use std::collections::BTreeSet;

use health::edit::{Draft, Form, RowAction, adapt_copy};
use health::model::handler::HANDLER_KEYS;
use health::{Field, Kind, Timing, Workload};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::{holding, object, read, seeded, stored_setting};

fn workload(field: Field, setting: &Value) -> Workload {
    read(Kind::Deployment, &object(Kind::Deployment, holding(field, setting)))
}

fn open(field: Field, setting: &Value) -> (Form, Draft) {
    Form::open(&workload(field, setting), Some("app"), field, None)
}

/// What a browser posts for a form that shows `draft`.
fn submitted(draft: &Draft) -> Draft {
    let parsed = |text: &str| text.replace("\r\n", "\n").replace('\r', "\n").replace('\0', "\u{fffd}");
    let input = |text: &str| parsed(text).replace('\n', "");
    let singles = ["handler", "value", "path", "port", "host", "scheme", "service", "seconds"];
    let names = singles.into_iter().chain(Timing::ALL.map(Timing::key)).chain([Field::Grace.key()]);
    let mut pairs: Vec<_> = names.map(|name| (name, input(draft.get(name)))).collect();
    pairs.extend(draft.arguments.iter().map(|text| ("argument", parsed(text).replace('\n', "\r\n"))));
    for (name, value) in &draft.headers {
        pairs.extend([("header-name", input(name)), ("header-value", input(value))]);
    }
    Draft::from_pairs(pairs.iter().map(|(name, text)| (*name, text.as_str())))
}

fn edited(field: Field, setting: &Value, edit: impl FnOnce(&mut Draft)) -> Value {
    let (form, mut draft) = open(field, setting);
    edit(&mut draft);
    form.drafted(&submitted(&draft))
}

fn changed_paths(before: &Value, after: &Value) -> Vec<String> {
    let children = |value: &Value| match value {
        Value::Object(entries) => entries.keys().map(|key| format!("/{key}")).collect(),
        Value::Array(items) => (0..items.len()).map(|index| format!("/{index}")).collect(),
        _ => BTreeSet::new(),
    };
    let steps = &children(before) | &children(after);
    if steps.is_empty() && before != after {
        return vec![String::new()];
    }
    let below = |step: String| {
        let [before, after] = [before, after].map(|value| value.pointer(&step).unwrap_or(&Value::Null));
        changed_paths(before, after).into_iter().map(move |rest| format!("{step}{rest}"))
    };
    steps.into_iter().flat_map(below).collect()
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn an_untouched_form_changes_nothing((field, stored) in stored_setting()) {
        prop_assert_eq!(edited(field, &stored, |_| {}), stored);
    }

    #[test]
    fn rows_left_blank_change_nothing((field, stored) in stored_setting()) {
        let add_rows = |draft: &mut Draft| {
            draft.act(RowAction::AddArgument);
            draft.act(RowAction::AddHeader);
        };
        prop_assert_eq!(edited(field, &stored, add_rows), stored);
    }

    #[test]
    fn changing_one_input_changes_one_leaf((field, stored) in stored_setting()) {
        let (_, draft) = open(field, &stored);
        let changes = |edit: &dyn Fn(&mut Draft)| changed_paths(&stored, &edited(field, &stored, edit));
        prop_assert_eq!(changes(&|it| it.set("timeoutSeconds", "9")), ["/timeoutSeconds"]);
        if !draft.get("port").is_empty() {
            prop_assert_eq!(changes(&|it| it.set("port", "81")), [format!("/{}/port", draft.get("handler"))]);
        }
        for row in 0..draft.arguments.len() {
            prop_assert_eq!(changes(&|it| it.arguments[row] = "new".into()), [format!("/exec/command/{row}")]);
        }
        for row in 0..draft.headers.len() {
            let header = format!("/httpGet/httpHeaders/{row}");
            prop_assert_eq!(changes(&|it| it.headers[row].0 = "New".into()), [format!("{header}/name")]);
            prop_assert_eq!(changes(&|it| it.headers[row].1 = "new".into()), [format!("{header}/value")]);
        }
    }

    #[test]
    fn switching_handlers_leaves_one_and_keeps_the_rest((field, stored) in stored_setting(), target in 0..5usize) {
        let target = HANDLER_KEYS[target];
        let mut after = edited(field, &stored, |draft| draft.set("handler", target));
        prop_assert!(after.as_object_mut().unwrap().remove(target).is_some());
        let mut rest = stored;
        rest.as_object_mut().unwrap().retain(|key, _| key != "quic" && !HANDLER_KEYS.contains(&key.as_str()));
        prop_assert_eq!(after, rest);
    }
}

#[test]
fn an_input_that_was_not_posted_is_not_a_cleared_one() {
    let (form, _) = open(Field::PreStop, &json!({"sleep": {"seconds": 5}}));
    assert_eq!(form.drafted(&Draft::from_pairs([("seconds", "6")])), json!({"sleep": {"seconds": 6}}));
}

#[test]
fn removing_a_row_keeps_the_others_byte_for_byte() {
    let exec = json!({"exec": {"command": ["a", "b\r\nc", "\0"]}});
    let after = edited(Field::PreStop, &exec, |draft| draft.act(RowAction::parse("remove-argument:0").unwrap()));
    assert_eq!(after, json!({"exec": {"command": ["b\r\nc", "\0"]}}));

    let kept = json!({"name": "A", "value": " 2\n"});
    let http = json!({"httpGet": {"port": 80, "httpHeaders": [{"name": "A", "value": "1"}, kept]}});
    let after = edited(Field::PreStop, &http, |draft| draft.act(RowAction::parse("remove-header:0").unwrap()));
    assert_eq!(after["httpGet"]["httpHeaders"], json!([kept]));
}

#[test]
fn typed_text_is_read_as_people_mean_it() {
    for (field, text, expected) in [
        (Field::Grace, " 45s ", json!(45)),
        (Field::Grace, "2 min", json!(120)),
        (Field::Grace, "", Value::Null),
        (Field::Grace, "soon", json!("soon")),
        (Field::Grace, "9223372036854775807h", json!("9223372036854775807h")),
        (Field::StopSignal, "quit", json!("SIGQUIT")),
    ] {
        assert_eq!(Draft::from_pairs([("value", text)]).apply(field, &json!(30)), expected, "{text}");
    }
}

#[test]
fn each_problem_names_the_input_that_holds_it() {
    let (form, mut draft) = open(Field::LivenessProbe, &Value::Null);
    assert_eq!(form.problems(&draft), []);
    draft.set("port", "70000");
    draft.set("successThreshold", "2");
    draft.headers = vec![Default::default(), ("no spaces".into(), "x".into())];
    let inputs: Vec<_> = form.problems(&draft).into_iter().map(|problem| problem.path).collect();
    assert_eq!(inputs, ["header-1", "port", "successThreshold"]);
}

#[test]
fn a_port_name_is_resolved_or_warned_about() {
    let (form, mut draft) = open(Field::ReadinessProbe, &Value::Null);
    assert_eq!(form.port_hint(&draft), Some(Ok("http is port 8080.".into())));
    draft.set("port", "web");
    assert!(form.port_hint(&draft).unwrap().is_err());
    draft.set("port", ":80");
    assert_eq!(form.port_hint(&draft), None);
}

#[test]
fn a_copy_drops_what_its_target_may_not_hold() {
    let exec = json!({"command": ["true"]});
    let source = json!({"exec": exec, "successThreshold": 2, "terminationGracePeriodSeconds": 5});
    assert_eq!(adapt_copy(&source, Field::ReadinessProbe), json!({"exec": exec, "successThreshold": 2}));
    assert_eq!(adapt_copy(&source, Field::StartupProbe), json!({"exec": exec, "terminationGracePeriodSeconds": 5}));
    assert_eq!(adapt_copy(&source, Field::PreStop), json!({"exec": exec}));
}

#[test]
fn a_line_break_that_nobody_sees_is_trimmed_from_what_was_typed() {
    for (stored, typed, expected) in [
        ("/tmp/ok", "/tmp/ok\n", "/tmp/ok"),
        ("/tmp/ok", "/tmp/up\r\n\r\n", "/tmp/up"),
        ("/tmp/ok", "\n/tmp/up\n ", "/tmp/up"),
        ("/tmp/ok", "one\ntwo\n", "one\ntwo"),
        ("/tmp/ok", " spaced ", " spaced "),
        ("a script\n", "a script\n", "a script\n"),
        ("a script\n", "a script", "a script"),
    ] {
        let exec = |argument: &str| json!({"exec": {"command": ["cat", argument]}});
        let after = edited(Field::LivenessProbe, &exec(stored), |draft| draft.arguments[1] = typed.to_owned());
        assert_eq!(after, exec(expected), "{typed:?}");
    }
}

#[test]
fn a_line_break_after_a_word_that_comes_through_the_api_is_pointed_out() {
    let workload = workload(Field::PreStop, &Value::Null);
    let cautions = |argument: &str| {
        let to = json!({"exec": {"command": ["cat", argument]}});
        health::edit::cautions(&workload, &[health::Change::of(&workload, Some("app"), Field::PreStop, to)])
    };
    assert!(cautions("/tmp/ok\n")[0].starts_with("Argument 1 of the preStop hook of app ends with a line break"));
    assert!(cautions("/tmp/ok").is_empty() && cautions("test -f /tmp/ok\n").is_empty());
}
