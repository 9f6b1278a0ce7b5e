//! The `tiermul-chat` command: continues a text, answers each line of its input, or scores that input.

use std::io::{self, IsTerminal, Write};
use std::num::NonZero;
use std::path::PathBuf;
use std::process::ExitCode;
use std::thread;
use std::time::Instant;

use anyhow::{Context, Error, Result};
use clap::Parser;
use tiermul::{Format, Tier};
use tiermul_chat::{Packing, Perplexity, Session, most_likely};
use tokenizers::Tokenizer;

/// How SmolLM2's chat template opens.
const SYSTEM: &str = "<|im_start|>system\nYou are a helpful AI assistant named SmolLM, trained by Hugging Face";
const END_OF_TURN: &str = "<|im_end|>";
/// The status that clap gives to bad arguments.
const BAD_INPUT: u8 = 2;

/// Run SmolLM2 on tiermul, always choosing the most likely token.
#[derive(Parser)]
#[command(version)]
struct Options {
    /// A text to continue; without it, each line of the input is a message to answer
    prompt: Option<String>,
    /// A model's file, any part, its index or its folder, or its name on Hugging Face
    #[arg(long, default_value = "HuggingFaceTB/SmolLM2-135M-Instruct")]
    model: PathBuf,
    /// Quantize the weights as they load, to Q8_0 or Q4_0
    #[arg(long, value_name = "FORMAT", value_parser = quantizer)]
    quantize: Option<Format>,
    /// Print the perplexity of the input, in windows of this many tokens
    #[arg(long, value_name = "WINDOW", conflicts_with_all = ["prompt", "tokens"])]
    perplexity: Option<usize>,
    /// The most tokens to write at a time
    #[arg(long, default_value = "256")]
    tokens: NonZero<usize>,
    /// The most threads to use
    #[arg(long, default_value_t = thread::available_parallelism().unwrap_or(NonZero::<usize>::MIN))]
    threads: NonZero<usize>,
}

fn quantizer(name: &str) -> Result<Format, &'static str> {
    let found = [Format::Q8_0, Format::Q4_0].into_iter().find(|format| format.name().eq_ignore_ascii_case(name));
    found.ok_or("it must be Q8_0 or Q4_0")
}

fn main() -> ExitCode {
    match run(&Options::parse()) {
        Err(error) if error.downcast_ref().map(io::Error::kind) != Some(io::ErrorKind::BrokenPipe) => {
            remark(&format!("error: {error:#}"));
            ExitCode::from(BAD_INPUT)
        }
        _ => ExitCode::SUCCESS,
    }
}

fn run(options: &Options) -> Result<()> {
    let threads = options.threads.get();
    let packing = Packing { tier: Tier::selected()?, quantize: options.quantize, threads };
    let (model, tokenizer) = tiermul_chat::load(&options.model, packing)?;
    if let Some(window) = options.perplexity {
        let text = io::read_to_string(io::stdin()).context("the input")?;
        let encoded = tokenizer.encode(text, true).map_err(Error::from_boxed)?;
        let Perplexity { value, scored } = Perplexity::measure(&model, threads, encoded.get_ids(), window)?;
        return Ok(writeln!(io::stdout(), "perplexity {value:.4} over {scored} of {} tokens", encoded.len())?);
    }
    let session = Session::new(&model, threads);
    let (end_tokens, limit) = (model.end_tokens.clone(), options.tokens.get());
    let mut writer = Writer { session, tokenizer, end_tokens, limit, started: false, unread: None };
    if let Some(prompt) = &options.prompt {
        return writer.extend(prompt, prompt);
    }
    let end_of_turn = writer.tokenizer.token_to_id(END_OF_TURN).with_context(|| {
        format!("the model has no token {END_OF_TURN}, so it can't chat as SmolLM2 does: give it a text to continue")
    })?;
    writer.end_tokens.push(end_of_turn);
    if io::stdin().is_terminal() {
        remark("Type a message on each line, and end the input to leave.");
    }
    let mut opening = SYSTEM;
    for message in io::stdin().lines() {
        let turn = format!("{opening}<|im_end|>\n<|im_start|>user\n{}<|im_end|>\n<|im_start|>assistant\n", message?);
        writer.extend(&turn, "")?;
        opening = "";
    }
    Ok(())
}

struct Writer<'a> {
    session: Session<'a>,
    tokenizer: Tokenizer,
    end_tokens: Vec<u32>,
    limit: usize,
    /// Whether the text has begun, and so has any token that the tokenizer opens one with.
    started: bool,
    /// The last token of a text that was cut short, which the session has yet to read.
    unread: Option<u32>,
}

impl Writer<'_> {
    /// Prints `heading`, then what the model writes after `prompt`, as it comes, and then the speeds.
    fn extend(&mut self, prompt: &str, heading: &str) -> Result<()> {
        let encoded = self.tokenizer.encode(prompt, !self.started).map_err(Error::from_boxed)?;
        self.started = true;
        let prompt: Vec<_> = self.unread.take().iter().chain(encoded.get_ids()).copied().collect();
        let (mut out, mut text) = (io::stdout().lock(), self.tokenizer.decode_stream(true));

        let start = Instant::now();
        let mut logits = self.session.read(&prompt)?;
        let prompt_speed = speed("prompt", prompt.len(), start);
        write!(out, "{heading}")?;

        let (start, mut steps) = (Instant::now(), 0);
        loop {
            let token = most_likely(logits).context("the logits are NaN, so the weights are damaged")?;
            if self.end_tokens.contains(&token) {
                break;
            }
            let piece = text.step(token).map_err(Error::from_boxed)?.unwrap_or_default();
            // A file's tokens must not steer the terminal.
            write!(
                out,
                "{}",
                piece.replace(|letter: char| letter.is_control() && !"\n\t".contains(letter), "\u{fffd}")
            )?;
            out.flush()?;
            if steps + 1 == self.limit || self.session.room() == 0 {
                self.unread = Some(token);
                break;
            }
            logits = self.session.read(&[token])?;
            steps += 1;
        }
        writeln!(out)?;
        if self.unread.is_some() {
            remark(if self.session.room() == 0 {
                "[cut short: the context is full]"
            } else {
                "[cut short by --tokens]"
            });
        }
        remark(&format!("[{prompt_speed}; {}]", speed("decode", steps, start)));
        Ok(())
    }
}

/// A closed stderr is no reason to stop.
fn remark(line: &str) {
    let _ = writeln!(io::stderr(), "{}", tiermul_models::escape(line));
}

fn speed(phase: &str, tokens: usize, start: Instant) -> String {
    format!("{phase}: {tokens} tokens, {:.1} tokens/s", tokens as f64 / start.elapsed().as_secs_f64())
}
