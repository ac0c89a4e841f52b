//! The shape of the code itself: its layers, and the lists that must agree with each other.

#![cfg(test)]

mod diagnosis;
mod imports;
mod layers;
mod lists;
mod secrets;
mod source;
