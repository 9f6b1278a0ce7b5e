//! The command line.

pub const USAGE: &str = "usage: seams/bench/run [--seed 7] [--shapes 240] [--threads 1,2] [--cases]";

pub struct Options {
    /// The unpatched build of this program, and the patched one. `run` gives them first.
    pub programs: [String; 2],
    pub seed: u64,
    pub shapes: usize,
    pub threads: Vec<usize>,
    pub lists_cases: bool,
}

impl Options {
    pub fn parse(mut words: impl Iterator<Item = String>) -> Option<Self> {
        let programs = [words.next()?, words.next()?];
        let mut options = Self { programs, seed: 7, shapes: 240, threads: vec![1, 2], lists_cases: false };
        let count = |word: &str| word.parse().ok().filter(|&count| count > 0);
        while let Some(word) = words.next() {
            match word.as_str() {
                "--seed" => options.seed = words.next()?.parse().ok()?,
                "--shapes" => options.shapes = count(&words.next()?)?,
                "--threads" => options.threads = words.next()?.split(',').map(count).collect::<Option<_>>()?,
                "--cases" => options.lists_cases = true,
                _ => return None,
            }
        }
        Some(options)
    }
}
