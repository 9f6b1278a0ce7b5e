//! `tiny`: float products so small that planning and scratch would cost more than they do.

pub mod loops;
pub mod plan;
