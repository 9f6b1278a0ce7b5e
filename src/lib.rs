//! Matvec and matmul kernels that pick the best instructions that the CPU has, at run time.
//!
//! ```
//! use tiermul::{View, ViewMut};
//!
//! let x = [1.0_f32, 2.0, 3.0, 4.0, 5.0, 6.0];
//! let w = [1.0_f32, 0.0, 1.0, 0.0, 1.0, 0.0];
//! let mut y = [0.0_f32; 4];
//! let (x, w) = (View::new(&x, &[2, 3])?, View::new(&w, &[2, 3])?);
//! tiermul::matmul(x, w.t(), ViewMut::new(&mut y, &[2, 2])?)?;
//! assert_eq!(y, [4.0, 2.0, 10.0, 5.0]);
//! # Ok::<(), tiermul::Error>(())
//! ```
//!
//! [`View`] and [`ViewMut`] describe the operands, [`Multiplies`] says which types multiply, and [`Matmul`] holds the
//! options. `Blocks` borrows GGUF weights, [`Packed`] prepares weights for many products, and a [`Plan`] checks a product
//! once. No safe call panics, and one that returns an [`Error`] has written nothing. The rest is in the
//! [manual](https://docs.rs/crate/tiermul/latest/source/README.md).
//!
//! A product runs on **one thread**, unless [`Matmul::threads`] asks for more. Debug builds need this in `Cargo.toml`:
//!
//! ```toml
//! [profile.dev.package.tiermul]
//! opt-level = 3
//! debug-assertions = false
//! ```
//!
//! | Feature | Adds |
//! |---|---|
//! | `half`, `int8`, `blocks`, `complex` (default) | `f16` and `bf16`; `u8` and `i8`; GGUF's block formats, grouped integers and FP8; `Complex<f32>` and `<f64>` |
//! | `std` (default) | The thread pool, per-thread scratch and the environment variables |
//! | `ndarray` | `View::try_from(&array)`, `ViewMut::try_from(&mut array)` and `matmul_ndarray` |
//! | `nalgebra` | The same conversions for matrices |
//! | `rayon` | `Rayon`, an [`Executor`] on the current rayon pool |

#![no_std]
#![cfg_attr(not(all(feature = "half", feature = "int8", feature = "blocks", feature = "complex")), allow(dead_code))]
#![cfg_attr(docsrs, feature(doc_cfg))]

extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

#[macro_use]
mod support;
#[macro_use]
mod simd;
#[macro_use]
mod tier;
#[macro_use]
mod format;

mod api;
mod error;
mod kernel;
mod layer;
mod operand;
pub mod oracle;
mod pack;
mod path;
mod plan;
mod run;
mod tables;
mod threads;

#[cfg(feature = "complex")]
pub use api::drop_in::{cgemm, zgemm};
pub use api::drop_in::{dgemm, sgemm};
pub use api::gemm::{Gemm, GemmElement};
pub use api::matmul::{Matmul, matmul, matvec};
#[cfg(feature = "ndarray")]
pub use api::ndarray::{ProductDim, matmul_ndarray};
pub use api::packed::{IntoPacked, Packable, Packed};
pub use api::plan::Plan;
pub use api::product::Product;
pub use error::{Error, ErrorKind};
#[cfg(feature = "half")]
#[doc(no_inline)]
pub use half::{bf16, f16};
pub use layer::{Activation, BiasElement, Per, PerOperand, Requantize, Rounding, Scale, ZeroPoint};
#[cfg(feature = "complex")]
#[doc(no_inline)]
pub use num_complex::Complex;
pub use operand::{Element, Operand, PackedView, Triangle, View, ViewMut};
pub use tables::Multiplies;
#[cfg(feature = "rayon")]
pub use threads::Rayon;
pub use threads::{Executor, Workspace};
pub use tier::{Tier, UnavailableTier};
#[cfg(feature = "blocks")]
pub use {
    api::activations::Activations,
    format::Format,
    operand::Blocks,
    operand::float_bytes::FloatBytes,
    operand::fp8::{Fp8, Fp8Weights, ScaleOf},
    operand::grouped::{GptqFormat, GroupedWeights, Grouping},
};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

#[cfg(all(doctest, feature = "ndarray"))]
#[doc = include_str!("../docs/adopting.md")]
struct Adopting;
