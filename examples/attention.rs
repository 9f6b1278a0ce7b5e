//! Attention scores for grouped heads, on part of an f16 cache: `cargo run --example attention`.

use tiermul::{Matmul, View, ViewMut, f16};

fn main() -> Result<(), tiermul::Error> {
    let (query_heads, key_heads, width, capacity, filled) = (4, 2, 16, 100, 3);
    let queries = vec![1.0_f32; query_heads * width];
    let cache: Vec<f16> =
        (0..capacity * key_heads * width).map(|index| f16::from_f32_const((index / width) as f32)).collect();

    // [position, head, width] becomes [head, position, width], with no copy.
    let keys = View::new(&cache, &[capacity, key_heads, width])?.slice(0, 0..filled)?.permute(&[1, 0, 2])?;
    let mut scores = vec![0.0_f32; query_heads * filled];
    Matmul::new().grouped_heads(true).alpha(1.0 / (width as f64).sqrt()).run(
        View::new(&queries, &[query_heads, 1, width])?,
        keys.t(),
        ViewMut::new(&mut scores, &[query_heads, 1, filled])?,
    )?;
    for (head, scores) in scores.chunks(filled).enumerate() {
        println!("head {head}: {scores:?}");
    }
    Ok(())
}
