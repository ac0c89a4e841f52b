//! `check` and `write` on repositories. The tests that are ignored run the real Helm 3, Helm 4 and Kustomize, which
//! `./dev test` installs.

#![cfg(unix)]
#![allow(clippy::unwrap_used, reason = "helpers of tests")]

mod chart_styles;
mod charts;
mod overlays;
mod plain;
mod policy;
mod renderers;
mod support;
