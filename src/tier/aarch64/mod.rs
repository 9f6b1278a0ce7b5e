//! 64-bit Arm.

#[cfg(not(feature = "std"))]
features!(has_dotprod: "dotprod", has_i8mm: "i8mm", has_bf16: "bf16");

// `cpufeatures` can't ask Windows or the BSDs on Arm.
#[cfg(feature = "std")]
macro_rules! usable {
    ($feature:tt) => {
        std::arch::is_aarch64_feature_detected!($feature)
    };
}

pub mod halves;
pub use super::portable::caches;

tiers! {
    neon_i8mm: NeonI8mm,
    neon_dot: NeonDot,
    neon: Neon,
}
