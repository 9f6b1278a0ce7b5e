//! View operations against a model that lists every element.

use proptest::prelude::*;
use tiermul::{ErrorKind, Matmul, View};

use crate::harness::chain::{Model, Operation, chains};
use crate::harness::for_all;
use crate::harness::layout::Layout;

#[test]
fn operations_succeed_exactly_when_the_model_can_follow() {
    let layouts = prop_oneof![Just(Layout::ROW_MAJOR), Layout::inputs()];
    for_all(4000, (chains(), layouts), |((shape, seeds), layout)| {
        let placement = layout.place(&shape);
        let positions: Vec<_> = (0..placement.len as i32).collect();
        let (mut view, mut model) = (placement.view(&positions), Model::of(&placement));
        for seed in seeds {
            let operation = Operation::draw(&model.shape, seed);
            match (operation.on_view(view), model.after(&operation)) {
                (Ok(next), Some(next_model)) => (view, model) = (next, next_model),
                (Err(error), None) => prop_assert_eq!(error.kind(), ErrorKind::Layout),
                (found, expected) => panic!("{operation:?} on {view:?} gave {found:?}, not {expected:?}"),
            }
            prop_assert_eq!(view.shape(), &model.shape[..]);
            model.for_each(|index, at| assert_eq!(view.get(index), Some(at as i32), "after {operation:?}"));
        }
        Ok(())
    });
}

#[test]
fn a_rearranged_output_is_written_where_the_model_says() {
    for_all(1500, (chains(), Layout::outputs()), |((shape, seeds), layout)| {
        let placement = layout.place(&shape);
        let mut buffer = vec![0f32; placement.len];
        let (mut output, mut model) = (placement.view_mut(&mut buffer), Model::of(&placement));
        for seed in seeds {
            let operation = Operation::draw(&model.shape, seed);
            match model.after(&operation) {
                _ if matches!(operation, Operation::Broadcast(_)) => {}
                Some(next) => (output, model) = (operation.on_output(output)?, next),
                None => prop_assert!(operation.on_output(output.reborrow()).is_err(), "{:?}", operation),
            }
        }
        // Times the identity, each element receives its own number.
        let numbers: Vec<_> = (1..=model.positions.len()).map(|number| number as f32).collect();
        let (a, columns) = (View::new(&numbers, &model.shape)?, model.shape.last().copied().unwrap_or(1));
        let identity: Vec<_> = (0..columns * columns).map(|at| f32::from(at % (columns + 1) == 0)).collect();
        let (a, identity) = match model.shape.len() {
            0 => (a.insert_axis(0)?, View::new(&identity, &[1])?),
            _ => (a, View::new(&identity, &[columns, columns])?),
        };
        Matmul::new().run(a, identity, output)?;
        let mut expected = vec![0.0; placement.len];
        model.positions.iter().zip(&numbers).for_each(|(&at, &number)| expected[at] = number);
        prop_assert_eq!(buffer, expected);
        Ok(())
    });
}
