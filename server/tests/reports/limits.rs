use std::cell::Cell;
use std::io::{self, Read};

use probescope::manifest::{self, Found};

use crate::support::{CART, as_json, check, check_with, indented, outcome};

fn refusal(document: &str) -> String {
    let said = outcome(&check(format!("{document}\n---\n{CART}")));
    assert_eq!((said.len(), said[0].as_str()), (2, "cart unknown-port-name"), "{said:?}");
    said[1].clone()
}

#[test]
fn aliases_that_multiply_are_refused() {
    let level = |number: usize| format!("a{}: &a{} [{}]\n", number + 1, number + 1, format!("*a{number}, ").repeat(9));
    assert!(
        refusal(&format!("a0: &a0 text\n{}", String::from_iter((0..30).map(level)))).contains("expand past the limit")
    );
    assert!(refusal("a: &a [*a]").contains("contains it"));
}

#[test]
fn parameters_that_multiply_are_refused() {
    let value = "x".repeat(100_000);
    let uses = "${A}".repeat(1_000);
    let template = format!("kind: Template\nparameters: [{{name: A, value: {value}}}]\nobjects: ['{uses}']");
    assert!(refusal(&template).contains("expand past the limit"));
}

#[test]
fn a_typed_parameter_of_many_small_values_is_refused() {
    let value = format!("[{}0]", "[[]],".repeat(1_000));
    let uses = "'${{A}}',".repeat(1_000);
    let template = format!("kind: Template\nparameters: [{{name: A, value: '{value}'}}]\nobjects: [{uses}]");
    assert!(refusal(&template).contains("expand past the limit"));
}

#[test]
fn deep_nesting_is_refused_however_it_is_made() {
    let chain = (0..200).map(|number| format!("a{}: &a{} [*a{number}]\n", number + 1, number + 1));
    for deep in ["[".repeat(100_000), "- ".repeat(100_000), format!("a0: &a0 1\n{}", String::from_iter(chain))] {
        assert!(refusal(&deep).contains("nested deeper than the limit"));
    }
}

#[test]
fn an_object_of_too_many_values_is_refused() {
    let wide = format!("a: &a [{}]\nb: [{}]", "1,".repeat(1_000), "*a,".repeat(3_000));
    assert!(refusal(&format!("pad: {}\n{wide}", "x".repeat(3 << 20))).contains("larger than the limit of 64 MiB"));
}

#[test]
fn endless_bytes_that_are_not_text_are_refused_at_once() {
    assert!(outcome(&check_with(io::repeat(0), &[]))[0].contains("not text"));
}

struct Metered<'a>(&'a [u8], &'a Cell<usize>);

impl Read for Metered<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|length| self.1.set(self.1.get() + length))
    }
}

#[test]
fn the_items_of_a_large_list_arrive_before_it_has_been_read() {
    const ITEMS: usize = 600;
    let item = format!("{CART}padding: {}\n", "é".repeat(2_000));
    let yaml = format!("apiVersion: v1\nitems:\n{}kind: List\n", indented(&item).repeat(ITEMS));
    let json = serde_json::json!({"items": vec![as_json(&item); ITEMS], "kind": "List"}).to_string();
    for list in [yaml, json] {
        let read = Cell::new(0);
        let mut read_by_then = Vec::new();
        manifest::read(Metered(list.as_bytes(), &read), &[], &mut |found| {
            assert!(matches!(found, Found::Object(_)));
            read_by_then.push(read.get());
        });
        assert_eq!(read_by_then.len(), ITEMS);
        assert!(read_by_then[ITEMS / 2] < list.len() * 2 / 3);
    }
}
