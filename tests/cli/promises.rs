//! Our two promises, held to files that the release `076eebf` wrote. Never rewrite those files.

use clap::CommandFactory;
use kubectl_streamops::cli::{Cli, finding_codes};

use crate::support::*;

fn released(file: &str) -> Value {
    let text = std::fs::read_to_string(fixture("released/076eebf").join(file)).unwrap();
    serde_json::from_str(&text).unwrap()
}

fn words(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array()
        .unwrap()
        .iter()
        .map(|word| word.as_str().unwrap())
}

#[test]
fn every_released_command_flag_and_finding_code_is_still_there() {
    let (surface, mut root) = (released("surface.json"), Cli::command());
    root.build();
    for (name, flags) in surface["commands"].as_object().unwrap() {
        let command = name
            .split(' ')
            .try_fold(&root, |parent, word| parent.find_subcommand(word));
        let arguments = command
            .unwrap_or_else(|| panic!("{name} is gone"))
            .get_arguments();
        let spellings: Vec<_> = arguments
            .flat_map(|flag| {
                [
                    flag.get_long().map(|it| format!("--{it}")),
                    flag.get_short().map(|it| format!("-{it}")),
                ]
            })
            .flatten()
            .collect();
        for flag in words(flags).chain(words(&surface["global"])) {
            assert!(
                spellings.iter().any(|known| known == flag),
                "{name} has lost {flag}"
            );
        }
    }
    let codes = finding_codes();
    for code in words(&surface["codes"]) {
        assert!(
            codes.iter().any(|known| known.name == code),
            "{code} is gone"
        );
    }
}

/// Later releases may add keys and findings, and put things in other words.
#[track_caller]
fn assert_kept(then: &Value, now: &Value, at: &str) {
    const PROSE: [&str; 4] = ["/summary", "/message", "/effect", "/next"];
    match (then, now) {
        (Value::Object(then), Value::Object(now)) => {
            for (key, member) in then {
                let at = format!("{at}/{key}");
                assert_kept(
                    member,
                    now.get(key).unwrap_or_else(|| panic!("{at} is gone")),
                    &at,
                );
            }
        }
        (Value::Array(then), Value::Array(now)) if at.ends_with("/findings") => {
            for finding in then {
                let same = now.iter().find(|other| other["code"] == finding["code"]);
                assert_kept(
                    finding,
                    same.unwrap_or_else(|| panic!("{at} lacks {finding}")),
                    &format!("{at}/*"),
                );
            }
        }
        (Value::Array(then), Value::Array(now)) if then.len() == now.len() => {
            then.iter()
                .zip(now)
                .for_each(|(then, now)| assert_kept(then, now, &format!("{at}/*")));
        }
        (Value::String(_), Value::String(_)) if PROSE.iter().any(|key| at.ends_with(key)) => {}
        _ => assert_eq!(then, now, "{at}"),
    }
}

#[test]
fn a_released_dump_gets_the_released_exit_codes_and_json() {
    for answer in released("answers.json").as_array().unwrap() {
        let command = answer.text("/command");
        let plugin = Plugin::offline(&format!("{command} -o json --from-dump"));
        let outcome = plugin.arg(fixture("released/076eebf/dump.json")).run();
        assert_eq!(
            outcome.code.map(i64::from),
            answer["exit"].as_i64(),
            "{outcome}"
        );
        assert_kept(&answer["output"], &outcome.json(), command);
    }
}

#[test]
fn released_records_open_whole() {
    for record in released("records.json").as_array().unwrap() {
        crate::manual::records::assert_opens_whole(record);
    }
}
