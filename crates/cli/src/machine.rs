//! The machine that a report was made on.

use std::fmt;

use serde::Serialize;
use sysinfo::{CpuRefreshKind, RefreshKind, System};

#[derive(Serialize)]
pub struct Machine {
    cpu: String,
    arch: &'static str,
}

impl Machine {
    pub fn detect() -> Self {
        let system = System::new_with_specifics(RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing()));
        let brand = system.cpus().first().map(|cpu| cpu.brand().trim()).filter(|brand| !brand.is_empty());
        Self { cpu: brand.unwrap_or("unknown").into(), arch: std::env::consts::ARCH }
    }
}

impl fmt::Display for Machine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "CPU: {} ({})", self.cpu, self.arch)
    }
}
