//! Reports of several clusters, compared with each other.

use health::view::report::Report;
use serde_json::json;

use crate::support::{CART, check};

/// The cluster `eu` has a fault in `cart`, and all others have a sound one.
fn of(clusters: &[&str]) -> Report {
    let mut reports = clusters.iter().map(|name| {
        let text = if *name == "eu" { CART.to_owned() } else { CART.replace("port: web", "port: http") };
        let mut report = Report { cluster: Some(name.to_string()), ..check(text) };
        report.workloads.iter_mut().for_each(|entry| (entry.file, entry.line) = (None, None));
        report
    });
    let first = reports.next().unwrap();
    if clusters.len() > 1 { first.joined(reports) } else { first }
}

#[test]
fn only_the_clusters_that_both_reports_have_are_compared() {
    let cases: [(&[&str], &[&str], usize, usize); 7] = [
        (&["eu"], &["eu", "us"], 1, 0),
        (&["us"], &["eu", "us"], 1, 0),
        (&["eu", "us"], &["us"], 1, 0),
        (&["us", "eu"], &["eu", "us"], 2, 0),
        (&["asia", "eu"], &["eu", "us"], 1, 0),
        (&["asia"], &["eu", "us"], 0, 0),
        // One cluster can be compared with another, such as staging with production.
        (&["eu"], &["us"], 1, 1),
    ];
    for (then, now, compared, fixed) in cases {
        let mut report = of(now);
        report.compare_with(&serde_json::from_value(json!(of(then))).unwrap());
        let it = report.comparison.unwrap();
        assert_eq!(
            (it.workloads.then, it.workloads.now, it.fixed.len()),
            (compared, compared, fixed),
            "{then:?} {now:?}"
        );
        assert!(it.came.is_empty() && it.went.is_empty() && it.new.is_empty(), "{then:?} {now:?}");
    }
}
