//! The real binary against a fake API server on loopback. It needs no cluster and no root.
//!
//! These tests prove what probescope sends and shows. What Kubernetes itself does is proved in `end2end`.

#![cfg(test)]

mod activity;
#[cfg(target_os = "linux")]
mod bad_clients;
mod clues;
mod commands;
mod conflicts;
mod counters;
mod crashes;
mod dashboard;
mod dependencies;
mod drill;
mod edits;
mod explain;
mod fake;
mod fleet;
mod guards;
mod investigations;
mod login_plugins;
mod logins;
mod metrics;
mod objects;
mod open_pages;
mod openapi;
mod own_rights;
mod personas;
mod races;
mod review_form;
mod reviews;
mod services;
mod shutdown;
mod start_up;
mod throttling;
mod tokens;
mod watches;
