//! What the workload page must say for its numbers to be read rightly.

use app::pages::{Frame, WorkloadPage, WorkloadView, render};
use health::view::{Access, ClusterStatus, Detail};
use health::{Evidence, Kind, Workload, assess, parse};
use serde_json::{Value, json};

use crate::objects::NOW;

fn page(workload: &Workload) -> String {
    let evidence = Evidence::new(workload, Some(Vec::new()));
    let detail = Detail::new("test", &evidence, &assess(&evidence, NOW), Access::Edit);
    let frame = Frame { status: ClusterStatus::default(), read_only: false, live: true, assets_version: "1", now: NOW };
    let key = workload.key.clone();
    render(
        &app::site::Site::default(),
        &frame,
        &WorkloadPage { key, detail: Some(detail), view: WorkloadView::default(), receipt: None },
    )
}

fn object(containers: &[&str]) -> String {
    let container = |name: &&str| json!({"name": name, "livenessProbe": {"tcpSocket": {"port": 80}}});
    let spec = json!({"terminationGracePeriodSeconds": 600, "containers": containers.iter().map(container).collect::<Value>()});
    json!({"metadata": {"namespace": "shop", "name": "cart"}, "spec": {"template": {"spec": spec}}}).to_string()
}

#[test]
fn a_finding_names_its_container_only_where_there_are_several() {
    let [one, two] =
        [&["app"][..], &["app", "proxy"]].map(|it| page(&parse::workload(Kind::Deployment, &object(it)).unwrap()));
    assert!(one.contains("slow-restart") && !one.contains(">container app<"));
    assert!(two.contains(">container app<") && two.contains(">container proxy<"));
}

#[test]
fn the_timings_of_a_knative_service_say_that_they_are_a_kubelets() {
    let caveat = "aggressive readiness polling";
    assert!(page(&parse::workloads(Kind::Ksvc, &object(&["app"])).unwrap()[0]).contains(caveat));
    assert!(!page(&parse::workload(Kind::Deployment, &object(&["app"])).unwrap()).contains(caveat));
}
