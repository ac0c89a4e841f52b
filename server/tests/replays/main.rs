//! Replays what a real kubelet did with each scenario of `end2end/scenarios`, through the index and the service.
//!
//! `./dev record` makes the recordings again. See "Replays" in `docs/development.md`.

#![cfg(test)]

mod answers;
mod cases;
mod cluster;
mod field;
mod node;
mod player;
mod recorder;
mod recording;
mod replay;
mod scenario;
mod story;
