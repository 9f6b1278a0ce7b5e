//! Where `bench` gets its products. Each kind of input is one file that yields a `Suite`.

pub mod built_in;
mod file;
pub mod log;

use std::collections::BTreeMap;

pub use file::{Input, model_suite, products_in};
use tiermul_models::Tensor;

use crate::workload::{Case, Layouts, Shape, Types};

#[derive(Default)]
pub struct Suite<'a> {
    pub entries: Vec<Entry<'a>>,
    /// How many tensors were left out, by reason.
    pub skipped: BTreeMap<String, usize>,
}

/// Products that differ only in their weights, and so take the same time.
pub struct Entry<'a> {
    pub types: Types,
    pub shape: Shape,
    pub layouts: Layouts,
    /// Never empty.
    pub matrices: Vec<Matrix<'a>>,
}

#[derive(Clone)]
pub struct Matrix<'a> {
    pub name: String,
    /// `None` for random weights.
    pub bytes: Option<&'a [u8]>,
}

impl<'a> Entry<'a> {
    pub fn case(&self, matrix: &Matrix<'a>) -> Case<'a> {
        Case { layouts: self.layouts, weights: matrix.bytes, ..Case::new(self.shape) }
    }
}

impl<'a> Suite<'a> {
    /// Groups a model's matrices by shape and type, and lists each group at every batch size.
    fn from_tensors(mut tensors: Vec<Tensor<'a>>, batch_sizes: &[usize]) -> Self {
        tensors.sort_by(|a, b| a.name.cmp(&b.name));
        let mut suite = Self::default();
        let mut groups = BTreeMap::new();
        for Tensor { name, type_name, shape, bytes } in tensors {
            match (&shape[..], Types::for_weights(&type_name)) {
                (&[n @ (1..), k @ (1..)], Some(types)) => {
                    let (_, matrices) = groups.entry((n, k, types.name)).or_insert((types, Vec::new()));
                    matrices.push(Matrix { name, bytes: Some(bytes) });
                }
                ([_, _], Some(_)) => suite.skip("empty".into()),
                ([_, _], None) => suite.skip(format!("of type {type_name}")),
                _ => suite.skip(format!("of rank {}", shape.len())),
            }
        }
        for ((n, k, _), (types, matrices)) in groups {
            suite.entries.extend(batch_sizes.iter().map(|&m| Entry {
                types,
                shape: Shape { m, n, k },
                layouts: Layouts::default(),
                matrices: matrices.clone(),
            }));
        }
        suite
    }

    fn skip(&mut self, reason: String) {
        *self.skipped.entry(reason).or_default() += 1;
    }
}

/// Such as "3 of rank 1, 2 of type I64".
pub fn describe_skipped(skipped: &BTreeMap<String, usize>) -> String {
    skipped.iter().map(|(reason, count)| format!("{count} {reason}")).collect::<Vec<_>>().join(", ")
}
