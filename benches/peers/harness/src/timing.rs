//! Times calls in turns, so that a change in the machine's speed reaches all of them alike.

use std::time::{Duration, Instant};

use anyhow::Result;

use crate::{Buffer, Call};

const MIN_ROUNDS: usize = 3;
/// The least time that a turn measures.
const TURN: Duration = Duration::from_millis(2);
/// The most untimed calls that open a turn. They bring a library's own copy of W back into the caches,
/// which the others have filled with the shared one.
const WARM_UPS: u32 = 3;
/// A call this long gains nothing from them.
const LONG_CALL: Duration = Duration::from_millis(500);

/// Each call's median time, in seconds.
pub fn medians(calls: Vec<&mut Call>, y: &mut Buffer, budget: Duration) -> Result<Vec<f64>> {
    let start = Instant::now();
    let mut players = calls.into_iter().map(|call| Player::new(call, y)).collect::<Result<Vec<_>>>()?;
    // A new order each round, so that no library always follows the same one.
    let mut order: Vec<_> = players.iter_mut().collect();
    let mut rng = fastrand::Rng::with_seed(3);
    let mut rounds = 0;
    while rounds < MIN_ROUNDS || start.elapsed() < budget {
        rng.shuffle(&mut order);
        order.iter_mut().try_for_each(|player| player.take_turn(y))?;
        rounds += 1;
    }
    Ok(players.into_iter().map(Player::median).collect())
}

struct Player<'a, 'call> {
    call: &'a mut Call<'call>,
    repeats: u32,
    warm_ups: u32,
    seconds: Vec<f64>,
}

impl<'a, 'call> Player<'a, 'call> {
    fn new(call: &'a mut Call<'call>, y: &mut Buffer) -> Result<Self> {
        let mut repeats = 1;
        loop {
            let elapsed = time(call, y, repeats)?;
            if elapsed >= TURN {
                let warm_ups = if elapsed < LONG_CALL { repeats.min(WARM_UPS) } else { 0 };
                return Ok(Self { call, repeats, warm_ups, seconds: Vec::new() });
            }
            repeats *= 2;
        }
    }

    fn take_turn(&mut self, y: &mut Buffer) -> Result<()> {
        time(self.call, y, self.warm_ups)?;
        self.seconds.push(time(self.call, y, self.repeats)?.as_secs_f64() / f64::from(self.repeats));
        Ok(())
    }

    fn median(mut self) -> f64 {
        self.seconds.sort_by(f64::total_cmp);
        let count = self.seconds.len();
        self.seconds[(count - 1) / 2].midpoint(self.seconds[count / 2])
    }
}

fn time(call: &mut Call, y: &mut Buffer, repeats: u32) -> Result<Duration> {
    let start = Instant::now();
    call(y, repeats)?;
    Ok(start.elapsed())
}
