//! One module per subcommand, and the options that they share.

pub mod bench;
pub mod check;
pub mod tiers;

use anyhow::Result;
use clap::Args;
use tiermul::Tier;

use crate::workload::Types;

#[derive(Args)]
struct Filters {
    /// Run only these tiers, whatever TIERMUL_TIER says [default: every usable one]
    #[arg(long = "tier", value_name = "TIER", value_delimiter = ',')]
    tiers: Vec<String>,
    /// Run only these operand types, such as f32xf32, u8xi8, f32xbf16 or f32xQ4_K
    #[arg(long = "type", value_name = "TYPES", value_delimiter = ',')]
    types: Vec<Types>,
}

impl Filters {
    /// The tiers to run. As in the library, a bad `TIERMUL_TIER` is an error unless tiers are named.
    fn tiers(&self) -> Result<Vec<Tier>> {
        if self.tiers.is_empty() {
            Tier::selected()?;
            return Ok(Tier::available().collect());
        }
        self.tiers.iter().map(|name| Ok(name.parse()?)).collect()
    }

    fn admits(&self, types: &Types) -> bool {
        self.types.is_empty() || self.types.contains(types)
    }
}
