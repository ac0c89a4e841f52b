use health::edit::{Draft, Preset, Sheet, WANTED_INPUT};
use health::{Change, Field, Kind, Workload};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::{holding, object, read, seeded, setting, stored_setting};

fn cart(settings: Value) -> Workload {
    read(Kind::Deployment, &object(Kind::Deployment, settings))
}

fn draft_of<'a>(sheet: &Sheet, drafts: &'a mut [Draft], field: Field) -> (usize, &'a mut Draft) {
    let is_it = |form: &health::edit::Form| form.field == field && form.container.as_deref() != Some("proxy");
    let place = sheet.forms.iter().position(is_it).unwrap();
    (place, &mut drafts[place])
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn an_untouched_sheet_changes_nothing((field, stored) in stored_setting()) {
        let (sheet, drafts) = Sheet::of_all(&cart(holding(field, &stored)), &[]);
        prop_assert_eq!(sheet.changes(&drafts), []);
        prop_assert!(sheet.problems(&drafts).iter().all(Vec::is_empty));
    }

    #[test]
    fn a_sheet_gives_back_the_changes_that_it_was_opened_with(
        (field, stored) in stored_setting(),
        probe in prop::option::of(setting(Field::LivenessProbe)),
    ) {
        let workload = cart(holding(field, &stored));
        let mut changes = vec![
            Change::of(&workload, Some("app"), Field::LivenessProbe, probe.unwrap_or_default()),
            Change::of(&workload, None, Field::Grace, json!(75)),
        ];
        let (sheet, drafts) = Sheet::of_all(&workload, &changes);
        changes.retain(|change| change.from != change.to);
        prop_assert_eq!(sheet.changes(&drafts), changes);
    }

    #[test]
    fn going_back_from_a_review_gives_the_same_sheet_for_one_setting((field, stored) in stored_setting()) {
        let workload = cart(holding(field, &stored));
        let (sheet, mut drafts) = Sheet::of_one(&workload, Some("app"), field, &[]);
        drafts[0].set("port", "81");
        drafts.iter_mut().skip(1).for_each(|grace| grace.set("value", "1 min"));
        let changes = sheet.changes(&drafts);
        let (reopened, drafts) = Sheet::reopen(&workload, &changes);
        prop_assert!(reopened.is_single && reopened.has_settings_of(&sheet));
        prop_assert_eq!(reopened.changes(&drafts), changes);
    }
}

#[test]
fn a_hook_is_checked_against_the_grace_period_of_the_same_sheet() {
    let (sheet, mut drafts) = Sheet::of_all(&cart(json!({})), &[]);
    let (place, hook) = draft_of(&sheet, &mut drafts, Field::PreStop);
    hook.set("seconds", "40");
    assert_eq!(sheet.changes(&drafts), [], "its box is not ticked");
    drafts[place].set(WANTED_INPUT, "on");
    assert_eq!(sheet.problems(&drafts)[place][0].path, "seconds");
    draft_of(&sheet, &mut drafts, Field::Grace).1.set("value", "1 min");
    assert!(sheet.problems(&drafts).iter().all(Vec::is_empty));
    assert_eq!(
        Vec::from_iter(sheet.changes(&drafts).into_iter().map(|change| change.to)),
        [json!({"sleep": {"seconds": 40}}), json!(60)]
    );
}

#[test]
fn an_input_or_a_button_of_no_form_is_ignored() {
    let (sheet, _) = Sheet::of_all(&cart(json!({})), &[]);
    let mut drafts = sheet.drafts([("s999.path", "/x"), ("s.path", "/x"), ("context", "{}"), ("path", "/own")]);
    assert_eq!((drafts.len(), drafts[0].get("path")), (sheet.forms.len(), "/own"));
    assert_eq!(
        ["s999.add-header", "review", "s1.add-header"].map(|action| sheet.act(&mut drafts, action)),
        [None, None, Some(1)]
    );
}

#[test]
fn a_longer_sleep_and_its_grace_period_go_together() {
    let (sheet, mut drafts) = Sheet::of_one(&cart(json!({})), Some("app"), Field::PreStop, &[]);
    drafts[0].set("seconds", "45");
    assert_eq!(sheet.problems(&drafts)[0][0].path, "seconds");
    drafts[1].set("value", "60");
    assert!(sheet.problems(&drafts).iter().all(Vec::is_empty));
    assert_eq!(sheet.changes(&drafts)[1].to, 60);
}

#[test]
fn in_either_sheet_a_preset_replaces_the_handler_and_leaves_room_to_stop() {
    let line = |hook| json!({"exec": {"command": ["/bin/sh", "-c", format!("echo \"$(date) {hook} hook ran\" > /proc/1/fd/1")]}});
    let sleep = json!({"sleep": {"seconds": 10}});
    for (field, preset, grace, expected) in [
        (Field::PreStop, Preset::Drain, "30", vec![sleep.clone()]),
        (Field::PreStop, Preset::Drain, "10", vec![sleep, json!(20)]),
        (Field::PreStop, Preset::LogLine, "30", vec![line("preStop")]),
        (Field::PostStart, Preset::LogLine, "30", vec![line("postStart")]),
    ] {
        let workload = cart(holding(field, &json!({"httpGet": {"port": 80}})));
        for (sheet, mut drafts) in [Sheet::of_one(&workload, Some("app"), field, &[]), Sheet::of_all(&workload, &[])] {
            draft_of(&sheet, &mut drafts, Field::Grace).1.set("value", grace);
            let (place, _) = draft_of(&sheet, &mut drafts, field);
            assert_eq!(sheet.act(&mut drafts, &Sheet::name(place, preset.action())), Some(place));
            assert!(sheet.problems(&drafts).iter().all(Vec::is_empty));
            assert_eq!(Vec::from_iter(sheet.changes(&drafts).into_iter().map(|change| change.to)), expected);
        }
    }
    let (sheet, mut drafts) = Sheet::of_one(&cart(json!({})), Some("app"), Field::PostStart, &[]);
    assert_eq!(sheet.act(&mut drafts, Preset::Drain.action()), None);
}

#[test]
fn a_refused_field_is_found_in_the_form_of_its_own_container() {
    let (sheet, mut drafts) = Sheet::of_all(&cart(json!({})), &[]);
    let (place, _) = draft_of(&sheet, &mut drafts, Field::LivenessProbe);
    let input = |container| sheet.input_at(&drafts, Some(container), "livenessProbe.periodSeconds").unwrap();
    assert_eq!(input("app"), (place, "periodSeconds".to_owned()));
    assert_ne!(input("proxy").0, place);
}
