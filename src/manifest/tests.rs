use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::json;

use super::*;

fn values(bytes: impl AsRef<[u8]>) -> Vec<Value> {
    parse("f", bytes.as_ref())
        .unwrap()
        .into_iter()
        .map(|document| document.value)
        .collect()
}

fn error(bytes: impl AsRef<[u8]>) -> String {
    parse("f", bytes.as_ref()).unwrap_err().to_string()
}

#[test]
fn every_way_of_saving_reads_alike_but_utf16_needs_its_mark() {
    let expected = [
        json!({"kind": "A", "text": "é\n😀\n"}),
        json!({"kind": "B", "cpu": 1}),
    ];
    let yaml = [
        "# first\n---\nkind: A\ntext: |\n  é\n  😀\n",
        "---\n# nothing\n---\nkind: B # last\ncpu: 1.0\n...\n",
    ];
    let json = [
        "{\n\t\"kind\": \"A\", \"text\": \"é\\n\\ud83d\\ude00\\n\"\n}",
        "{\"kind\": \"B\", \"cpu\": 1.0}\n",
    ];
    let mixed = [
        "{\"kind\": \"A\", \"text\": \"é\\n😀\\n\"}\n",
        "---\n{kind: B, cpu: 1}",
    ];
    for files in [yaml, json, mixed] {
        for (mark, newline) in [
            ("", "\n"),
            ("", "\r\n"),
            ("\u{feff}", "\n"),
            ("\u{feff}", "\r\n"),
        ] {
            let text = files
                .map(|file| format!("{mark}{}", file.replace('\n', newline)))
                .concat();
            assert_eq!(values(&text), expected, "{text:?}");
            for order in [u16::to_le_bytes, u16::to_be_bytes] {
                let utf16: Vec<_> = text.encode_utf16().flat_map(order).collect();
                if mark.is_empty() {
                    let message = error(utf16);
                    assert!(
                        message.contains("must begin with a byte order mark"),
                        "{message}"
                    );
                } else {
                    assert_eq!(values(utf16), expected, "{text:?}");
                }
            }
        }
    }
}

#[test]
fn lists_become_their_items() {
    let typed = json!({"apiVersion": "v1", "kind": "PodList", "items": [{"a": 1}]});
    let list =
        json!({"kind": "List", "items": [{"kind": "A"}, typed, {"kind": "List", "items": null}]});
    let expected = [
        json!({"kind": "A"}),
        json!({"apiVersion": "v1", "kind": "Pod", "a": 1}),
    ];
    assert_eq!(values(list.to_string()), expected);
    assert_eq!(values(to_yaml(&list)), expected);
    assert_eq!(
        values("kind: AllowList\nspec: {}"),
        [json!({"kind": "AllowList", "spec": {}})]
    );
}

#[test]
fn objects_and_fields_know_their_lines() {
    let yaml =
        "a: 1\n---\nkind: List\nitems:\n- x: {y: [1]}\n- spec:\n    args:\n    - a\n    - b\n";
    let json = "{\"a\": 1}\n\n{\"kind\": \"List\",\n\"items\": [\n{},\n{\"spec\": {\n\"args\": \
                [\n\"a\",\n\"b\"]}}]}";
    for text in [yaml, json] {
        let documents = parse("f", text.as_bytes()).unwrap();
        let origins: Vec<_> = documents
            .iter()
            .map(|document| document.origin.to_string())
            .collect();
        assert_eq!(origins, ["f:1", "f:5", "f:6"]);
        assert_eq!(documents[2].line_of(&["spec", "args"]), Some(7));
        assert_eq!(documents[2].line_of(&["spec", "args", "1"]), Some(9));
        assert_eq!(documents[2].line_of(&["spec", "absent"]), None);
    }
    let merged = parse(
        "f",
        b"base: &base\n  typo: 1\nspec:\n  <<: *base\n".as_slice(),
    )
    .unwrap();
    assert_eq!(merged[0].line_of(&["spec", "typo"]), Some(3));
}

#[test]
fn errors_give_the_line_and_quote_nothing() {
    for (text, start) in [
        (&b"a: 1\nb: hunter2: x\n"[..], "f:2: not valid YAML"),
        (b"a: 1\nb: *hunter2\n", "f:2: not valid YAML"),
        (
            b"a: 1\nb: !!int hunter2\n",
            "f:2: the value does not fit its !!int tag",
        ),
        (b"{\"a\": 1}\n{\"b\":\n\"hunter2", "f:3: not valid JSON"),
        (b"a: 1\n---\nhunter2\n", "f:3: expected an object"),
        (
            b"kind: List\nitems:\n- hunter2\n",
            "f:3: expected an object",
        ),
        (b"a: 1\nb: hunter2\xff\n", "f:2: not UTF-8"),
        (b"\xff\xfea\0\n\0\x00\xd8b\0", "f:2: not UTF-8"),
        (b"a: 1\n\0b: hunter2\n", "f:2: not UTF-8"),
        (
            b"kind: A\nx: hunter2\nkind: B\n",
            "f:3: a second object begins",
        ),
        (b"a: 1\nb: {{ hunter2 }}\n", "f:2: a key must be a string"),
        (b"a: &x [*x]\n", "f:1: an anchor contains itself"),
    ] {
        let message = error(text);
        assert!(
            message.starts_with(start) && !message.contains("hunter2"),
            "{message}"
        );
    }
}

#[test]
fn limits_are_exact_and_cover_aliases() {
    let nested = |depth: usize| format!("{}{}", "[".repeat(depth), "]".repeat(depth));
    for (open, close) in [("a: ", ""), ("{\"a\": ", "}")] {
        assert_eq!(
            values(format!("{open}{}{close}", nested(MAX_DEPTH - 1))).len(),
            1
        );
        for depth in [MAX_DEPTH, 100_000] {
            assert!(
                error(format!("{open}{}{close}", nested(depth))).contains("limit of 100 levels")
            );
        }
    }
    assert!(
        error(format!("a: &a {}\nb: [*a]", nested(MAX_DEPTH - 1))).contains("limit of 100 levels")
    );

    let level = |n: usize| format!("a{n}: &a{n} [{}]\n", format!("*a{}, ", n - 1).repeat(9));
    assert!(
        error(format!(
            "a0: &a0 x\n{}",
            (1..30).map(level).collect::<String>()
        ))
        .contains("aliases expand past")
    );
}

#[test]
fn a_set_value_has_syntax_only_in_quotes_and_brackets() {
    for (text, value) in [
        ("4", json!(4)),
        ("'4'", json!("4")),
        ("off", json!(false)),
        ("null", json!(null)),
        ("", json!("")),
        ("a: b #c", json!("a: b #c")),
        ("[a, {b: 1}]", json!(["a", {"b": 1}])),
    ] {
        assert_eq!(scalar(text).unwrap(), value, "{text}");
    }
    assert!(scalar("[a").is_err());
}

#[test]
fn yaml_is_plain_where_it_can_be() {
    let value =
        json!({"image": "flink:1.20", "on": ["no", "1_000", "0644", "Q0q", 1.5], "text": "a\nb\n"});
    let yaml = "image: flink:1.20\n\"on\":\n- \"no\"\n- \"1_000\"\n- \"0644\"\n- Q0q\n- \
                1.5\ntext: |\n  a\n  b\n";
    assert_eq!(to_yaml(&value), yaml);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(2000) })]

    #[test]
    fn any_string_survives_a_round_trip(text in "[-+.0-9_exobQqyn~<:#'\" \n\t\r\u{85}\u{2028}\u{feff}é]{0,6}") {
        let value = json!({"a": {&text: [&text]}, "z": &text});
        prop_assert_eq!(values(to_yaml(&value)), [value]);
    }

    #[test]
    fn no_text_panics(text in "[-a1:,?&*!|>%#'\"\\[\\]{}<. \n\té]{0,24}") {
        for document in parse("f", text.as_bytes()).unwrap_or_default() {
            prop_assert!(document.value.is_object());
            prop_assert_eq!(document.line_of(&["a"]).is_some(), document.value.get("a").is_some());
        }
    }
}
