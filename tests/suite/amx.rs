//! What `amx` asks of Linux, and how it leaves a thread's tiles. Where it runs, that is.

use std::arch::asm;

use tiermul::{Blocks, Executor, Format, Matmul, Packed, Tier, View, ViewMut, bf16};

use crate::harness::child::with_variable;
use crate::harness::cpu;

/// The codes of `arch_prctl` that report parts of the state.
pub const SUPPORTED: i32 = 0x1021;
const PERMITTED: i32 = 0x1022;

pub fn state_has_tiles(code: i32) -> bool {
    let mut parts = 0_u64;
    // SAFETY: the call writes only that word.
    unsafe { libc::syscall(libc::SYS_arch_prctl, code, &raw mut parts) == 0 && parts >> 18 & 1 == 1 }
}

/// It asks for nothing, so a child can call it too.
fn runs_here() -> bool {
    is_x86_feature_detected!("avx512f") && state_has_tiles(SUPPORTED)
}

const SIZES: [usize; 3] = [64, 512, 1024];

/// Checks a product of bytes, and returns its tier and its path.
fn multiply_bytes(matmul: Matmul, packed: Option<&Packed<i8>>) -> [&'static str; 2] {
    let [m, n, k] = SIZES;
    let (x, w, mut y) = (vec![200_u8; m * k], vec![-3_i8; n * k], vec![0_i32; m * n]);
    let (x, w) = (View::new(&x, &[m, k]).unwrap(), View::new(&w, &[n, k]).unwrap());
    let output = ViewMut::new(&mut y, &[m, n]).unwrap();
    let plan = match packed {
        Some(w) => matmul.plan(x, w.t(), &output).and_then(|plan| plan.run(x, w.t(), output).map(|()| plan)),
        None => matmul.plan(x, w.t(), &output).and_then(|plan| plan.run(x, w.t(), output).map(|()| plan)),
    };
    assert!(y.iter().all(|&sum| sum == -600 * k as i32));
    plan.map(|plan| [plan.tier().name(), plan.path()]).unwrap()
}

#[test]
fn only_a_product_of_integers_asks_for_the_tiles() {
    with_variable("TIERMUL_TIER", runs_here().then_some(""), |_| {
        let (x, w, mut y) = ([1_f32; 64 * 64], [bf16::ONE; 64 * 64], [0_f32; 64 * 64]);
        let (x, w) = (View::new(&x, &[64, 64]).unwrap(), View::new(&w, &[64, 64]).unwrap());
        tiermul::matmul(x, x, ViewMut::new(&mut y, &[64, 64]).unwrap()).unwrap();
        tiermul::matmul(x, Packed::new(w).unwrap().t(), ViewMut::new(&mut y, &[64, 64]).unwrap()).unwrap();
        assert!("avx2".parse::<Tier>().is_ok() && "none".parse::<Tier>().is_err());
        assert_eq!((Tier::selected().unwrap().name(), state_has_tiles(PERMITTED)), ("amx", false));
        assert_eq!(multiply_bytes(Matmul::new(), None), ["amx", "matrix"]);
        assert!(state_has_tiles(PERMITTED));
    });
}

#[test]
fn a_refusal_leaves_the_tier_absent_and_the_products_right() {
    with_variable("TIERMUL_TIER", runs_here().then_some(""), |_| {
        // The usual size of a signal stack, which has no room for tiles.
        let stack =
            libc::stack_t { ss_sp: Vec::leak(vec![0_u8; 8192]).as_mut_ptr().cast(), ss_flags: 0, ss_size: 8192 };
        // SAFETY: the stack is never freed.
        assert_eq!(unsafe { libc::sigaltstack(&raw const stack, std::ptr::null_mut()) }, 0);
        let [_, n, k] = SIZES;
        let packed = Packed::new(View::new(&vec![-3_i8; n * k], &[n, k]).unwrap()).unwrap();
        assert_eq!(packed.tier().name(), "amx");
        assert_eq!(multiply_bytes(Matmul::new(), Some(&packed)), ["avx512-vnni", "packed"]);
        assert_eq!(multiply_bytes(Matmul::new(), None), ["avx512-vnni", "blocked"]);
        assert_eq!([Tier::selected().unwrap(), Tier::available().next().unwrap()].map(Tier::name), ["avx512-vnni"; 2]);
        // What was packed before the refusal goes with what is selected, and packed, after it.
        let selected = Matmul::new().tier(Tier::selected().unwrap());
        assert_eq!(multiply_bytes(selected, Some(&packed)), ["avx512-vnni", "packed"]);
        let later = Packed::new(View::new(&vec![1_i8; n * k], &[n, k]).unwrap()).unwrap();
        let (x, mut y) = (vec![1_u8; k], vec![0_i32; n]);
        let (x, output) = (View::new(&x, &[k]).unwrap(), ViewMut::new(&mut y, &[n]).unwrap());
        selected.plan(x, packed.t(), &output).unwrap().run(x, later.t(), output).unwrap();
        assert_eq!(y, vec![k as i32; n]);
        let absent = Tier::unavailable().find(|tier| tier.name() == "amx").unwrap();
        assert_eq!(Vec::from_iter(absent.missing_features()), ["linux-permission-for-tile-state"]);
        assert!("amx".parse::<Tier>().unwrap_err().to_string().contains("linux-permission-for-tile-state"));
    });
}

/// What `ldtilecfg` reads.
type Shapes = [u8; 64];

/// # Safety
/// The CPU has tiles.
unsafe fn shapes() -> Shapes {
    let mut shapes = [0; 64];
    // SAFETY: it writes only those bytes.
    unsafe { asm!("sttilecfg [{}]", in(reg) &raw mut shapes) };
    shapes
}

/// Runs the work on new threads alone, and checks that each has its tiles shaped as before.
struct Shaped(Shapes);

impl Executor for Shaped {
    fn run(&self, threads: usize, work: &(dyn Fn() + Sync)) {
        std::thread::scope(|scope| {
            for _ in 0..threads {
                scope.spawn(|| self.around(work));
            }
        });
    }
}

impl Shaped {
    fn around(&self, work: &dyn Fn()) {
        // SAFETY: these are only made where the CPU has tiles, and with valid shapes.
        unsafe {
            asm!("ldtilecfg [{}]", in(reg) &self.0);
            work();
            assert_eq!(shapes(), self.0);
            asm!("tilerelease");
        }
    }
}

#[test]
fn every_thread_finds_its_tiles_as_it_left_them() {
    let Some(amx) = cpu::tiers().into_iter().find(|tier| tier.name() == "amx") else { return };
    // Another library's: palette 1, with a first tile of 3 rows of 8 bytes.
    let mut foreign = [0; 64];
    [foreign[0], foreign[16], foreign[48]] = [1, 8, 3];
    let (x, bytes) = (vec![1_f32; 16 * 32], [0; 34]);
    let (x, w) = (View::new(&x, &[16, 32]).unwrap(), Blocks::new(Format::Q8_0, &bytes, &[1, 32]).unwrap());
    for shaped in [Shaped([0; 64]), Shaped(foreign)] {
        let matmul = Matmul::new().tier(amx);
        shaped.around(&|| assert_eq!(multiply_bytes(matmul, None), ["amx", "matrix"]));
        shaped.around(&|| matmul.run(x, w.t(), ViewMut::new(&mut [0_f32; 16], &[16, 1]).unwrap()).unwrap());
        assert_eq!(multiply_bytes(matmul.threads(2).executor(&shaped), None), ["amx", "matrix"]);
    }
}
