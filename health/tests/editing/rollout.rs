use health::edit::{Effect, Replacement, effect};
use health::model::workload::Strategy;
use health::status::rollout::{Stage, is_outdated, progress};
use health::{Change, Evidence, Field, Kind, ObservedPod, Pod, Time, Workload, parse};
use serde_json::json;

use crate::support::{object, read};

const ROLLING: Strategy = Strategy::Rolling { unavailable: 1 };

fn ordinal(partition: u32, ordered: bool) -> Strategy {
    Strategy::Ordinal { unavailable: 1, partition, ordered }
}

fn workload(strategy: Strategy) -> Workload {
    Workload { strategy, ..read(Kind::StatefulSet, &object(Kind::StatefulSet, json!({}))) }
}

fn pod() -> Pod {
    parse::pod(&object(Kind::Pod, json!({})).to_string()).unwrap().pod
}

/// One letter for each pod: `o` is old, `n` new and `t` old and terminating. A capital is ready.
fn observe<T>(strategy: Strategy, letters: &str, look: impl Fn(&Evidence<'_>) -> T) -> T {
    let build = |(index, letter): (usize, char)| Pod {
        name: format!("cart-{index}"),
        ready: letter.is_uppercase(),
        deletion_deadline: (letter == 't').then_some(Time(1)),
        ..pod()
    };
    let pods: Vec<_> = letters.chars().enumerate().map(build).collect();
    let observed = pods.iter().zip(letters.chars()).map(|(pod, it)| ObservedPod {
        pod,
        events: &[],
        memory: None,
        outdated: !"nN".contains(it),
    });
    let wanted = letters.len() as u32;
    look(&Evidence { wanted, ..Evidence::new(&workload(strategy), Some(observed.collect())) })
}

fn effect_of(field: Field, strategy: Strategy, letters: &str) -> Effect {
    observe(strategy, letters, |evidence| effect(evidence, &[Change::of(evidence.workload, None, field, json!(9))]))
}

#[test]
fn an_effect_says_which_pods_go_and_how_few_may_serve() {
    for (strategy, pods, expected) in [
        (ROLLING, "NNN", (Replacement::Rolling, 3, 2, false)),
        (ROLLING, "Nnn", (Replacement::Rolling, 3, 1, false)),
        (ROLLING, "N", (Replacement::Rolling, 1, 0, true)),
        (ROLLING, "", (Replacement::None, 0, 0, false)),
        (Strategy::Rolling { unavailable: 0 }, "N", (Replacement::Rolling, 1, 1, false)),
        (Strategy::Recreate, "NN", (Replacement::Recreate, 2, 0, true)),
        (Strategy::Recreate, "nn", (Replacement::Recreate, 2, 0, false)),
        (Strategy::Paused, "N", (Replacement::Paused, 0, 1, false)),
        (Strategy::OnDelete, "N", (Replacement::OnDelete, 0, 1, false)),
        (Strategy::FutureJobs, "N", (Replacement::FutureJobs, 0, 1, false)),
        (ordinal(0, true), "N", (Replacement::Rolling, 1, 0, true)),
        (ordinal(0, false), "nN", (Replacement::Rolling, 2, 0, true)),
        (ordinal(2, true), "NNN", (Replacement::Partition, 1, 2, false)),
        (ordinal(3, true), "NNN", (Replacement::Partition, 0, 3, false)),
    ] {
        let it = effect_of(Field::Grace, strategy, pods);
        assert_eq!((it.strategy, it.replaces.len(), it.min_serving, it.outage), expected, "{strategy:?} {pods}");
    }
    assert_eq!(effect_of(Field::ProgressDeadline, Strategy::Recreate, "N").strategy, Replacement::None);
}

#[test]
fn an_ordered_statefulset_with_a_broken_pod_is_told_how_to_get_out() {
    let stuck = effect_of(Field::Grace, ordinal(0, true), "Nn").stuck.unwrap();
    assert_eq!(stuck.command, "kubectl --namespace shop delete pod cart-1");
    let cluster_flags = &health::ClusterFlags::of_context("eu");
    let named = observe(ordinal(0, true), "No", |evidence| progress(&Evidence { cluster_flags, ..evidence.clone() }));
    assert!(named.stuck.unwrap().command.starts_with("kubectl --context eu --namespace shop delete pod"));
    assert_eq!(effect_of(Field::Grace, ordinal(0, false), "Nn").stuck, None);
    assert!(observe(ordinal(0, true), "No", progress).stuck.is_some());
    assert_eq!(observe(ordinal(0, true), "On", progress).stuck, None);
}

#[test]
fn progress_follows_the_pods() {
    for (strategy, pods, stage) in [
        (ROLLING, "NN", Stage::Complete),
        (ROLLING, "Nn", Stage::Unready),
        (ROLLING, "On", Stage::Rolling),
        (Strategy::Recreate, "tt", Stage::Rolling),
        (Strategy::Paused, "OO", Stage::Held),
        (Strategy::OnDelete, "ON", Stage::Held),
        (ordinal(1, true), "OO", Stage::Rolling),
        (ordinal(1, true), "Ot", Stage::Rolling),
        (ordinal(1, true), "ON", Stage::Held),
    ] {
        assert_eq!(observe(strategy, pods, progress).stage, stage, "{strategy:?} {pods}");
    }
    let unseen = observe(ROLLING, "N", |evidence| progress(&Evidence { pods: None, ..evidence.clone() }));
    assert_eq!(unseen.stage, Stage::Unknown);
    insta::assert_snapshot!(observe(ROLLING, "ONn", progress).summary, @"1 of 3 pods ready on the current template, 1 on an older one.");
}

#[test]
fn a_pod_that_differs_is_outdated_unless_its_template_cannot_change() {
    let mirrored = parse::pod(&object(Kind::Pod, json!({"image": "mirror/app:1"})).to_string()).unwrap().pod;
    assert!(!is_outdated(&pod(), None, &workload(Strategy::OnDelete)));
    assert!(is_outdated(&mirrored, None, &workload(Strategy::OnDelete)));
    assert!(!is_outdated(&mirrored, None, &workload(Strategy::Immutable)));
}

#[test]
fn a_partition_counts_from_the_first_ordinal() {
    let mut stored = object(Kind::StatefulSet, json!({}));
    stored["spec"]["replicas"] = 3.into();
    stored["spec"]["ordinals"] = json!({"start": 5});
    stored["spec"]["updateStrategy"] = json!({"rollingUpdate": {"partition": 2}});
    let workload = read(Kind::StatefulSet, &stored);
    let pods: Vec<_> = (5..8).map(|number| Pod { name: format!("cart-{number}"), ready: true, ..pod() }).collect();
    let observed = pods.iter().map(|pod| ObservedPod { pod, events: &[], memory: None, outdated: false });
    let change = Change::of(&workload, None, Field::Grace, json!(9));
    assert_eq!(effect(&Evidence::new(&workload, Some(observed.collect())), &[change]).replaces, ["cart-7"]);
}
