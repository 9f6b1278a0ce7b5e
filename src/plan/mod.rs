//! The one gate: it checks a product and has its path chosen. Whatever it accepts runs.

pub mod batch;
pub mod indexed;
pub mod operands;
pub mod options;

use self::batch::Batch;
use self::operands::Operands;
use self::options::Options;
use crate::error::Error;
use crate::path::Path;
use crate::tier::Tier;

/// Gives `work` a product's tier, its batch and the path of each entry. They are too large to return without a cost
/// that a small product would feel.
#[inline(always)]
pub fn with_plan<'a, T>(
    options: &Options<'a>,
    operands: &Operands,
    work: impl FnOnce(Tier, &Batch, &Path<'a>) -> Result<T, Error>,
) -> Result<T, Error> {
    let mut request = options.request(operands)?;
    let varies = options.complete(&mut request, operands.checked_geometry(options.grouped_heads)?, operands)?;
    let mut folded;
    let batch = if operands.is_single() || request.entries == 0 {
        &Batch::NONE
    } else {
        let packed = [operands.a.panels.is_some(), operands.b.panels.is_some()];
        folded = Batch::new(operands, request.epilogue.differs_by_entry());
        folded.fold(&mut request.geometry, [0, 1].map(|axis| varies[axis] || packed[axis]));
        request.entries = folded.len();
        &folded
    };
    work(request.tier, batch, &if request.entries == 0 { Path::Empty } else { (operands.choose)(&request) })
}
