use health::edit::{Draft, Sheet, WANTED_INPUT};
use health::{Change, Field, Kind, Workload};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::{holding, object, read, seeded, setting, stored_setting};

fn cart(settings: Value) -> Workload {
    read(Kind::Deployment, &object(Kind::Deployment, settings))
}

fn draft_of<'a>(sheet: &Sheet, drafts: &'a mut [Draft], field: Field) -> (usize, &'a mut Draft) {
    let is_it = |form: &health::edit::Form| form.field == field && form.container.as_deref() != Some("proxy");
    let place = sheet.0.iter().position(is_it).unwrap();
    (place, &mut drafts[place])
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn an_untouched_sheet_changes_nothing((field, stored) in stored_setting()) {
        let (sheet, drafts) = Sheet::open(&cart(holding(field, &stored)), &[]);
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
        let (sheet, drafts) = Sheet::open(&workload, &changes);
        changes.retain(|change| change.from != change.to);
        prop_assert_eq!(sheet.changes(&drafts), changes);
    }
}

#[test]
fn a_hook_is_checked_against_the_grace_period_of_the_same_sheet() {
    let (sheet, mut drafts) = Sheet::open(&cart(json!({})), &[]);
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
    let (sheet, _) = Sheet::open(&cart(json!({})), &[]);
    let mut drafts = sheet.drafts([("s999.path", "/x"), ("s.path", "/x"), ("context", "{}"), ("s0.path", "/own")]);
    assert_eq!((drafts.len(), drafts[0].get("path")), (sheet.0.len(), "/own"));
    assert_eq!(
        ["s999.add-header", "review", "s1.add-header"].map(|action| Sheet::act(&mut drafts, action)),
        [None, None, Some(1)]
    );
}
