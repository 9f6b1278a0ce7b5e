//! As much as ndarray's tests need of `ndarray-gen`, which is unpublished.

pub mod array_builder {
    use ndarray::{Array, Dimension, IntoDimension, Order, ShapeBuilder};
    use num_traits::Num;

    /// Makes an array that counts up from 0 in memory.
    pub struct ArrayBuilder<D>(D, Order);

    impl<D: Dimension> ArrayBuilder<D> {
        pub fn new(shape: impl IntoDimension<Dim = D>) -> Self {
            Self(shape.into_dimension(), Order::RowMajor)
        }

        pub fn memory_order(self, order: Order) -> Self {
            Self(self.0, order)
        }

        pub fn build<T: Num + Copy>(self) -> Array<T, D> {
            let counts = std::iter::successors(Some(T::zero()), |&count| Some(count + T::one()));
            let elements = counts.take(self.0.size()).collect();
            Array::from_shape_vec(self.0.set_f(self.1.is_column_major()), elements).expect("the sizes agree")
        }
    }
}
