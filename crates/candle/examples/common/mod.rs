//! What the examples share: their arguments, a model's files and the clock.

use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;
use std::{env, fs};

use candle_core::{DType, Device, Error, Module, Result, Tensor, bail};
use candle_nn::{Activation, VarBuilder};
use tokenizers::Tokenizer;

/// A layer of either kind.
pub type Layer = Box<dyn Module>;

pub enum Layers {
    Candle,
    Tiermul,
}

pub struct Options {
    folder: PathBuf,
    pub layers: Layers,
    pub weight_type: String,
    runs: NonZero<usize>,
}

/// Runs `example` on candle's threads, as many as `RAYON_NUM_THREADS` says.
pub fn main(types: &str, example: fn(&Options) -> Result<()>) -> ExitCode {
    match Options::parse(types).and_then(|options| Device::Cpu.with_context(|| example(&options))) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

impl Options {
    fn parse(types: &str) -> Result<Self> {
        let arguments: Vec<_> = env::args().skip(1).collect();
        let [folder, layers, weight_type, runs] = &arguments[..] else {
            bail!("the arguments are: MODEL_FOLDER candle|tiermul {types} RUNS")
        };
        let layers = match layers.as_str() {
            "candle" => Layers::Candle,
            "tiermul" => Layers::Tiermul,
            _ => bail!("the layers must be candle or tiermul, not {layers}"),
        };
        let Ok(runs) = runs.parse() else { bail!("the runs must be a positive number, not {runs}") };
        Ok(Self { folder: folder.into(), layers, weight_type: weight_type.to_lowercase(), runs })
    }

    pub fn weights(&self, dtype: DType) -> Result<VarBuilder<'static>> {
        VarBuilder::from_buffered_safetensors(read(&self.folder.join("model.safetensors"))?, dtype, &Device::Cpu)
    }

    pub fn tokenizer(&self) -> Result<Tokenizer> {
        String::from_utf8(read(&self.folder.join("tokenizer.json"))?)?.parse().map_err(Error::msg)
    }

    /// The result of a first run, which warms up. Prints the median time of the rest.
    pub fn time<T>(&self, work: impl Fn() -> Result<T>) -> Result<T> {
        let (result, mut times) = (work()?, Vec::new());
        for _ in 0..self.runs.get() {
            let start = Instant::now();
            work()?;
            times.push(start.elapsed());
        }
        times.sort();
        println!("{:.2}\tms, the median time", times[times.len() / 2].as_secs_f64() * 1e3);
        Ok(result)
    }
}

fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).map_err(|error| Error::from(error).with_path(path))
}

/// One of candle's layers, and then its activation.
pub fn unfused(layer: impl Module + 'static, activation: Option<Activation>) -> Layer {
    Box::new(move |x: &Tensor| activation.as_ref().forward(&layer.forward(x)?))
}
