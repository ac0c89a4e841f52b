//! What pages make of models that a real API server of today cannot produce, or not on cue.

use std::sync::Arc;

use app::pages::{EditPage, Frame, NoticePage, TabContent, WorkloadPage, render, render_regions};
use health::edit::Sheet;
use health::view::{Access, ClusterStatus, Detail};
use health::{Field, Kind, Seconds, assess};
use serde_json::{Value, json};

use crate::objects::*;

const OVERVIEW: TabContent = TabContent::Overview { pod_offset: 0 };

fn frame(live: bool) -> Frame {
    Frame { status: ClusterStatus::default(), read_only: false, live, assets_version: "1", now: NOW, grounds: None }
}

/// The workload's page, and the editor of its readiness probe.
fn pages(probe: &Value) -> [String; 2] {
    let mut index = synced();
    deliver(&mut index, &[workload(Kind::Deployment, "cart", None, probe)]);
    let key = key(Kind::Deployment, "cart");
    let evidence = index.evidence(&key).unwrap();
    let detail = Arc::new(Detail::new("test", &evidence, &assess(&evidence, NOW), Access::Edit));
    let sheet = Sheet::of_one(evidence.workload, Some("app"), Field::ReadinessProbe, &[]);
    let editor = EditPage::new(key.clone(), sheet, Some((evidence.for_rules(), &detail)));
    let page = WorkloadPage { key, detail: Some(detail), content: OVERVIEW, receipt: None };
    [
        render(&app::site::Site::default(), &frame(true), &page),
        render(&app::site::Site::default(), &frame(true), &editor),
    ]
}

#[test]
fn a_live_update_draws_only_the_pods_and_timelines_that_changed() {
    let page = |ready: bool, port: u16| {
        let mut index = synced();
        let key = key(Kind::Deployment, "cart");
        let pods = [pod("cart", "a", &tcp(80), true), pod("cart", "b", &tcp(80), ready)];
        deliver(&mut index, pods.iter().chain([&workload(Kind::Deployment, "cart", None, &tcp(port))]));
        let evidence = index.evidence(&key).unwrap();
        let detail = Arc::new(Detail::new("test", &evidence, &assess(&evidence, NOW), Access::Edit));
        WorkloadPage { key, detail: Some(detail), content: OVERVIEW, receipt: None }
    };
    let kept = |new: WorkloadPage, content: TabContent, shown: TabContent| {
        let shown = WorkloadPage { content: shown, ..page(true, 80) };
        let html =
            render_regions(&app::site::Site::default(), &frame(true), &WorkloadPage { content, ..new }, Some(&shown))
                .concat();
        ["pod-cart-a-x", "pod-cart-b-x", "timing-app"].map(|id| html.contains(&format!("id=\"{id}\" data-keep")))
    };
    let timing = |start_takes| TabContent::Timing { start_takes };
    assert_eq!(kept(page(false, 80), OVERVIEW, OVERVIEW), [true, false, false]);
    assert_eq!(kept(page(false, 80), timing(Seconds(90)), timing(Seconds(90))), [false, false, true]);
    assert_eq!(kept(page(true, 81), timing(Seconds(90)), timing(Seconds(90))), [false; 3]);
    assert_eq!(kept(page(true, 80), timing(Seconds(7)), timing(Seconds(90))), [false; 3]);
}

#[test]
fn a_handler_from_a_newer_kubernetes_is_shown_raw_and_can_be_kept() {
    let [page, editor] = pages(&json!({"quicPing": {"port": 443}, "periodSeconds": 7}));
    assert!(page.contains("A handler that this version does not know"));
    assert!(page.contains("\"quicPing\": {\n    \"port\": 443"));
    assert!(editor.contains("Keep quicPing"));
}

#[test]
fn an_unknown_field_of_a_known_handler_is_shown_beside_it() {
    let [page, _] = pages(&json!({"httpGet": {"port": 80, "path": "/up", "protocol": "HTTP2"}}));
    assert!(page.contains("GET /up") && page.contains("\"protocol\": \"HTTP2\""));
}

#[test]
fn no_page_holds_an_env_value_or_lets_a_command_close_its_textarea() {
    for page in pages(&json!({"exec": {"command": ["</textarea><script>"]}})) {
        assert!(page.contains("&lt;/textarea"));
        assert!(!page.contains("</textarea><script>") && !page.contains("env-value"));
    }
}

#[test]
fn a_build_without_wasm_loads_no_script_and_says_how_to_get_live_updates() {
    let [with, without] =
        [true, false].map(|live| render(&app::site::Site::default(), &frame(live), &NoticePage::default()));
    assert!(with.contains("<script") && !with.contains("Live updates are off"));
    assert!(!without.contains("<script") && without.contains("rustup target add wasm32-unknown-unknown"));
}

#[test]
fn the_pods_of_a_large_workload_are_counted_by_state() {
    let mut index = synced();
    let key = key(Kind::Deployment, "cart");
    let pods: Vec<_> = (0..25).map(|number| pod("cart", &format!("h{number}"), &tcp(80), number >= 13)).collect();
    deliver(&mut index, pods.iter().chain([&workload(Kind::Deployment, "cart", None, &tcp(80))]));
    let evidence = index.evidence(&key).unwrap();
    let detail = Arc::new(Detail::new("test", &evidence, &assess(&evidence, NOW), Access::Edit));
    let page = WorkloadPage { key, detail: Some(detail), content: OVERVIEW, receipt: None };
    let html = render(&app::site::Site::default(), &frame(false), &page);
    assert!(html.contains(r#"offset=0#pods">13 pods"#) && html.contains(r#"offset=13#pods">12 pods"#));
}
