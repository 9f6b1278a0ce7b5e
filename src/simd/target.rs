//! What a tier defines, and how a kernel is compiled for it.

use super::multiply::ByteMultiply;
use super::tile::Tile;
use super::vector::{Floats, LaneKind, Vector};

/// A loop that is inlined into a [`Target`], and so compiled once for each.
pub trait Kernel {
    type Args;
    /// The lanes that it multiplies, if it is worth compiling again for the clone of a tier that suits them.
    const HOT_LANES: Option<LaneKind> = None;
    /// # Safety
    /// The CPU has the features of the kernel's vectors, and the contract on `Args` holds.
    unsafe fn run(args: &Self::Args);
}

/// A [`Kernel`] that takes the corners of its matrices apart from its other arguments, in registers.
pub trait CornerKernel {
    type Args;
    /// # Safety
    /// As for [`Kernel::run`].
    unsafe fn run(args: &Self::Args, left: *const u8, right: *const u8, sums: *mut u8);
}

/// A kernel compiled for a tier. Its safety contract is that of [`Target::enter`].
pub type KernelFn<Args> = unsafe fn(&Args);
pub type CornerKernelFn<Args> = unsafe fn(&Args, *const u8, *const u8, *mut u8);

/// A set of CPU features.
pub trait Target: 'static {
    /// The same features, in a module and so in an object file of their own. A linker keeps all of a file's 64-byte
    /// constants or none, and the decoders have many.
    type ForBlocks: Target;

    /// Runs a kernel with the features switched on.
    ///
    /// # Safety
    /// The CPU has the features, and the contract on `K::Args` holds.
    unsafe fn enter<K: Kernel>(args: &K::Args);

    /// The default is for a target that has no features.
    ///
    /// # Safety
    /// As for `enter`.
    unsafe fn enter_at<K: CornerKernel>(args: &K::Args, left: *const u8, right: *const u8, sums: *mut u8) {
        K::run(args, left, right, sums)
    }
}

/// A target with registers of its own.
pub trait Vectors: Target {
    type F32: Floats;
    type F64: Vector<Lane = f64>;
    /// The tier whose registers suit tiles of four columns.
    type Narrow: Vectors;
    const TILE: Tile;
}

/// All that a tier defines.
pub trait Isa: Target {
    /// The tier whose registers and float kernels this one uses: itself, unless it only adds a dot product.
    type Base: Vectors;
    /// The multiplier for bytes of the given signedness.
    type Bytes<const LEFT_SIGNED: bool, const RIGHT_SIGNED: bool>: ByteMultiply;
    /// The tier whose kernels for block formats this one uses.
    type Codes: CodeDot;
}

/// An entry in an architecture's list. One that only adds matrix instructions leaves the rest to the tier below it.
pub trait Listed {
    type Isa: Isa;
}

impl<I: Isa> Listed for I {
    type Isa = I;
}

pub type BaseInts<B> = <<B as Vectors>::F32 as Floats>::Ints;
pub type FloatsOf<I> = <<I as Isa>::Base as Vectors>::F32;
pub type IntsOf<I> = <FloatsOf<I> as Floats>::Ints;

/// A tier's product of codes and signed bytes. The contract is that of `Vector`.
pub trait CodeDot: Isa {
    /// Whether the partial sums are two words to a lane, which wrap, and not the whole lane.
    const SUMS_IN_WORDS: bool = false;

    /// Whether it takes codes that are signed bytes as they are. If not, it gets them with 128 added.
    const TAKES_SIGNED: bool = Self::SUMS_IN_WORDS;

    /// The registers that a step needs for its activations and products.
    const WORKING_REGISTERS: usize = 2;

    /// Adds to each lane its four products. In words, the first two go to the low word, and codes are below 128.
    /// Otherwise every lane has the same activations.
    unsafe fn add_products(sums: IntsOf<Self>, codes: IntsOf<Self>, activations: IntsOf<Self>) -> IntsOf<Self>;
}
