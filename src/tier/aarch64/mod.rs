//! 64-bit Arm.

#[cfg(not(feature = "std"))]
features!(has_dotprod: "dotprod");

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
    neon_dot: NeonDot,
    neon: Neon,
}
