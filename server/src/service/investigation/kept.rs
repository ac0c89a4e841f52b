//! Shows the kept checks of a workload, as far as the caller could have made them.

use health::investigate::Step;
use health::record::checks::Origin;
use health::view::Investigation;
use health::{Key, assess};

use crate::cluster::Permission;
use crate::index::{Index, KeptInvestigation, Resource};
use crate::service::{Authorized, ServiceError, clues, pod_client};

fn kept_with<'a>(index: &'a Index, key: &Key) -> impl Iterator<Item = &'a KeptInvestigation> {
    index.objects.workload(key).into_iter().flat_map(|workload| index.investigations.of(workload))
}

/// Returns whether the caller could have sent every request that is kept with the workload.
pub(in crate::service) async fn may_read_answers(authorized: &Authorized, key: &Key) -> bool {
    let mut needed: Vec<Permission> = Vec::new();
    authorized.backend.store.read(|index| {
        let steps = kept_with(index, key).flat_map(|kept| &kept.steps);
        let sent = steps.filter_map(|step| Some(pod_client::permissions(&key.namespace, &step.pod, step.transport?)));
        for permission in sent.flatten() {
            if !needed.contains(&permission) {
                needed.push(permission);
            }
        }
    });
    if needed.is_empty() || authorized.is_read_only() {
        return false;
    }
    let answers = authorized.rights.recent(needed, authorized.is_reachable()).await;
    answers.into_iter().all(|answer| answer == Ok(true))
}

/// Returns the workload's diagnoses, with the checks of the last investigation of `pod`, or of any pod. It sends
/// nothing to a pod. The fixes are not redacted.
pub async fn kept(authorized: &Authorized, key: &Key, pod: Option<&str>) -> Result<Investigation, ServiceError> {
    authorized.check_may_see(key)?;
    let is_wanted = |kept: &&KeptInvestigation| pod.is_none_or(|pod| pod == kept.origin.pod);
    // The checks are read before the rights, so that a newer investigation cannot come in between.
    let last = authorized.backend.store.read(|index| kept_with(index, key).filter(is_wanted).last().cloned());
    let last = last.filter(|_| authorized.may_list(Resource::POD, &key.namespace));
    let may_read = may_read_answers(authorized, key).await;
    let now = authorized.assessed_at();
    clues::with_rights(authorized, key).await.with_answers(key, may_read, |evidence| {
        let (origin, steps): (Option<Origin>, Option<Vec<Step>>) = last.map(|kept| (kept.origin, kept.steps)).unzip();
        let shown = |step: Step| if may_read { step } else { step.without_answer() };
        Investigation {
            investigated: origin.map(|origin| evidence.shown(&origin)),
            checks: steps.into_iter().flatten().map(shown).collect(),
            diagnoses: assess(evidence, now).diagnoses,
            logs: Vec::new(),
        }
    })
}
