//! Wraps a hardware register type once for every lane type.

/// Declares `$name<T>`, a `$register` of `T` lanes, with free conversions to and from types of its size.
macro_rules! register {
    ($name:ident, $register:ty) => {
        #[derive(Clone, Copy)]
        #[repr(transparent)]
        pub struct $name<T>(pub $register, core::marker::PhantomData<T>);

        impl<T> $name<T> {
            /// # Safety
            /// `R` has no padding.
            #[inline(always)]
            pub unsafe fn of<R: Copy>(bits: R) -> Self {
                const { assert!(size_of::<R>() == size_of::<Self>()) };
                Self(core::mem::transmute_copy(&bits), core::marker::PhantomData)
            }

            /// # Safety
            /// Any bits are a valid `R`.
            #[inline(always)]
            pub unsafe fn bits<R: Copy>(self) -> R {
                const { assert!(size_of::<R>() == size_of::<Self>()) };
                core::mem::transmute_copy(&self.0)
            }
        }
    };
}

/// Calls the intrinsic for the lane type `T` on registers.
macro_rules! by_lane {
    ($f32:expr, $f64:expr, $i32:expr; $($operand:expr),*) => {
        match T::KIND {
            LaneKind::F32 => Self::of($f32($($operand.bits()),*)),
            LaneKind::F64 => Self::of($f64($($operand.bits()),*)),
            LaneKind::I32 => Self::of($i32($($operand.bits()),*)),
        }
    };
}
