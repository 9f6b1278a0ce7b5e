//! The caller's own threads.

/// Lends a caller's own threads to a product.
///
/// The work claims parts until none are left, and the calling thread finishes whatever remains. So an executor
/// that skips calls, repeats them or makes them one after another still gives the right result. Each thread
/// works in the caller's floating-point mode, and then has its own again.
///
/// ```
/// struct Scoped;
///
/// impl tiermul::Executor for Scoped {
///     fn run(&self, threads: usize, work: &(dyn Fn() + Sync)) {
///         std::thread::scope(|scope| {
///             for _ in 1..threads {
///                 scope.spawn(work);
///             }
///             work();
///         });
///     }
/// }
/// let matmul = tiermul::Matmul::new().threads(2).executor(&Scoped);
/// ```
pub trait Executor: Sync {
    /// Calls `work` on up to `threads` threads at once, which may include this one.
    ///
    /// If this panics, the panic passes through, and the output may be partly written.
    fn run(&self, threads: usize, work: &(dyn Fn() + Sync));
}

/// Runs products on the current `rayon` pool.
#[cfg(feature = "rayon")]
#[derive(Clone, Copy, Debug, Default)]
pub struct Rayon;

#[cfg(feature = "rayon")]
impl Executor for Rayon {
    fn run(&self, threads: usize, work: &(dyn Fn() + Sync)) {
        rayon_core::in_place_scope(|scope| {
            (1..threads.min(rayon_core::current_num_threads() + 1)).for_each(|_| scope.spawn(|_| work()));
            work();
        });
    }
}
