//! Times an unpatched and a patched build of itself in turns, and sums up the ratios.

mod case;
mod options;
mod product;
mod worker;

use std::process::ExitCode;

use case::Case;
use options::Options;
use worker::Worker;

const TURNS: usize = 5;
/// Products that both builds finish within this many nanoseconds don't count.
const NEGLIGIBLE: f64 = 50.0;

fn main() -> ExitCode {
    let Some(options) = Options::parse(std::env::args().skip(1)) else {
        eprintln!("{}", options::USAGE);
        return ExitCode::from(2);
    };
    let cases = Case::drawn(options.seed, options.shapes);
    match worker::own_threads() {
        Some(threads) => worker::serve(&cases, threads),
        None => compare(&cases, &options),
    }
    ExitCode::SUCCESS
}

fn compare(cases: &[Case], options: &Options) {
    println!("seam\tthreads\tover 50 ns\tmean\tworst\tunder 0.9\tworst case");
    for &threads in &options.threads {
        let mut workers = options.programs.each_ref().map(|program| Worker::start(program, threads));
        for seam in case::Seam::ALL {
            let mut ratios = Vec::new();
            for (index, case) in cases.iter().enumerate().filter(|(_, case)| case.seam == seam) {
                let [expected, found] = workers.each_mut().map(|worker| worker.prepare(index));
                assert_eq!(expected, found, "the builds disagree on {case} through {seam:?}");
                let [unpatched, patched] = median_times(&mut workers);
                let ratio = unpatched / patched;
                if options.lists_cases {
                    eprintln!("{seam:?}\t{threads}\t{case}\t{unpatched:.0} ns\t{patched:.0} ns\t{ratio:.2}");
                }
                if unpatched.max(patched) > NEGLIGIBLE {
                    ratios.push((ratio, case));
                }
            }
            println!("{seam:?}\t{threads}\t{}", summary(&ratios));
        }
    }
}

fn median_times(workers: &mut [Worker; 2]) -> [f64; 2] {
    let turns = [(); TURNS].map(|()| workers.each_mut().map(Worker::time));
    [0, 1].map(|side| *turns.map(|times| times[side]).select_nth_unstable_by(TURNS / 2, f64::total_cmp).1)
}

fn summary(ratios: &[(f64, &Case)]) -> String {
    let Some((worst, case)) = ratios.iter().min_by(|one, other| one.0.total_cmp(&other.0)) else {
        return "0".into();
    };
    let mean = (ratios.iter().map(|(ratio, _)| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
    let behind = ratios.iter().filter(|(ratio, _)| *ratio < 0.9).count();
    format!("{}\t{mean:.2}\t{worst:.2}\t{behind}\t{case}", ratios.len())
}
