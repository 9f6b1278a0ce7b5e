//! onnxruntime's `MatMulInteger` and `MatMulNBits`, through its C API. The session packs the constant weights.

use std::ffi::CStr;
use std::path::Path;
use std::ptr::{null, null_mut};

use anyhow::{Context, Result, bail};
use ort_sys::ONNXTensorElementDataType::{
    self as DataType, ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT as FLOAT, ONNX_TENSOR_ELEMENT_DATA_TYPE_INT8 as INT8,
    ONNX_TENSOR_ELEMENT_DATA_TYPE_INT32 as INT32, ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT8 as UINT8,
};
use ort_sys::{
    ORT_API_VERSION, OrtAllocatorType, OrtApi, OrtApiBase, OrtEnv, OrtLoggingLevel, OrtMemType, OrtMemoryInfo,
    OrtSession, OrtSessionOptions, OrtStatusPtr, OrtValue,
};

use super::{Call, Library, Peer};
use crate::Element::{F32, Grouped, I8, U8};
use crate::{Problem, onnx};

/// Its handles last as long as the process, like the library.
struct OnnxRuntime {
    api: &'static OrtApi,
    environment: *mut OrtEnv,
    options: *mut OrtSessionOptions,
    memory: *mut OrtMemoryInfo,
    /// Takes u8 × i8 alone, as u8 × u8 with a zero point, which doesn't saturate.
    shifts_weights: bool,
}

/// A handle, and the function that releases it.
struct Owned<T>(*mut T, unsafe extern "system" fn(*mut T));

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: the handle is null or live, and is released only here.
        unsafe { (self.1)(self.0) }
    }
}

pub fn load(prefix: Option<&Path>, shifts_weights: bool) -> Result<Box<dyn Peer>> {
    Ok(Box::new(OnnxRuntime::new(Library::open(prefix, "lib/libonnxruntime.so")?, shifts_weights)?))
}

impl OnnxRuntime {
    fn new(library: Library, shifts_weights: bool) -> Result<Self> {
        // SAFETY: the type is that of onnxruntime_c_api.h, and the tables are static.
        let api = unsafe {
            let base: unsafe extern "system" fn() -> *const OrtApiBase = library.function("OrtGetApiBase")?;
            ((*base()).GetApi)(ORT_API_VERSION).as_ref().context("the library is too old")?
        };
        let (mut environment, mut options, mut memory) = (null_mut(), null_mut(), null_mut());
        let (allocator, kind) = (OrtAllocatorType::OrtDeviceAllocator, OrtMemType::OrtMemTypeDefault);
        let level = OrtLoggingLevel::ORT_LOGGING_LEVEL_FATAL;
        // SAFETY: each handle is used only once it has been made.
        unsafe {
            succeeded(api, (api.CreateEnv)(level, c"peers".as_ptr(), &mut environment))?;
            succeeded(api, (api.DisableTelemetryEvents)(environment))?;
            succeeded(api, (api.CreateSessionOptions)(&mut options))?;
            succeeded(api, (api.CreateCpuMemoryInfo)(allocator, kind, &mut memory))?;
        }
        Ok(Self { api, environment, options, memory, shifts_weights })
    }

    fn session(&self, model: &[u8], threads: usize) -> Result<Owned<OrtSession>> {
        let Self { api, environment, options, .. } = *self;
        let (mut session, data) = (Owned(null_mut(), api.ReleaseSession), model.as_ptr().cast());
        // SAFETY: the handles are live, and the session copies what it needs of the model.
        unsafe {
            succeeded(api, (api.SetIntraOpNumThreads)(options, threads as i32))?;
            succeeded(api, (api.CreateSessionFromArray)(environment, data, model.len(), options, &mut session.0))?
        };
        Ok(session)
    }

    /// A matrix that points to `data`.
    fn tensor(&self, data: *mut [u8], shape: [usize; 2], element: DataType) -> Result<Owned<OrtValue>> {
        let Self { api, memory, .. } = *self;
        let (mut value, shape) = (Owned(null_mut(), api.ReleaseValue), shape.map(|size| size as i64));
        let create = api.CreateTensorWithDataAsOrtValue;
        // SAFETY: this reads only the shape, which it checks against the length.
        unsafe { succeeded(api, create(memory, data.cast(), data.len(), shape.as_ptr(), 2, element, &mut value.0))? };
        Ok(value)
    }

    fn call<'a>(&'a self, problem: &'a Problem, model: &[u8], [x_type, y_type]: [DataType; 2]) -> Result<Call<'a>> {
        let [m, n, k] = problem.case.shape;
        let session = self.session(model, problem.case.threads)?;
        let x = self.tensor(std::ptr::from_ref(problem.x.as_slice()).cast_mut(), [m, k], x_type)?;
        let (input, output) = (onnx::INPUT.as_ptr(), onnx::OUTPUT.as_ptr());
        // Not `repeated`, so that Y is wrapped once for all the calls of a turn.
        Ok(Box::new(move |y, repeats| {
            let (session, x, mut y) = (&session, &x, self.tensor(y.as_mut_slice(), [m, n], y_type)?);
            // SAFETY: the handles are live, X is only read, and Y is borrowed mutably.
            (0..repeats).try_for_each(|_| unsafe {
                let x = x.0.cast_const();
                succeeded(self.api, (self.api.Run)(session.0, null(), &input, &x, 1, &output, 1, &mut y.0))
            })
        }))
    }
}

impl Peer for OnnxRuntime {
    fn prepare<'a>(&'a self, problem: &'a Problem) -> Result<Option<Call<'a>>> {
        let (x_type, w_type) = match problem.case.types {
            (U8, I8) if self.shifts_weights => (UINT8, UINT8),
            _ if self.shifts_weights => return Ok(None),
            (F32, Grouped(grouping)) => {
                return self.call(problem, &onnx::matmul_n_bits(problem, grouping), [FLOAT; 2]).map(Some);
            }
            (U8, U8) => (UINT8, UINT8),
            (U8, I8) => (UINT8, INT8),
            (I8, I8) => (INT8, INT8),
            _ => return Ok(None),
        };
        let shape @ [_, n, k] = problem.case.shape;
        let ([_, [row, column], _], w) = (problem.case.strides(), problem.w.as_slice::<u8>());
        let zero = self.shifts_weights.then_some(128);
        let stored = (0..k * n).map(|index| w[index / n * row + index % n * column]);
        let weights: Vec<_> = stored.map(|weight| weight.wrapping_add(zero.unwrap_or(0))).collect();
        let types = [x_type, w_type, INT32].map(|element| element as usize);
        self.call(problem, &onnx::matmul_integer(shape, types, &weights, zero), [x_type, INT32]).map(Some)
    }

    fn packs(&self) -> bool {
        true
    }
}

/// # Safety
/// `status` has just come from a function of `api`.
unsafe fn succeeded(api: &OrtApi, OrtStatusPtr(status): OrtStatusPtr) -> Result<()> {
    if status.is_null() {
        return Ok(());
    }
    let status = Owned(status, api.ReleaseStatus);
    // SAFETY: the message is a C string that lives as long as the status.
    bail!("{}", unsafe { CStr::from_ptr((api.GetErrorMessage)(status.0)) }.to_string_lossy())
}
