//! The real binary against a fake API server on loopback. It needs no cluster and no root.
//!
//! These tests prove what probescope sends and shows. What Kubernetes itself does is proved in `end2end`.

#![cfg(test)]

mod activity;
mod commands;
mod conflicts;
mod dashboard;
mod edits;
mod fake;
mod guards;
mod logins;
mod objects;
mod open_pages;
mod openapi;
mod personas;
mod reviews;
mod tokens;
mod watches;
