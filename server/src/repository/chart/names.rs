//! Tells from the name of a value what it is meant for.

use health::Field;
use health::model::tree;

/// A name of only these words is meant for any field of a container or a pod, such as `extraContainerSpec`.
const GENERAL_WORDS: &str = "extra additional custom main primary app container pod deployment statefulset daemonset \
                             workload template spec specs override overrides patch field fields option options setting \
                             settings merge raw";
const HEALTH_WORDS: [&str; 4] = ["probe", "health", "lifecycle", "hook"];

pub(super) fn is_named_like(path: &[String], field: Field) -> bool {
    let words: &[&str] = match field {
        Field::StartupProbe => &["startup"],
        Field::LivenessProbe => &["liveness"],
        Field::ReadinessProbe => &["readiness"],
        Field::PostStart | Field::PreStop | Field::StopSignal => &["lifecycle", "prestop", "poststart"],
        Field::Grace => &["grace"],
        Field::ProgressDeadline => &["deadline"],
        Field::MaxUnavailable => &["strategy", "unavailable"],
        Field::Service => &["service"],
    };
    has_word(path, words)
}

pub(super) fn has_word(path: &[String], words: &[&str]) -> bool {
    path.iter().map(|key| key.to_lowercase()).any(|key| words.iter().any(|word| key.contains(word)))
}

/// Returns the last key of a path, as a path.
pub(super) fn last(path: &[String]) -> &[String] {
    &path[path.len().saturating_sub(1)..]
}

/// Returns whether a map that a template copies among other keys is meant to hold `field`. A list of mounts is not,
/// even where the template's indentation would let a hook through.
pub(super) fn may_hold(path: &[String], field: Field) -> bool {
    let Some(key) = tree::without_indices(path).last() else { return false };
    let spaced: String =
        key.chars().flat_map(|c| [c.is_uppercase().then_some(' '), Some(c.to_ascii_lowercase())]).flatten().collect();
    let mut words = spaced.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let key = std::slice::from_ref(key);
    is_named_like(key, field)
        || (field.is_of_container() && has_word(key, &HEALTH_WORDS) && !has_word(key, &["webhook"]))
        || words.all(|word| GENERAL_WORDS.split_whitespace().any(|general| general == word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_value_for_the_setting_or_for_any_field_may_hold_it() {
        let holds = |key: &str| may_hold(&["app".to_owned(), key.to_owned()], Field::PreStop);
        for meant in ["lifecycleHooks", "extraContainerSpec", "container_overrides", "probes", "container"] {
            assert!(holds(meant), "{meant}");
        }
        for other in
            ["extraVolumeMounts", "extraContainers", "extraEnv", "containerSecurityContext", "dnsConfig", "webhook"]
        {
            assert!(!holds(other), "{other}");
        }
    }
}
