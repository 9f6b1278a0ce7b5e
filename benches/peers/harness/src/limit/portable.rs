//! Hosts other than x86-64 have no arithmetic probe.

use super::{Probe, read_as};
use crate::Case;

pub fn read<const STREAMS: usize>(bytes: &[u8]) {
    read_as::<u128, STREAMS>(bytes);
}

pub fn arithmetic(_: Case) -> Option<Probe<'static>> {
    None
}
