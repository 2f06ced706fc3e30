//! How a set is changed. See "Writing" in the manual's page on fleets.

use super::Standing::{Changed, ToChange, Unaffected, Unfinished};
use super::Stop::{CanaryFailed, MaxFailures};
use super::{Standing, Tally, held_back, in_waves};
use crate::model::Outcome::{self, Failed, Planned, Refused, Succeeded, TimedOut, Unchanged};
use crate::model::{Finding, ResultItem, StateProof, codes};
use crate::planning::options::DryRun;
use crate::testing::{World, after, assert_rows, command, target, upgraded, with_codes, wrote};

fn result(outcome: Outcome) -> ResultItem {
    ResultItem::new(target(), outcome)
}

#[test]
#[rustfmt::skip]
fn a_target_stands_by_whether_it_has_the_change() {
    let standing = |line, world: World, preview| {
        let command = command(line);
        Standing::of(&command.propose(&world).unwrap(), &command.request, preview)
    };
    let upgrade = |world, preview| standing("upgrade --image=v2", world, preview);
    assert_rows([
        ("it lacks the change", upgrade(after([]), Planned), ToChange),
        ("a killed run made it", upgrade(after([upgraded(2, "v2").open()]), Planned), Unfinished),
        ("a finished run made it", upgrade(after([upgraded(2, "v2")]), Unchanged), Changed),
        ("somebody else made it", upgrade(after([]).now_running("v2", 2), Unchanged), Changed),
        ("we resumed it", standing("resume", after([wrote(2, "resume")]), Unchanged), Changed),
        ("it was never suspended", standing("resume", after([]), Unchanged), Unaffected),
    ]);
}

#[test]
#[rustfmt::skip]
fn changed_targets_come_first_then_one_canary_then_the_rest() {
    // The targets are named a, b, c and so on, and a bar ends a wave.
    let waves = |standings: &[Standing]| {
        let targets: Vec<_> = ('a'..).zip(standings.iter().copied()).collect();
        let waves = in_waves(targets, |target| target.1);
        assert_eq!(waves.each_ref().map(|wave| wave.is_trial), [true, true, false]);
        waves.map(|wave| wave.targets.iter().map(|target| target.0).collect::<String>()).join("|")
    };
    assert_rows([
        ("a first run", waves(&[ToChange, ToChange, ToChange]), "|a|bc"),
        ("a retry", waves(&[ToChange, Changed, ToChange]), "b|a|c"),
        ("the unfinished lead", waves(&[Changed, Unfinished, ToChange]), "ba|c|"),
        ("a canary must change", waves(&[Unaffected, ToChange, ToChange]), "|b|ac"),
        ("nothing is left to change", waves(&[Unaffected, Changed]), "b||a"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_set_stops_at_a_failed_trial_or_at_max_failures() {
    // Each wave is whether it is a trial, and how its targets ended.
    let stop = |waves: &[(bool, &[Outcome])]| {
        let options = command("restart --max-failures=3").options;
        let mut tally = Tally::default();
        for &(is_trial, outcomes) in waves {
            for &outcome in outcomes {
                tally.add(&result(outcome), &options);
            }
            tally.end_wave(is_trial);
        }
        tally.stop
    };
    let (trial, rest) = (true, false);
    assert_rows([
        ("the canary succeeds", stop(&[(trial, &[Succeeded])]), None),
        ("the canary fails", stop(&[(trial, &[Failed])]), Some(CanaryFailed)),
        ("an empty trial", stop(&[(trial, &[])]), None),
        ("all that had it fail", stop(&[(trial, &[Failed, Failed])]), Some(CanaryFailed)),
        ("one that had it is well", stop(&[(trial, &[Failed, Unchanged])]), None),
        ("an earlier success saves no canary",
            stop(&[(trial, &[Unchanged]), (trial, &[Failed])]), Some(CanaryFailed)),
        ("below the limit", stop(&[(rest, &[Failed, Failed])]), None),
        ("at the limit", stop(&[(rest, &[Failed, Failed, Failed])]), Some(MaxFailures(3))),
        ("failures add up over waves",
            stop(&[(trial, &[Failed, Unchanged]), (rest, &[Failed, Failed])]),
            Some(MaxFailures(3))),
    ]);
}

#[test]
#[rustfmt::skip]
fn whatever_did_not_go_well_counts_as_a_failure() {
    let counts = |line, result: ResultItem| {
        let mut tally = Tally::default();
        tally.add(&result, &command(line).options);
        tally.stop.is_some()
    };
    let with_proof = |proof| ResultItem { proof: Some(proof), ..result(Succeeded) };
    let error = Finding::hard_blocker(codes::ERROR, "no connection");
    assert_rows([
        ("a success", counts("restart", result(Succeeded)), false),
        ("a write that is not followed", counts("restart", result(Outcome::Submitted)), false),
        ("a timeout", counts("restart", result(TimedOut)), true),
        ("a late refusal", counts("restart", result(Refused)), true),
        ("an error",
            counts("restart", ResultItem { findings: vec![error], ..result(Unchanged) }), true),
        ("no proof", counts("restart", with_proof(StateProof::NotVerified)), false),
        ("proof is owed",
            counts("restart --require-proof", with_proof(StateProof::NotVerified)), true),
        ("proof is given",
            counts("restart --require-proof", with_proof(StateProof::Restored)), false),
    ]);
}

#[test]
#[rustfmt::skip]
fn one_blocker_holds_back_the_whole_set() {
    let (blocked, free) = (true, false);
    let (dry, real) = (DryRun::Client, DryRun::None);
    // The last two columns are the result, and whether it still lists the planned step.
    let rows = [
        ("a dry run of a free set", Planned, free, dry, "planned", true),
        ("beside a blocked target", Planned, blocked, real, "not-attempted: stopped-early", false),
        ("in a dry run too", Planned, blocked, dry, "not-attempted: stopped-early", false),
        ("it has the change already", Unchanged, blocked, real, "unchanged", true),
        ("the blocked one took no step", Refused, blocked, real, "refused", false),
        ("a dry run shows its plan", Refused, blocked, dry, "refused", true),
    ];
    for (about, outcome, is_set_blocked, dry_run, expected, has_steps) in rows {
        let preview = ResultItem { steps: vec!["update the spec".into()], ..result(outcome) };
        let held = held_back(preview, is_set_blocked, dry_run);
        assert_eq!(with_codes(held.outcome, &held.findings), expected, "{about}");
        assert_eq!(!held.steps.is_empty(), has_steps, "{about}");
    }
}
