//! Turns one list of features into both a tier's probe and its `#[target_feature]`.

/// A tier's name and what it needs beyond its architecture's baseline.
pub struct Description {
    pub name: &'static str,
    pub features: &'static [Feature],
    /// Asks the OS for the registers of its matrix instructions. A refusal must then show in one of the features.
    pub ask: Option<fn() -> bool>,
}

pub struct Feature {
    pub name: &'static str,
    /// Whether the CPU has it and the OS has switched it on.
    pub usable: fn() -> bool,
}

/// Declares a probe for each of an architecture's features, and `usable!`, which asks it. Those after the semicolon
/// have functions of their own.
#[allow(unused_macros, reason = "some architectures probe nothing")]
macro_rules! features {
    ($($probe:ident: $feature:tt),* $(; $($own:path: $other:tt),*)?) => {
        $(cpufeatures::new!($probe, $feature);)*

        macro_rules! usable {
            $(($feature) => { crate::tier::arch::$probe::get() };)*
            $($(($other) => { $own() };)*)?
        }
    };
}

/// Declares a tier's type and its description.
macro_rules! describe {
    ($tier:ident, $name:literal, $features:tt) => {
        describe!($tier, $name, $features, None);
    };
    ($tier:ident, $name:literal, [$($feature:tt),*], $ask:expr) => {
        pub struct $tier;

        impl $tier {
            pub const DESCRIPTION: $crate::tier::target::Description = $crate::tier::target::Description {
                name: $name,
                features: &[$($crate::tier::target::Feature { name: $feature, usable: || usable!($feature) }),*],
                ask: $ask,
            };
        }
    };
}

/// As `describe!`, and compiles the tier's kernels with those features.
macro_rules! target {
    ($tier:ident, $name:literal, [$($feature:tt),*]) => {
        describe!($tier, $name, [$($feature),*]);
        target!(impl $tier, blocks::$tier, [$($feature),*]);

        mod blocks {
            pub struct $tier;
            target!(impl $tier, Self, [$($feature),*]);
        }
    };
    (impl $tier:ident, $for_blocks:ty, [$($feature:tt),*]) => {
        impl $crate::simd::Target for $tier {
            type ForBlocks = $for_blocks;

            $(#[target_feature(enable = $feature)])*
            unsafe fn enter<K: $crate::simd::Kernel>(args: &K::Args) {
                K::run(args)
            }

            $(#[target_feature(enable = $feature)])*
            unsafe fn enter_at<K: $crate::simd::CornerKernel>(args: &K::Args, left: *const u8, right: *const u8, sums: *mut u8) {
                K::run(args, left, right, sums)
            }
        }
    };
}

/// Lists an architecture's tiers, best first. That enrols them in the probe, the tables, the tests and the benchmarks.
///
/// It defines `for_each_tier!`, which makes an array with a constant for the `Isa` of each of them and of `scalar`.
macro_rules! tiers {
    ($($module:ident: $tier:ident,)*) => {
        $(pub mod $module;)*

        macro_rules! for_each_tier {
            (|$alias:ident| $value:expr) => {[
                $({ type $alias = <crate::tier::arch::$module::$tier as crate::simd::Listed>::Isa; $value },)*
                { type $alias = <crate::tier::portable::scalar::Scalar as crate::simd::Listed>::Isa; $value },
            ]};
        }

        pub const TIER_COUNT: usize = [$(stringify!($tier),)* "Scalar"].len();
        pub static DESCRIPTIONS: [$crate::tier::target::Description; TIER_COUNT] =
            [$($module::$tier::DESCRIPTION,)* $crate::tier::portable::scalar::Scalar::DESCRIPTION];

        /// Each tier's place in those arrays.
        #[allow(dead_code, reason = "only those with matrix instructions are named")]
        pub enum Place {
            $($tier,)*
            Scalar,
        }
    };
}
