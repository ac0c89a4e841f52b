//! The index and the router, with no cluster. What depends on Kubernetes is tested in `end2end`.

#![cfg(test)]

mod activity;
mod bounds;
mod index;
mod listing;
mod objects;
mod owners;
mod packing;
mod pages;
mod readiness;
mod visibility;
mod wording;
