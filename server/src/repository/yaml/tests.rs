use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use super::*;

fn assigned(text: &str, pointer: &str, value: &Value) -> String {
    let mut yaml = YamlText::parse(text).unwrap();
    yaml.apply(0, &[], &(tree::path_of(pointer), Some(value.clone()).filter(|value| !value.is_null()))).unwrap();
    yaml.text
}

#[test]
fn a_change_keeps_the_style_around_it() {
    for (before, pointer, value, after) in [
        ("a:   1   # why\n", "/a", json!(2), "a:   2   # why\n"),
        ("a: 'x'  # c\nb: \"y\"\n", "/a", json!("it's"), "a: 'it''s'  # c\nb: \"y\"\n"),
        ("a: \"x\" # c\n", "/a", json!("y"), "a: \"y\" # c\n"),
        ("a: x\n", "/a", json!("8080"), "a: \"8080\"\n"),
        ("a: x\n", "/a", json!("no"), "a: \"no\"\n"),
        ("a:\nb: 1\n", "/a", json!(1), "a: 1\nb: 1\n"),
        ("a: # c\nb: 1\n", "/a/x", json!(1), "a: # c\n  x: 1\nb: 1\n"),
        ("a: {} # c\n  # x: 2\n", "/a/x", json!(1), "a: # c\n  x: 1\n  # x: 2\n"),
        ("a:\r\n    b: 1\r\n", "/c/d", json!([1]), "a:\r\n    b: 1\r\nc:\r\n    d:\r\n    - 1\r\n"),
        ("l:\n  - a: 1 # c\n\n# end", "/l/0/m", json!(["x"]), "l:\n  - a: 1 # c\n    m:\n      - x\n\n# end"),
        ("a: 1", "/b", json!(2), "a: 1\nb: 2"),
        ("a: 1\nb: 2", "/b", Value::Null, "a: 1"),
        ("# only\n# comments", "/a/b", json!(1), "# only\n# comments\na:\n  b: 1\n"),
        ("---\n", "/a", json!(1), "---\na: 1\n"),
        ("{}\n", "/a/b", json!(1), "a:\n  b: 1\n"),
        ("a: {b: 1}\n", "/a/c/d", json!(2), "a: {b: 1, c: {d: 2}}\n"),
        ("a: { b: 1, c: 2 }\n", "/a/c", Value::Null, "a: { b: 1 }\n"),
        ("{\n  \"a\": 1\n}\n", "/b", json!({"c": "x"}), "{\n  \"a\": 1,\n  \"b\": {\"c\": \"x\"}\n}\n"),
        ("- a: 1\n  b: 2\n", "/0/a", Value::Null, "- b: 2\n"),
        ("a: # c\n  b: 1\nd: 2\n", "/a/b", Value::Null, "a: {} # c\nd: 2\n"),
        ("a:\n- x\n- v # c\n", "/a", json!(["z", "v", "w"]), "a:\n- z\n- v # c\n- w\n"),
        ("a: |\n  x\n  y\n\nb: 1\n", "/a", json!("x\n z\n"), "a: |\n  x\n   z\n\nb: 1\n"),
        ("a:\n- >\n  x\nb: 1\n", "/a/0", json!("z"), "a:\n- z\nb: 1\n"),
        ("a:\n  s: |\n    x\n\nb: 1\n", "/a/t", json!(1), "a:\n  s: |\n    x\n  t: 1\n\nb: 1\n"),
        ("a: &p {x: 1}\nb: *p # c\n", "/b/x", json!(2), "a: &p {x: 1}\nb: {<<: *p, x: 2} # c\n"),
        ("a: &p\n  x: 1\nb:\n  <<: *p\n", "/b/x", Value::Null, "a: &p\n  x: 1\nb:\n  <<: *p\n  x: null\n"),
        ("a: &n 1\n", "/a", json!(2), "a: &n 2\n"),
        ("é: ü\nb: 1\n", "/b", json!("\u{85}"), "é: ü\nb: \"\\u0085\"\n"),
    ] {
        assert_eq!(assigned(before, pointer, &value), after, "{before}");
    }
}

#[test]
fn an_anchor_that_is_in_use_is_not_removed() {
    let mut yaml = YamlText::parse("a: &p 1\nb: *p\n").unwrap();
    assert!(yaml.remove(0, &["a".to_owned()]).is_err());
    assert_eq!(yaml.text, "a: &p 1\nb: *p\n");
}

fn any_value() -> impl Strategy<Value = Value> {
    let scalar = prop_oneof![
        (0..100).prop_map(Value::from),
        "[a-z/é:#'\" ,{\\n-]{0,8}".prop_map(Value::from),
        prop::sample::select(vec!["no", "~", "010", "1e3"]).prop_map(Value::from),
    ];
    scalar.prop_recursive(3, 16, 4, |inner| {
        prop_oneof![prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from), any_map(inner, 0)]
    })
}

fn any_map(entry: impl Strategy<Value = Value>, least: usize) -> impl Strategy<Value = Value> {
    prop::collection::btree_map("k[a-e]", entry, least..4).prop_map(Value::from_iter)
}

/// Writes YAML as people do, in the mix of styles that `choices` decides.
struct Author<'a> {
    choices: &'a mut dyn Iterator<Item = u8>,
    indent: usize,
}

impl Author<'_> {
    fn chooses(&mut self, one_in: u8) -> bool {
        self.choices.next().is_some_and(|choice| choice % one_in == 0)
    }

    fn comment(&mut self) -> &'static str {
        if self.chooses(3) { "  # it's {a: note" } else { "" }
    }

    fn lines(&mut self, value: &Value, column: usize) -> String {
        let entries = value.as_object().into_iter().flatten().map(|(key, entry)| (format!("{key}:"), entry));
        let items = value.as_array().into_iter().flatten().map(|item| ("-".to_owned(), item));
        let mut text = String::new();
        for (lead, child) in entries.chain(items) {
            text += if self.chooses(5) { "\n# above\n" } else { "" };
            text += &format!("{:column$}{lead}", "");
            text += &match child {
                Value::Object(_) if lead == "-" && has_children(child) => {
                    let lines = self.lines(child, column + 2);
                    format!(" {}", lines.trim_start().trim_start_matches("# above").trim_start())
                }
                _ if lead != "-" && has_children(child) && !self.chooses(4) => {
                    let indent = if child.is_array() && self.chooses(2) { 0 } else { self.indent };
                    format!("{}\n{}", self.comment(), self.lines(child, column + indent))
                }
                Value::String(text) if !text.contains('\n') && self.chooses(2) => {
                    format!(" '{}'{}\n", text.replace('\'', "''"), self.comment())
                }
                Value::String(text) if text.starts_with(char::is_alphabetic) && text.trim() == text => {
                    let margin = format!("\n{:1$}", "", column + 2);
                    format!(" |-{margin}{}\n", text.replace('\n', &margin))
                }
                _ => format!(" {child}{}\n", self.comment()),
            };
        }
        text
    }
}

proptest! {
    #![proptest_config(Config { cases: 1_500, rng_seed: RngSeed::Fixed(17), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_write_changes_one_setting_and_no_other_byte(
        document in any_map(any_value(), 1),
        choices in prop::collection::vec(any::<u8>(), 40),
        (indent, is_crlf, is_json) in (2..5usize, any::<bool>(), prop::bool::weighted(0.15)),
        place in any::<prop::sample::Index>(),
        new in prop_oneof![3 => any_value(), 1 => Just(Value::Null)],
    ) {
        let mut author = Author { choices: &mut choices.into_iter().cycle(), indent };
        let text = if is_json { format!("{document:#}\n") } else { author.lines(&document, 0) };
        let text = if is_crlf { text.replace('\n', "\r\n") } else { text };
        let mut paths = vec![vec!["new".to_owned()]];
        tree::walk(&document, &[], &mut |path, value| {
            paths.extend(Some(path.clone()).filter(|path| path[path.len() - 1].starts_with('k')));
            paths.extend(value.is_object().then(|| tree::child(path, "new")));
            true
        });
        let path = place.get(&paths);
        let mut expected = document.clone();
        tree::assign(&mut expected, path, &new);
        prop_assume!(has_children(&expected));

        let after = assigned(&text, tree::pointer(path).as_str(), &new);
        // Another parser reads the result.
        prop_assert_eq!(&serde_saphyr::from_str::<Value>(&after).unwrap(), &expected, "{}", after);
        prop_assert!(!is_json || serde_json::from_str::<Value>(&after).is_ok(), "{}", after);
        prop_assert!(after.matches('\r').count() == if is_crlf { after.matches('\n').count() } else { 0 }, "{:?}", after);
        prop_assert_eq!(&assigned(&after, tree::pointer(path).as_str(), &new), &after);

        let before = YamlText::parse(&text).unwrap();
        let (node, rest) = before.documents[0].nearest(path);
        let (kept_start, kept_end) = if rest.is_empty() {
            // A removal also takes a separator, or leaves `{}` for a map that is now empty.
            let (parent, _) = before.documents[0].nearest(&path[..path.len() - 1]);
            let shares_line = node.layout().is_in_flow || parent.layout().key.is_none() && path.len() > 1;
            let changed = if new.is_null() && (shares_line || parent.written_children().len() == 1) { parent } else { node };
            (&text[..line_start(&text, changed.layout().start())], &text[line_end(&text, changed.layout().bytes.end)..])
        } else if node.written_children().is_empty() {
            (&text[..node.layout().start()], &text[line_end(&text, node.layout().bytes.end)..])
        } else {
            let common = text.bytes().zip(after.bytes()).take_while(|(old, new)| old == new).count();
            text.split_at(text.floor_char_boundary(common))
        };
        prop_assert!(after.starts_with(kept_start) && after.ends_with(kept_end.trim_start()), "{}\n{}", text, after);
    }
}
