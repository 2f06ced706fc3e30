//! Our YAML reader, YAML writer and JSONPath templates, each given the same input as real kubectl.

use std::process::Command;

use kubectl_streamops::{manifest, output::jsonpath::Template};
use serde_json::{Value, json};

const HEAD: &str = "apiVersion: test.example/v1\nkind: Sample\nmetadata: {name: sample}\n";

/// What kubectl prints for a file, with no server involved.
fn kubectl_prints(file: &str, format: &str) -> Result<String, String> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("input"), file).unwrap();
    let output = Command::new(streamops_lab::tools::find_or_install("kubectl").unwrap())
        .args([
            "patch",
            "--local",
            "-f",
            "input",
            "--type=merge",
            "--patch={}",
            "-o",
            format,
        ])
        .current_dir(&folder)
        .env_clear()
        .env("HOME", folder.path())
        .output()
        .unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() {
        Ok(text(output.stdout))
    } else {
        Err(text(output.stderr))
    }
}

fn kubectl_reads(file: &str) -> Result<Value, String> {
    kubectl_prints(file, "json").map(|json| we_read(&json).unwrap())
}

fn we_read(file: &str) -> Result<Value, String> {
    let documents = manifest::parse("input", file.as_bytes()).map_err(|error| error.to_string())?;
    Ok(documents[0].value.clone())
}

/// Every word of up to four of the characters that numbers are made of, and the special ones.
fn words() -> Vec<String> {
    let alphabet = "018_.-+exob:";
    let longer = |words: &Vec<String>| {
        Some(
            words
                .iter()
                .flat_map(|word| alphabet.chars().map(move |c| format!("{word}{c}")))
                .collect(),
        )
    };
    let special = "y Y yes Yes YES yEs n N no No NO on On ON oN off Off OFF true True TRUE tRUE \
                   false False FALSE ~ null Null NULL nULL 0644 0o644 0O17 0X1F 0B11 -0x1f 1_000 \
                   1_0.5 .1_0 .1e1_0 1.20 1.0 1e3 1E3 1.5e-7 1e21 1e400 12:30:45 2024-01-31 \
                   2024-01-31T10:00:00Z 9223372036854775807 9223372036854775808 \
                   -9223372036854775808 -9223372036854775809 18446744073709551616 \
                   0xffffffffffffffff inf -inf +inf nan +nan infinity = 1.2.3 v1_20 1Gi";
    (std::iter::successors(Some(vec![String::new()]), longer)
        .skip(1)
        .take(4)
        .flatten())
    .chain(special.split_whitespace().map(str::to_owned))
    .collect()
}

fn assert_same_fields(ours: &Value, theirs: &Value) {
    for (key, value) in theirs.as_object().unwrap() {
        assert_eq!(&ours[key], value, "{key}");
    }
    assert_eq!(
        ours.as_object().unwrap().len(),
        theirs.as_object().unwrap().len()
    );
}

#[test]
fn unquoted_values_mean_what_they_mean_to_kubectl() {
    let words = words()
        .into_iter()
        .filter(|word| word != "-" && !word.ends_with(':'));
    let file = HEAD.to_owned()
        + &words
            .map(|word| format!("'={word}': {word}\n"))
            .collect::<String>();
    assert_same_fields(&we_read(&file).unwrap(), &kubectl_reads(&file).unwrap());
}

#[test]
fn keys_tags_merges_and_blocks_mean_what_they_mean_to_kubectl() {
    let keys = "on no 0644 0x10 1_000 1.0 1.20 1e3 1e6 123456.7 1234567.8 0.0001 0.00001 .inf \
                -.inf .nan 2024-01-31 'on'";
    let keys: String = keys
        .split(' ')
        .enumerate()
        .map(|(n, key)| format!("key{n}: {{{key}: x}}\n"))
        .collect();
    let file = format!(
        "{HEAD}{keys}{}",
        r#"tags: [!!str 1, !!str on, !!int "7", !!float 1, !!bool "yes", !!null "", !!binary aGk=, !own 1, ! 1]
first: &first {a: 1, b: 1}
second: &second {b: 2, c: 2}
overridden: {<<: *first, a: 0}
overriding: {a: 0, <<: *first}
several: {<<: [*first, *second]}
quoted: {"<<": *first}
word: &word hello
aliased: {*word : *word}
twice: {a: 1, a: 2}
escapes: "\x41\u00e9\e\_\N\
  joined"
empty:
folded: >-
  a
  b

  c
kept: |+
  a

last: |
  no final newline"#
    );
    assert_same_fields(&we_read(&file).unwrap(), &kubectl_reads(&file).unwrap());
}

#[test]
fn what_kubectl_refuses_we_refuse() {
    for line in [
        "a: .inf",
        "~: a",
        "a: !!int b",
        "a: *absent",
        "a: {<<: 1}",
        "[a]: b",
        "a: b: c",
        "a:\n\tb: c",
    ] {
        let file = format!("{HEAD}{line}\n");
        assert!(kubectl_reads(&file).is_err(), "kubectl accepts {line:?}");
        assert!(we_read(&file).is_err(), "we accept {line:?}");
    }
}

#[test]
fn kubectl_reads_back_what_we_write() {
    let awkward = [
        "",
        " a",
        "a ",
        "a\n",
        "\na",
        "a\n\n",
        " a\n b",
        "a \nb",
        "a\r\nb",
        "a\n---\nb",
        "<<",
        "# a",
        "a: b",
        "😀",
    ];
    let invisible = [
        "\u{1b}[0m",
        "\0",
        "\u{7f}",
        "a\u{85}b",
        "a\u{2028}b",
        "\u{feff}a",
        "a\tb",
        "---",
        "...",
    ];
    let mut value = we_read(HEAD).unwrap();
    for word in words()
        .into_iter()
        .chain(awkward.into_iter().chain(invisible).map(str::to_owned))
    {
        value[&word] = word.as_str().into();
    }
    value["numbers"] = json!([0, -1, 1.5, 1e-7, 1e300, i64::MAX, true, {}, []]);
    assert_same_fields(&value, &kubectl_reads(&manifest::to_yaml(&value)).unwrap());
}

#[test]
fn jsonpath_templates_print_what_kubectl_prints() {
    let file = format!(
        "{HEAD}{}",
        "labels: {app.kubernetes.io/name: shop, with-dash: d}
nothing: [null]
jobs:
- {name: a, phase: Ready, revision: 1, current: false, findings: [{code: x}, {code: z}], point: \
         {path: 's3://a'}}
- {name: b, phase: Stuck, revision: 2, current: true, findings: [], ratio: 0.5}
- {name: 'c]}', phase: Ready, revision: 10, current: false, findings: [{code: w}]}
"
    );
    let value = we_read(&file).unwrap();
    for template in [
        "{.kind}",
        "kind is {$.kind}, { .metadata.name }!",
        "{.jobs[*].name}",
        "{.jobs[0].point}{.jobs[0].findings}{.jobs[1].ratio}{.jobs[1].current}{.nothing[0]}",
        "{.jobs[-1].name}|{.jobs[0:2].name}|{.jobs[1:].name}|{.jobs[-2:].name}|{.jobs[::2].\
         name}|{.jobs[2,0].name}",
        "{.jobs[*]['name','phase']}",
        r"{.labels.app\.kubernetes\.io/name} {.labels['app\.kubernetes\.io/name']} {.labels.with-dash}",
        "{.metadata.*} {.jobs..code} {..path}",
        "{.absent}{.absent.deeper[0]}{.jobs[*].point.path}",
        r#"{.jobs[?(@.phase=="Ready")].name}|{.jobs[?(@.phase != 'Ready')].name}|{.jobs[?(@.name=="c]}")].revision}"#,
        "{.jobs[?(@.revision>1)].name}|{.jobs[?(@.revision<=2)].name}|{.jobs[?(@.current==true)].\
         name}",
        r#"{.jobs[?(@.point)].name}|{.jobs[?(@.point.path!="x")].name}|{.jobs[?(@.ratio<0.75)].name}"#,
        r#"{range .jobs[*]}{.name}{"\t"}{.phase}{'\n'}{end}done"#,
        r#"{range .jobs[*]}[{range .findings[*]}{.code},{end}]{end}"#,
        r#"{range .jobs[*].name}<{@}>{end}{"{}"}"#,
        "{.jobs[3]}",
        "{.jobs[",
        "{.jobs[a]}",
        "{kind}",
        "{end}",
        "{.jobs[?(@.name=~'a')]}",
    ] {
        let ours = Template::parse(template).and_then(|template| template.render(&value));
        let theirs = kubectl_prints(&file, &format!("jsonpath={template}"));
        assert_eq!(
            ours.as_ref().ok(),
            theirs.as_ref().ok(),
            "{template}: {ours:?}, but kubectl: {theirs:?}"
        );
    }
}
