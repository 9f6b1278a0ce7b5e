//! A product that has been checked once, to run many times.

use core::fmt;

use super::matmul::Matmul;
use super::product::Product;
use super::verbose;
use crate::error::{Cause, Error};
use crate::operand::{Element, Key, Kinds, Layout, Operand, Origins, Panels, Stored, ViewMut};
use crate::path::Path;
use crate::plan::batch::Batch;
use crate::plan::operands::Operands;
use crate::plan::options::Kept;
use crate::plan::with_plan;
use crate::run::run;
use crate::support::cold_path;
use crate::threads::Workspace;
use crate::tier::Tier;

/// A product that has been checked and routed, and runs on any operands of the same types, shapes and strides.
///
/// ```
/// # use tiermul::{Matmul, View, ViewMut};
/// let (rotation, mut turned) = ([0.0_f32, -1.0, 1.0, 0.0], [0.0_f32; 2]);
/// let rotation = View::new(&rotation, &[2, 2])?;
/// let plan = Matmul::new().plan(rotation, View::new(&[0.0_f32; 2], &[2])?, &ViewMut::new(&mut turned, &[2])?)?;
/// for point in [[1.0_f32, 2.0], [3.0, 4.0]] {
///     plan.run(rotation, View::new(&point, &[2])?, ViewMut::new(&mut turned, &[2])?)?;
///     assert_eq!(turned, [-point[1], point[0]]);
/// }
/// assert_eq!((plan.path(), plan.scratch_bytes()), ("tiny", 0));
/// # Ok::<(), tiermul::Error>(())
/// ```
#[derive(Clone)]
pub struct Plan<'a> {
    operands: Operands,
    kept: Kept,
    /// Those of `a` and `b`, if both have one. The output is then a vector or a matrix too.
    keys: [Key; 2],
    tier: Tier,
    batch: Batch,
    path: Path<'a>,
    kinds: Kinds,
}

impl<'a> Matmul<'a> {
    /// Checks a product as [`run`](Self::run) would, and reads no elements.
    ///
    /// # Errors
    /// As for `run`, except that scratch is not yet reserved, and no result is known.
    pub fn plan<A, B, C>(&self, a: A, b: B, c: &ViewMut<'_, C>) -> Result<Plan<'a>, Error>
    where
        A: Product<B, C>,
        B: Operand,
        C: Element,
    {
        let operands = Operands::new(A::FAMILY, &a, &b, c);
        let keys = [a.key(), b.key()];
        // Unmatched keys lead every run the long way, which is the one that logs.
        let keys = if keys.contains(&Key::NONE) || verbose::is_on() { [Key::UNMATCHED; 2] } else { keys };
        let (kinds, kept) = (A::FAMILY.kinds, self.0.kept());
        with_plan(&self.0, &operands, |tier, &batch, &path| Ok(Plan { operands, kept, keys, tier, batch, path, kinds }))
    }
}

impl Plan<'_> {
    /// Runs the product. With `std`, only a thread's first run may allocate.
    ///
    /// # Errors
    /// If an operand's type, shape or strides are not the planned ones, an integer result doesn't fit, or scratch
    /// can't be reserved.
    #[inline(always)]
    pub fn run<A, B, C>(&self, a: A, b: B, c: ViewMut<'_, C>) -> Result<(), Error>
    where
        A: Product<B, C>,
        B: Operand,
        C: Element,
    {
        self.run_on(None, a, b, c)
    }

    /// Runs the product with the caller's own scratch memory.
    ///
    /// # Errors
    /// As for [`run`](Self::run).
    #[inline(always)]
    pub fn run_in<A, B, C>(&self, workspace: &mut Workspace, a: A, b: B, c: ViewMut<'_, C>) -> Result<(), Error>
    where
        A: Product<B, C>,
        B: Operand,
        C: Element,
    {
        self.run_on(Some(workspace), a, b, c)
    }

    #[inline(always)]
    fn run_on<A, B, C>(&self, workspace: Option<&mut Workspace>, a: A, b: B, c: ViewMut<'_, C>) -> Result<(), Error>
    where
        A: Product<B, C>,
        B: Operand,
        C: Element,
    {
        if A::FAMILY.kinds == self.kinds
            && a.key() == self.keys[0]
            && b.key() == self.keys[1]
            && c.layout.same_as_matrix(&self.operands.c)
            && self.can_write(c.initialised)
        {
            // SAFETY: the operands are borrowed, and are just like those that the path was chosen for, with no batch.
            return unsafe { run(&Batch::NONE, &self.path, Origins::of(&a, &b, &c), workspace) };
        }
        cold_path();
        // SAFETY: the operands are borrowed, and `c` mutably.
        unsafe { self.run_on_any(workspace, &Operands::new(A::FAMILY, &a, &b, &c), Origins::of(&a, &b, &c)) }
    }

    /// # Safety
    /// `origins` are those of `found`, as [`run()`] requires.
    unsafe fn run_on_any(
        &self,
        workspace: Option<&mut Workspace>,
        found: &Operands,
        origins: Origins,
    ) -> Result<(), Error> {
        let planned = &self.operands;
        let same_layouts = found.a.same(&planned.a) && found.b.same(&planned.b) && found.c.same(&planned.c);
        // Encodings of different families share their numbers.
        let same_types = self.kinds == found.family.kinds
            && (found.family.encoded.is_none() || found.type_names() == planned.type_names());
        if !(same_types && same_layouts && self.can_write(found.c_initialised)) {
            return Err(self.difference(found));
        }
        let stopwatch = verbose::Stopwatch::start();
        // SAFETY: the operands are borrowed, and are just like those that the path was chosen for.
        unsafe { run(&self.batch, &self.path, origins, workspace) }?;
        stopwatch.log(found, self.tier, || self.path.summary());
        Ok(())
    }

    #[inline(always)]
    fn can_write(&self, initialised: bool) -> bool {
        initialised || self.kept.is_nothing()
    }

    #[cold]
    fn difference(&self, found: &Operands) -> Error {
        let describe = |operands: &Operands| -> [(&str, Layout); 3] {
            let [a, b, c] = operands.type_names();
            [(a, operands.a.layout), (b, operands.b.layout), (c, operands.c)]
        };
        for ((of, planned), found) in ['a', 'b', 'c'].into_iter().zip(describe(&self.operands)).zip(describe(found)) {
            if planned.0 != found.0 {
                return Cause::PlannedType { of, planned: planned.0, found: found.0 }.into();
            } else if planned.1.shape != found.1.shape {
                return Cause::PlannedShape { of, planned: planned.1.shape.into(), found: found.1.shape.into() }.into();
            } else if planned.1.strides != found.1.strides {
                return Cause::PlannedStrides { of, planned: planned.1.strides.into(), found: found.1.strides.into() }
                    .into();
            }
        }
        let form = |stored: &Stored| match (stored.panels, stored.blocks) {
            (Some(panels), _) if panels.tier.or_below() != self.tier.or_below() => "packed for another tier",
            (Some(Panels { transposed: true, .. }), _) => "packed and transposed",
            (Some(_), _) => "packed",
            (None, Some((_, true))) if stored.scales_apart => "borrowed and transposed, with its scales apart",
            (None, _) if stored.scales_apart => "borrowed, with its scales apart",
            (None, Some((_, true))) => "borrowed and transposed",
            (None, _) => "borrowed",
        };
        let sign = |stored: &Stored| if stored.conjugated { "conjugated" } else { "not conjugated" };
        let Operands { a, b, .. } = &self.operands;
        let forms = [('a', a, &found.a), ('b', b, &found.b)]
            .into_iter()
            .flat_map(|(of, planned, found)| [(of, form(planned), form(found)), (of, sign(planned), sign(found))]);
        match { forms }.find(|(_, planned, found)| planned != found) {
            Some((of, planned, found)) => Cause::PlannedType { of, planned, found }.into(),
            None if (a.panels, b.panels) != (found.a.panels, found.b.panels) => {
                let of = if a.panels.is_some() { 'a' } else { 'b' };
                Cause::PlannedType { of, planned: "another", found: "in one encoding" }.into()
            }
            None => self.kept.check().expect_err("nothing else differs"),
        }
    }

    /// The tier that runs it.
    pub fn tier(&self) -> Tier {
        self.tier
    }

    /// The loops that run it, for people to read: `empty`, `tiny`, `direct`, `dots`, `streaming`, `blocked`, `packed`,
    /// `matrix` or `quantized`. A later release may choose differently, or have more.
    pub fn path(&self) -> &'static str {
        self.path.summary().0
    }

    /// The scratch memory that each thread needs.
    pub fn scratch_bytes(&self) -> usize {
        self.path.scratch_bytes()
    }
}

impl fmt::Debug for Plan<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Plan");
        fields
            .field("tier", &self.tier())
            .field("path", &self.path())
            .field("scratch_bytes", &self.scratch_bytes())
            .finish()
    }
}
