//! The types that the stand-ins multiply, as complex numbers of `f64`.

use std::fmt::Debug;

use gemm::{c32, c64, f16};

pub trait Element: Copy + Debug + PartialEq + Send + 'static {
    /// A real type drops the imaginary part.
    fn narrow(number: c64) -> Self;
    fn widen(self) -> c64;
}

macro_rules! elements {
    ($($type:ty: $narrow:expr, $widen:expr;)*) => {$(
        impl Element for $type {
            fn narrow(number: c64) -> Self {
                $narrow(number)
            }

            fn widen(self) -> c64 {
                $widen(self)
            }
        }
    )*};
}

elements! {
    f16: |z: c64| f16::from_f64(z.re), |x: f16| x.to_f64().into();
    f32: |z: c64| z.re as f32, |x: f32| f64::from(x).into();
    f64: |z: c64| z.re, c64::from;
    c32: |z: c64| c32::new(z.re as f32, z.im as f32), |z: c32| c64::new(z.re.into(), z.im.into());
    c64: c64::from, c64::from;
    [f32; 2]: |z: c64| [z.re as f32, z.im as f32], |z: [f32; 2]| c64::new(z[0].into(), z[1].into());
    [f64; 2]: |z: c64| [z.re, z.im], |z: [f64; 2]| c64::new(z[0], z[1]);
}
