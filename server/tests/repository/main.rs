//! `check` and `write` on repositories. The tests that are ignored run the real Helm 3, Helm 4 and Kustomize, which
//! `./dev test` installs.

#![cfg(unix)]
#![allow(clippy::unwrap_used, reason = "helpers of tests")]

mod argo_cd;
mod baselines;
mod chart_styles;
mod charts;
mod conflicts;
mod cost;
mod drafts;
mod environments;
mod flux;
mod ordinary;
mod overlays;
mod own_chart;
mod plain;
mod policy;
mod protected;
mod refusals;
mod renderers;
mod services;
mod support;
