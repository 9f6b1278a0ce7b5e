//! ggml's encoders and decoders, through `ggml/shim.c`. They make the weights that every library reads.

use std::path::Path;

use anyhow::Result;

use crate::graph::Graphs;
use crate::library::Library;
use crate::{Buffer, Element};

#[derive(Clone, Copy)]
pub struct Ggml {
    pub graphs: Graphs,
    encode: unsafe extern "C" fn(ggml_type: u32, *const f32, importance: *const f32, *mut u8, rows: i64, columns: i64),
    decode: unsafe extern "C" fn(ggml_type: u32, *const u8, *mut f32, count: i64),
}

impl Ggml {
    pub fn open(prefix: Option<&Path>) -> Result<Self> {
        let library = Library::open(prefix, "ggml/libggml_peer.so")?;
        // SAFETY: the types are those of shim.c.
        unsafe {
            Ok(Self {
                graphs: Graphs::new(library)?,
                encode: library.function("peer_encode")?,
                decode: library.function("peer_decode")?,
            })
        }
    }

    /// Quantizes or rounds `values`, which are rows of `columns`.
    pub fn encode(self, element: Element, values: &[f32], columns: usize) -> Result<Buffer> {
        let ggml_type = self.graphs.checked_type(element, columns)?;
        let rows = values.len() / columns;
        let mut encoded = Buffer::zeroed(element, rows * columns)?;
        let (importance, bytes) = (vec![1.0; columns], encoded.as_mut_ptr());
        // SAFETY: both sides hold that many rows, by ggml's own measure of a row, and `importance` holds one.
        unsafe { (self.encode)(ggml_type, values.as_ptr(), importance.as_ptr(), bytes, rows as i64, columns as i64) };
        Ok(encoded)
    }

    /// The values in a buffer of any float type or block format.
    pub fn decode(self, encoded: &Buffer) -> Result<Vec<f32>> {
        if encoded.element() == Element::F32 {
            return Ok(encoded.as_slice().to_vec());
        }
        let mut values = vec![0.0; encoded.count()];
        let ggml_type = self.graphs.checked_type(encoded.element(), values.len())?;
        // SAFETY: both sides hold that many values, and each type that got this far has a decoder.
        unsafe { (self.decode)(ggml_type, encoded.as_ptr(), values.as_mut_ptr(), values.len() as i64) };
        Ok(values)
    }
}
