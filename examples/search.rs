//! The nearest rows of a table to some queries, by cosine and by L2: `cargo run --example search`.

use tiermul::{Matmul, Packed, Per, Scale, View, ViewMut};

const WIDTH: usize = 3;

fn squared_lengths(vectors: &[f32]) -> Vec<f32> {
    vectors.chunks(WIDTH).map(|vector| vector.iter().map(|value| value * value).sum()).collect()
}

/// The column of each row's greatest score.
fn best(scores: &[f32], columns: usize) -> Vec<usize> {
    let greatest = |row: &[f32]| (0..columns).max_by(|&one, &other| row[one].total_cmp(&row[other]));
    scores.chunks(columns).filter_map(greatest).collect()
}

fn main() -> Result<(), tiermul::Error> {
    let table = [1.0_f32, 0.0, 0.0, 9.0, 9.0, 0.0, 0.0, 1.0, 1.0, 0.0, 0.0, 0.0];
    let queries = [1.0_f32, 0.9, 0.0, 0.0, 7.0, 6.0];
    let (m, n) = (queries.len() / WIDTH, table.len() / WIDTH);
    let (packed, x) = (Packed::new(View::new(&table, &[n, WIDTH])?)?, View::new(&queries, &[m, WIDTH])?);
    let (lengths, mut scores) = ([&queries[..], &table].map(squared_lengths), vec![0.0_f32; m * n]);

    // A vector of zeros is like nothing.
    let reciprocal = |&squared: &f32| if squared > 0.0 { squared.sqrt().recip() } else { 0.0 };
    let [of_queries, of_table] = lengths.each_ref().map(|squares| Vec::from_iter(squares.iter().map(reciprocal)));
    let cosine = Matmul::new().scales(Scale::Each(&of_queries), Scale::Each(&of_table));
    cosine.run(x, packed.t(), ViewMut::new(&mut scores, &[m, n])?)?;
    println!("by cosine: {:?}", best(&scores, n));

    // −|q − t|² = 2·q·t − |q|² − |t|²
    let [of_queries, of_table] = lengths.map(|squares| Vec::from_iter(squares.iter().map(|squared| -squared)));
    let nearness = Matmul::new().alpha(2.0).bias(Per::Row(&of_queries)).bias(Per::Column(&of_table));
    nearness.run(x, packed.t(), ViewMut::new(&mut scores, &[m, n])?)?;
    println!("by L2: {:?}", best(&scores, n));
    Ok(())
}
