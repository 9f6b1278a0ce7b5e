//! 64-bit Arm.

pub mod halves;
pub use super::portable::caches;

tiers! {
    neon_dot: NeonDot,
    neon: Neon,
}
