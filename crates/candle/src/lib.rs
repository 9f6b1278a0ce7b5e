//! Stand-ins for candle's [`Linear`](candle_nn::Linear) and [`QMatMul`](candle_core::quantized::QMatMul), which pack
//! their weights once and fuse the bias and activation into the product.
//!
//! ```
//! use candle_core::{Device, Module, Tensor};
//! use candle_nn::Activation;
//! use tiermul_candle::Linear; // in place of candle_nn::Linear
//!
//! let weight = Tensor::new(&[[1_f32, 2.0], [-3.0, -4.0]], &Device::Cpu)?;
//! let bias = Tensor::new(&[0.5_f32, 0.5], &Device::Cpu)?;
//! let layer = Linear::new(weight, Some(bias)).with_activation(Activation::Relu);
//! let y = layer.forward(&Tensor::new(&[[10_f32, 1.0]], &Device::Cpu)?)?;
//! assert_eq!(y.to_vec2::<f32>()?, [[12.5, 0.0]]);
//! # Ok::<(), candle_core::Error>(())
//! ```
//!
//! Products run on the current rayon pool, and `TIERMUL_VERBOSE=1` logs each. What tiermul can't take goes to candle's
//! own product: other devices and types, and inputs or weights that track gradients, as a `VarMap`'s do.
//!
//! # Differences from candle's layers
//!
//! - Inputs may have any strides, and any rank from 1.
//! - A layer holds a packed copy of its weights beside candle's, so it takes twice the memory. It misses later writes
//!   to its weights or bias, by `slice_set` or to the `Var` of a detached tensor.
//! - The last bits differ, and against block formats so does the rounding of activations. A fused ReLU passes NaN on.
//! - Gradients flow back through quantized weights to the input, where candle drops them.

mod epilogue;
mod fallback;
mod linear;
mod product;
mod quantized;
mod weights;

pub use linear::{Linear, linear, linear_b, linear_no_bias};
pub use quantized::QMatMul;
