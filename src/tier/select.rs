//! Which tiers run here, and which of them calls use.

use core::fmt;
use core::str::FromStr;
use core::sync::atomic::{AtomicU32, Ordering};

use super::arch::{DESCRIPTIONS, TIER_COUNT};
use super::target::{Description, Feature};
use crate::error::{Cause, Detail, Error, Name, list};

/// A set of kernels for one family of CPUs. Holding one proves that it runs on this machine.
///
/// ```
/// for tier in tiermul::Tier::available() {
///     println!("{}", tier.name());
/// }
/// let scalar: tiermul::Tier = "scalar".parse()?;
/// # Ok::<(), tiermul::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Tier(u8);

/// A tier of this architecture that the CPU or the OS can't run.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct UnavailableTier(u8);

/// A tier or none, shared among threads.
#[cfg(feature = "std")]
pub struct TierCell(AtomicU32);

#[cfg(feature = "std")]
impl TierCell {
    pub const fn new() -> Self {
        Self(AtomicU32::new(u32::MAX))
    }

    /// Its one comparison also stands for the bounds checks of the tables.
    #[inline(always)]
    pub fn get(&self) -> Option<Tier> {
        let index = self.0.load(Ordering::Relaxed) as u8;
        (usize::from(index) < TIER_COUNT).then_some(Tier(index))
    }

    pub fn set(&self, tier: Option<Tier>) {
        self.0.store(tier.map_or(u32::MAX, |tier| tier.0.into()), Ordering::Relaxed);
    }
}

/// A bit for each tier whose features are all usable.
pub fn runnable(usable: impl Fn(&Feature) -> bool) -> u32 {
    let runs = |tier: &Description| tier.features.iter().all(&usable);
    DESCRIPTIONS.iter().enumerate().map(|(index, tier)| u32::from(runs(tier)) << index).sum()
}

/// [`runnable`] for this machine, or 0 before the probe. It loses a tier whose registers the OS refuses.
static TIERS: AtomicU32 = AtomicU32::new(0);

/// Never 0, since `scalar` needs nothing.
#[inline]
fn probed() -> u32 {
    #[cold]
    fn probe() -> u32 {
        let tiers = runnable(|feature| (feature.usable)());
        TIERS.compare_exchange(0, tiers, Ordering::Relaxed, Ordering::Relaxed).err().unwrap_or(tiers)
    }
    match TIERS.load(Ordering::Relaxed) {
        0 => probe(),
        tiers => tiers,
    }
}

/// The places of the tiers that run here as far as is known, or else of the others.
fn places(runs: bool) -> impl Iterator<Item = u8> + Clone {
    let tiers = probed();
    (0..TIER_COUNT as u8).filter(move |index| (tiers >> index & 1 == 1) == runs)
}

impl Tier {
    /// Every tier that runs here, best first. The last is `scalar`.
    ///
    /// On a CPU with AMX this asks Linux for the tile registers, as the first product of integers would.
    pub fn available() -> impl Iterator<Item = Tier> + Clone {
        Self::best().granted();
        places(true).map(Tier)
    }

    /// This architecture's other tiers, best first. It asks as [`available`](Self::available) does.
    pub fn unavailable() -> impl Iterator<Item = UnavailableTier> + Clone {
        Self::best().granted();
        places(false).map(UnavailableTier)
    }

    /// This tier, once the OS has granted the registers of its matrix instructions. If it refuses, the tier below,
    /// which has the same kernels but for those, and packs weights alike.
    #[inline(never)]
    pub(crate) fn granted(self) -> Tier {
        if DESCRIPTIONS[self.index()].ask.is_none_or(|ask| ask()) {
            return self;
        }
        TIERS.fetch_and(!(1 << self.0), Ordering::Relaxed);
        self.or_below()
    }

    /// The same without asking: it changes only a tier that has been refused.
    pub(crate) fn or_below(self) -> Tier {
        Tier(self.0 + u8::from(probed() >> self.0 & 1 == 0))
    }

    /// The tier that calls use by default: the one that `TIERMUL_TIER` names, or else the best.
    ///
    /// The variable is read once, and only with the `std` feature. Unless it names `amx`, this asks the OS for
    /// nothing, so `amx` gives way to `avx512-vnni` if Linux later refuses its registers.
    ///
    /// # Errors
    /// If it names a tier that is unknown or can't run here.
    pub fn selected() -> Result<Tier, Error> {
        Self::selection().map_err(Error::clone)
    }

    #[inline]
    pub(crate) fn selection() -> Result<Tier, &'static Error> {
        #[cfg(feature = "std")]
        {
            static FORCED: std::sync::OnceLock<Result<Option<Tier>, Error>> = std::sync::OnceLock::new();
            FORCED.get_or_init(Self::from_environment).as_ref().map(|forced| forced.unwrap_or_else(Self::best))
        }
        #[cfg(not(feature = "std"))]
        Ok(Self::best())
    }

    #[inline]
    pub(crate) fn best() -> Tier {
        Tier(probed().trailing_zeros() as u8)
    }

    #[cfg(feature = "std")]
    fn from_environment() -> Result<Option<Tier>, Error> {
        let name = crate::support::environment::variable("TIERMUL_TIER");
        name.map(|name| Self::named(&name, " in TIERMUL_TIER")).transpose()
    }

    fn named(name: &str, origin: &'static str) -> Result<Tier, Error> {
        let why = Detail(|name, f| {
            if let Some(tier) = places(false).map(UnavailableTier).find(|tier| tier.name() == name) {
                f.write_str("can't run here without ")?;
                list(f, &mut tier.missing_features())?;
            } else {
                f.write_str("is unknown on this architecture")?;
            }
            f.write_str("; the usable tiers are ")?;
            list(f, &mut places(true).map(|place| Tier(place).name()))
        });
        let found = places(true).map(Tier).find(|&tier| tier.name() == name && tier.granted() == tier);
        found.ok_or_else(|| Cause::Tier { name: Name::new(name), origin, why }.into())
    }

    /// The name that `TIERMUL_TIER` and [`str::parse`] take, such as `avx2`.
    pub fn name(self) -> &'static str {
        DESCRIPTIONS[self.index()].name
    }

    /// Its place in every table made by `for_each_tier!`.
    #[inline]
    pub(crate) fn index(self) -> usize {
        usize::from(self.0)
    }
}

impl UnavailableTier {
    /// The tier's name, such as `avx512`.
    pub fn name(self) -> &'static str {
        DESCRIPTIONS[usize::from(self.0)].name
    }

    /// The features that it needs and that the CPU lacks or the OS has not switched on or has refused.
    pub fn missing_features(self) -> impl Iterator<Item = &'static str> + Clone {
        let features = DESCRIPTIONS[usize::from(self.0)].features.iter();
        features.filter(|feature| !(feature.usable)()).map(|feature| feature.name)
    }
}

impl FromStr for Tier {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::named(name, "")
    }
}

impl fmt::Display for Tier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for Tier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for UnavailableTier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
