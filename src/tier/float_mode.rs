//! A thread's floating-point mode and exception flags, so that another thread can compute on its behalf.

/// Rounding, flushing of subnormals, and which exceptions trap.
#[derive(Clone, Copy)]
pub struct FloatMode(usize);

impl FloatMode {
    pub fn current() -> Self {
        Self(read().mode)
    }

    /// Runs `work` in this mode, and returns the flags that it raised. The thread then has its own mode and flags again.
    pub fn run(self, work: &dyn Fn()) -> usize {
        struct Restorer(State);
        impl Drop for Restorer {
            fn drop(&mut self) {
                write(self.0);
            }
        }

        let _restorer = Restorer(read());
        write(State { mode: self.0, flags: 0 });
        // An unknown call, so that no arithmetic moves across a change of mode.
        core::hint::black_box(work)();
        read().flags
    }
}

/// Adds flags from [`FloatMode::run`] to this thread's. That never traps.
pub fn raise_float_flags(flags: usize) {
    let state = read();
    if flags & !state.flags != 0 {
        write(State { flags: state.flags | flags, ..state });
    }
}

#[derive(Clone, Copy)]
struct State {
    mode: usize,
    flags: usize,
}

use registers::{read, write};

#[cfg(all(any(target_arch = "x86", target_arch = "x86_64"), target_feature = "sse2", not(miri)))]
mod registers {
    use core::arch::asm;

    use super::State;

    const FLAGS: usize = 0x3f;

    pub fn read() -> State {
        let mut mxcsr = 0_u32;
        // SAFETY: it writes only that variable.
        unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut mxcsr, options(nostack, preserves_flags)) };
        State { mode: mxcsr as usize & !FLAGS, flags: mxcsr as usize & FLAGS }
    }

    pub fn write(state: State) {
        // SAFETY: the bits were read from this register, and the mode is one that the product's caller runs in.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &((state.mode | state.flags) as u32), options(nostack)) };
    }
}

#[cfg(all(target_arch = "aarch64", target_feature = "neon", not(miri)))]
mod registers {
    use core::arch::asm;

    use super::State;

    pub fn read() -> State {
        let (mode, flags);
        // SAFETY: it only reads two registers.
        unsafe { asm!("mrs {:x}, fpcr", "mrs {:x}, fpsr", out(reg) mode, out(reg) flags, options(nostack)) };
        State { mode, flags }
    }

    pub fn write(State { mode, flags }: State) {
        // SAFETY: the bits were read from these registers, and the mode is one that the product's caller runs in.
        unsafe {
            asm!("msr fpcr, {:x}", "msr fpsr, {:x}", in(reg) mode as u64, in(reg) flags as u64, options(nostack))
        };
    }
}

#[cfg(any(
    miri,
    not(any(
        all(any(target_arch = "x86", target_arch = "x86_64"), target_feature = "sse2"),
        all(target_arch = "aarch64", target_feature = "neon"),
    )),
))]
mod registers {
    use super::State;

    pub fn read() -> State {
        State { mode: 0, flags: 0 }
    }

    pub fn write(_: State) {}
}
