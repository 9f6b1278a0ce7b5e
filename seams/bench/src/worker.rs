//! A process that times products when asked, since a patch reaches a whole program.
//!
//! A line with a case's index prepares that case, and an empty one times it. The answers are its digest, and the
//! nanoseconds of a call.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::str::FromStr;
use std::time::{Duration, Instant};

use crate::case::Case;
use crate::product::{self, Product};

const BATCH: Duration = Duration::from_millis(1);
/// Holds the count of threads in a worker, and is unset elsewhere.
const ROLE: &str = "SEAMS_BENCH_WORKER";

pub struct Worker {
    child: Child,
    answers: BufReader<ChildStdout>,
}

impl Worker {
    /// It gets this process's arguments, and so draws the same cases.
    pub fn start(program: &str, threads: usize) -> Self {
        let mut child = Command::new(program)
            .args(std::env::args_os().skip(1))
            .envs([ROLE, "MATMUL_NUM_THREADS", "RAYON_NUM_THREADS"].map(|name| (name, threads.to_string())))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap_or_else(|error| panic!("can't start {program}: {error}"));
        Self { answers: BufReader::new(child.stdout.take().expect("it is piped")), child }
    }

    pub fn prepare(&mut self, index: usize) -> u64 {
        self.ask(&format!("{index}\n"))
    }

    pub fn time(&mut self) -> f64 {
        self.ask("\n")
    }

    fn ask<T: FromStr>(&mut self, line: &str) -> T {
        let mut answer = String::new();
        let questions = self.child.stdin.as_mut().expect("it is piped");
        let asked = questions.write_all(line.as_bytes()).and_then(|()| self.answers.read_line(&mut answer));
        asked.ok().and_then(|_| answer.trim().parse().ok()).expect("a worker has stopped")
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // This closes its stdin, which ends it.
        let _ = self.child.wait();
    }
}

/// The threads that this process should multiply on, if it is a worker.
pub fn own_threads() -> Option<usize> {
    std::env::var(ROLE).ok()?.parse().ok()
}

pub fn serve(cases: &[Case], threads: usize) {
    let mut current = None;
    for line in std::io::stdin().lines().map_while(Result::ok) {
        if let Ok(index) = line.parse::<usize>() {
            let product = current.insert(product::new(cases[index], threads));
            product.repeat(1);
            println!("{}", product.digest());
        } else {
            println!("{}", nanoseconds(current.as_deref_mut().expect("a case is prepared")));
        }
    }
}

/// The batches that are too short warm the caches and wake the pool.
fn nanoseconds(product: &mut dyn Product) -> f64 {
    let mut calls = 1;
    loop {
        let start = Instant::now();
        product.repeat(calls);
        let elapsed = start.elapsed();
        if elapsed >= BATCH {
            return elapsed.as_nanos() as f64 / f64::from(calls);
        }
        calls *= 2;
    }
}
