//! Opens the C peers at run time, so that building needs none of them.

use std::path::Path;

use anyhow::{Context, Result};
use libloading::os::unix::{self, RTLD_LOCAL, RTLD_NOW};

/// Never closed, so that its functions stay valid.
#[derive(Clone, Copy)]
pub struct Library(&'static unix::Library);

impl Library {
    /// Several peers export the same names. Binding locally and at once keeps each with its own, even
    /// after MKL has loaded more of itself on its first call.
    pub fn open(prefix: Option<&Path>, file: &str) -> Result<Self> {
        let prefix = prefix.context("TIERMUL_PEERS_DIR is not set; benches/peers/run sets it")?;
        // SAFETY: the peers' initialisers ask nothing of the process that loads them.
        let library = unsafe { unix::Library::open(Some(&prefix.join(file)), RTLD_NOW | RTLD_LOCAL) }?;
        Ok(Self(Box::leak(Box::new(library))))
    }

    /// # Safety
    /// `F` must be the function's pointer type.
    pub unsafe fn function<F: Copy>(self, name: &str) -> Result<F> {
        // SAFETY: the caller's promise.
        Ok(*unsafe { self.0.get::<F>(name) }?)
    }
}
