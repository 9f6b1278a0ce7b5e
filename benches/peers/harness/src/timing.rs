//! Times calls in turns, so that a change in the machine's speed reaches all of them alike.

use std::time::{Duration, Instant};

use anyhow::Result;

use crate::peer::Camp;
use crate::{Buffer, Call, pools};

/// The most untimed calls that open a turn. They bring a library's own copy of W back into the caches,
/// which the others have filled with the shared one, and wake its threads.
const WARM_UPS: u32 = 3;
/// A call this long gains little from them.
const LONG_CALL: Duration = Duration::from_millis(30);
/// After one turn, two, and more: a rival leaves once its best time is this many times the median of its camp's leader.
const HOPELESS: [f64; 3] = [3.0, 1.8, 1.4];

#[derive(Clone, Copy)]
pub enum Clock {
    Wall,
    /// Stands still while another process has the core, and misses the work of other threads.
    Thread,
}

impl Clock {
    fn now(self) -> Duration {
        let id = match self {
            Self::Wall => libc::CLOCK_MONOTONIC,
            Self::Thread => libc::CLOCK_THREAD_CPUTIME_ID,
        };
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: it writes only `time`.
        assert_eq!(unsafe { libc::clock_gettime(id, &mut time) }, 0, "Linux has both clocks");
        Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
    }
}

#[derive(Clone, Copy)]
pub struct Schedule {
    /// Rounds go on until there have been this many, and `budget` is spent.
    pub rounds: usize,
    pub budget: Duration,
    /// The least time that a turn measures.
    pub turn: Duration,
    pub clock: Clock,
    pub warms_up: bool,
    /// Whether a turn first waits for the last one's threads to sleep.
    pub settles: bool,
    /// Whether hopeless rivals leave early.
    pub prunes: bool,
}

impl Schedule {
    pub fn new(budget: Duration, threads: usize) -> Self {
        // A thread that has just woken may share its waker's core for some milliseconds.
        let turn = Duration::from_millis(if threads == 1 { 2 } else { 10 });
        Self { rounds: 3, budget, turn, clock: Clock::Wall, warms_up: true, settles: threads > 1, prunes: false }
    }

    /// Each player's median time for a call, in seconds.
    pub fn medians(self, players: Vec<Player>, y: &mut Buffer) -> Result<Vec<f64>> {
        Ok(self.rounds(players, y)?.iter().map(|seconds| median(seconds)).collect())
    }

    /// Each player's time for a call in each round. Without warm-ups or pruning, all have as many.
    pub fn rounds(self, mut players: Vec<Player>, y: &mut Buffer) -> Result<Vec<Vec<f64>>> {
        let start = Instant::now();
        players.iter_mut().try_for_each(|player| player.calibrate(self, y))?;
        let mut order: Vec<_> = players.iter_mut().collect();
        let mut rng = fastrand::Rng::with_seed(3);
        loop {
            if self.prunes {
                prune(&mut order, Camp::Main);
                prune(&mut order, Camp::IkLlama);
            }
            if start.elapsed() >= self.budget && order.iter().all(|player| player.seconds.len() >= self.rounds) {
                return Ok(players.into_iter().map(|player| player.seconds).collect());
            }
            // A new order each round, so that no library always follows the same one.
            rng.shuffle(&mut order);
            order.iter_mut().try_for_each(|player| player.take_turn(self, y))?;
        }
    }

    fn settle(self) -> Result<()> {
        if self.settles { pools::settle() } else { Ok(()) }
    }
}

fn prune(players: &mut Vec<&mut Player>, camp: Camp) {
    let judged = |player: &Player| player.camp == Some(camp) && !player.seconds.is_empty();
    let medians = players.iter().filter(|player| judged(player)).map(|player| median(&player.seconds));
    let leader = medians.fold(f64::INFINITY, f64::min);
    players.retain(|player| {
        let margin = || HOPELESS[player.seconds.len().min(HOPELESS.len()) - 1];
        !judged(player) || player.seconds.iter().any(|&seconds| seconds <= leader * margin())
    });
}

pub struct Player<'a, 'call> {
    call: &'a mut Call<'call>,
    camp: Option<Camp>,
    repeats: u32,
    warm_ups: u32,
    seconds: Vec<f64>,
}

impl<'a, 'call> Player<'a, 'call> {
    pub fn new(call: &'a mut Call<'call>) -> Self {
        Self { call, camp: None, repeats: 1, warm_ups: 0, seconds: Vec::new() }
    }

    /// Only the fastest rival of each camp counts, so the others may be pruned.
    pub fn rival(self, camp: Option<Camp>) -> Self {
        Self { camp, ..self }
    }

    /// Finds how many calls fill a turn. If turns need no warm-up, the last try is as good as one.
    fn calibrate(&mut self, schedule: Schedule, y: &mut Buffer) -> Result<()> {
        schedule.settle()?;
        let seconds = loop {
            let seconds = self.time(schedule.clock, y)?;
            if seconds * f64::from(self.repeats) >= schedule.turn.as_secs_f64() {
                break seconds;
            }
            self.repeats *= 2;
        };
        if schedule.warms_up && seconds < LONG_CALL.as_secs_f64() {
            self.warm_ups = self.repeats.min(WARM_UPS);
        } else {
            self.seconds.push(seconds);
        }
        Ok(())
    }

    fn take_turn(&mut self, schedule: Schedule, y: &mut Buffer) -> Result<()> {
        schedule.settle()?;
        (self.call)(y, self.warm_ups)?;
        let seconds = self.time(schedule.clock, y)?;
        self.seconds.push(seconds);
        Ok(())
    }

    fn time(&mut self, clock: Clock, y: &mut Buffer) -> Result<f64> {
        let start = clock.now();
        (self.call)(y, self.repeats)?;
        Ok((clock.now() - start).as_secs_f64() / f64::from(self.repeats))
    }
}

pub fn median(values: &[f64]) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[(sorted.len() - 1) / 2].midpoint(sorted[sorted.len() / 2])
}
