//! What the workload page must say for its numbers to be read rightly.

use app::pages::{Frame, TabContent, WorkloadPage, render};
use health::view::{Access, ClusterStatus, Detail};
use health::{Evidence, Kind, Seconds, Workload, assess, parse};
use serde_json::{Value, json};

use crate::objects::NOW;

fn page(workload: &Workload, content: TabContent) -> String {
    let evidence = Evidence::new(workload, Some(Vec::new()));
    let detail = Detail::new("test", &evidence, &assess(&evidence, NOW), Access::Edit);
    let frame = Frame {
        status: ClusterStatus::default(),
        read_only: false,
        live: true,
        assets_version: "1",
        now: NOW,
        grounds: None,
    };
    let key = workload.key.clone();
    render(
        &app::site::Site::default(),
        &frame,
        &WorkloadPage { key, detail: Some(detail.into()), content, receipt: None },
    )
}

fn object(containers: &[&str]) -> String {
    let container = |name: &&str| json!({"name": name, "livenessProbe": {"tcpSocket": {"port": 80}}});
    let spec = json!({"terminationGracePeriodSeconds": 600, "containers": containers.iter().map(container).collect::<Value>()});
    json!({"metadata": {"namespace": "shop", "name": "cart"}, "spec": {"template": {"spec": spec}}}).to_string()
}

#[test]
fn a_finding_names_its_container_only_where_there_are_several() {
    let [one, two] = [&["app"][..], &["app", "proxy"]].map(|it| {
        page(&parse::workload(Kind::Deployment, &object(it)).unwrap(), TabContent::Overview { pod_offset: 0 })
    });
    assert!(one.contains("slow-restart") && !one.contains(">container app<"));
    assert!(two.contains(">container app<") && two.contains(">container proxy<"));
}

#[test]
fn the_timings_of_a_knative_service_have_its_polling_and_its_hook() {
    let with_readiness = |kind: Kind, readiness: Value| {
        let mut object: Value = serde_json::from_str(&object(&["app"])).unwrap();
        object["spec"]["template"]["spec"]["containers"][0]["readinessProbe"] = readiness;
        page(&parse::workloads(kind, &object.to_string()).unwrap()[0], TabContent::Timing { start_takes: Seconds(90) })
    };
    let polled = with_readiness(Kind::Ksvc, json!({"tcpSocket": {"port": 80}}));
    assert!(polled.contains("It is ready as soon as it answers. Knative checks readiness every 50 ms"));
    assert!(polled.contains("waits until no request has come for 30 s") && polled.contains(r#"class="hook""#));
    let periodic = with_readiness(Kind::Ksvc, json!({"tcpSocket": {"port": 80}, "periodSeconds": 5}));
    assert!(periodic.contains("is ready within 5 s") && !periodic.contains("every 50 ms"));
    assert!(!with_readiness(Kind::Deployment, json!({"tcpSocket": {"port": 80}})).contains("Knative"));
}
