//! The libraries that tiermul is timed against.

mod candle;
mod cblas;
mod faer;
mod gemm;
mod ggml;
mod ik_llama;
mod matrixmultiply;
mod mkl;
mod mkl_jit;
mod nano_gemm;
mod onednn;
mod onnxruntime;
mod rten;

use std::path::Path;

use anyhow::{Context, Result};

use crate::call::Operands;
use crate::library::Library;
use crate::{Buffer, Call, Case, Problem};
use cblas::Cblas;

pub trait Peer {
    /// Does what a user would do only once, untimed. `None` if the library has no such product.
    fn prepare<'a>(&'a self, problem: &'a Problem) -> Result<Option<Call<'a>>>;

    /// Whether the library rounds X to as few as 8 bits, which the check then allows for.
    fn rounds_activations(&self, case: Case) -> bool {
        case.types.1.is_block()
    }

    /// Whether the library can prepare for a shape, and so enters the planned cases.
    fn plans(&self) -> bool {
        false
    }

    /// Whether the library enters the cases with a column-major X.
    fn transposes_x(&self) -> bool {
        false
    }

    fn has_syrk(&self) -> bool {
        false
    }

    /// Whether the library enters the packed cases.
    fn packs(&self) -> bool {
        false
    }

    fn camp(&self) -> Camp {
        Camp::Main
    }

    /// Whether a wrong output only marks the library in that case, where it would otherwise end the run.
    fn has_wrong_kernels(&self) -> bool {
        false
    }
}

/// The peers that one verdict is against.
#[derive(Clone, Copy, PartialEq)]
pub enum Camp {
    Main,
    IkLlama,
}

/// tiermul, which can also say how it would run a product.
pub trait Subject: Peer {
    /// Plans a single product into `y`, and computes nothing.
    fn route(&self, problem: &Problem, y: &mut Buffer) -> Result<Route>;

    /// A call that packs W and drops the result. It leaves Y alone.
    fn pack<'a>(&self, problem: &'a Problem) -> Result<Call<'a>>;
}

pub struct Route {
    pub path: &'static str,
    pub scratch_bytes: usize,
}

pub type NamedPeer = (&'static str, Box<dyn Peer>);

/// Takes the folder where the C peers are installed.
type Loader = fn(Option<&Path>) -> Result<Box<dyn Peer>>;

const MKL: &str = "lib/libmkl_rt.so";

const PEERS: &[(&str, Loader)] = &[
    ("faer", |_| Ok(Box::new(faer::Faer))),
    ("gemm", |_| Ok(Box::new(gemm::Gemm))),
    ("matrixmultiply", |_| Ok(Box::new(matrixmultiply::Matrixmultiply))),
    ("nano-gemm", |_| Ok(Box::new(nano_gemm::NanoGemm))),
    ("rten-gemm", |_| Ok(Box::new(rten::Rten))),
    ("OpenBLAS", |prefix| Ok(Box::new(Cblas::new(Library::open(prefix, "lib/libopenblas.so.0")?)?))),
    ("BLIS", |prefix| Ok(Box::new(Cblas::new(Library::open(prefix, "lib/libblis.so")?)?))),
    ("oneDNN", |prefix| Ok(Box::new(onednn::OneDnn::new(Library::open(prefix, "lib/libdnnl.so")?)?))),
    ("MKL", |prefix| Ok(Box::new(mkl::Mkl::new(Library::open(prefix, MKL)?)?))),
    ("MKL-JIT", |prefix| Ok(Box::new(mkl_jit::MklJit::new(Library::open(prefix, MKL)?)?))),
    ("onnxruntime", |prefix| onnxruntime::load(prefix, false)),
    ("onnxruntime-u8", |prefix| onnxruntime::load(prefix, true)),
    ("candle", |prefix| Ok(Box::new(candle::Candle::new(Library::open(prefix, "candle/libcandle_peer.so")?)?))),
    // Last: these would bring in the system's libstdc++, which can be too old for oneDNN.
    ("ggml", |prefix| ggml::load(prefix, false)),
    ("ggml-repacked", |prefix| ggml::load(prefix, true)),
    ("ik_llama", |prefix| ik_llama::load(prefix, false)),
    ("ik_llama-repacked", |prefix| ik_llama::load(prefix, true)),
];

pub fn names() -> impl Iterator<Item = &'static str> {
    PEERS.iter().map(|&(name, _)| name)
}

/// Loads the chosen peers, or with no choice all that exist for this architecture.
pub fn load(chosen: &[String], prefix: Option<&Path>) -> Result<Vec<NamedPeer>> {
    let wanted = |name: &str| match chosen {
        [] => !name.starts_with("MKL") || cfg!(target_arch = "x86_64"),
        _ => chosen.iter().any(|choice| choice.eq_ignore_ascii_case(name)),
    };
    let peers = PEERS.iter().filter(|(name, _)| wanted(name));
    peers.map(|&(name, load)| Ok((name, load(prefix).context(name)?))).collect()
}
