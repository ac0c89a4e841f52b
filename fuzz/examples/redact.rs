//! The redactor. It only ever puts masks in, and no earlier argument can make it miss a plain credential.

#![no_main]

use health::redact::{self, MASK};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let masked = redact::text(text);
    let mut rest = text;
    for shown in masked.split(MASK) {
        rest = rest.split_once(shown).expect("what is shown comes from the text, in order").1;
    }
    assert!(masked.contains(MASK) || masked == text);

    for last in ["--password=hunter2", "postgres://app:hunter2@db/shop", "Authorization: Bearer hunter2"] {
        let arguments: Vec<String> = text.split('\0').chain([last]).map(str::to_owned).collect();
        let masked = redact::command(&arguments);
        assert_eq!(masked.len(), arguments.len());
        assert!(!masked[masked.len() - 1].contains("hunter2"), "{arguments:?} became {masked:?}");
    }
});
