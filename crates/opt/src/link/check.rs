//! Refuses stages that do not fit together.

use super::feeds;
use super::table::{Table, is_varying, places_of};
use super::thin::inputs_read;
use crate::Error;
use alloc::format;
use alloc::string::String;
use tepui_ir::{IoVariable, NumberKind, Shader, Slot, Stage};

pub(crate) fn check_pipeline(shaders: &[Shader]) -> Result<(), Error> {
    for (producer, consumer) in shaders.iter().zip(shaders.iter().skip(1)) {
        if producer.stage >= consumer.stage || consumer.stage == Stage::Compute {
            return Err(Error::StageOrder { first: producer.stage, second: consumer.stage });
        }
        if feeds(producer.stage, consumer.stage) {
            check_variables(producer, consumer)?;
        }
    }
    Ok(())
}

/// An input that is read has an output in the stage before, which holds the same kind of number.
fn check_variables(producer: &Shader, consumer: &Shader) -> Result<(), Error> {
    let mut declared = Table::<Option<&IoVariable>>::default();
    for output in producer.outputs.iter().filter(|output| is_varying(output.slot)) {
        places_of(output).for_each(|place| declared[place] = Some(output));
    }
    let read = inputs_read(&consumer.func);
    let number = |variable: &IoVariable| (variable.width, variable.kind == NumberKind::Float);
    for input in &consumer.inputs {
        // OpenGL lets its own varyings go unwritten.
        let is_needed = is_varying(input.slot) && !input.name.starts_with("gl_") && places_of(input).any(|it| read[it]);
        if is_needed && places_of(input).all(|it| declared[it].is_none()) {
            let output = format!("the {} shader has no output there", producer.stage);
            return Err(Error::Mismatch { input: describe(consumer, "input", input), output });
        }
        let mut sources = places_of(input).filter(|&place| read[place]).filter_map(|place| declared[place]);
        if let Some(output) = sources.find(|output| number(output) != number(input)) {
            let (input, output) = (describe(consumer, "input", input), describe(producer, "output", output));
            return Err(Error::Mismatch { input, output });
        }
    }
    Ok(())
}

fn describe(shader: &Shader, role: &str, variable: &IoVariable) -> String {
    let name = if variable.name.is_empty() { String::new() } else { format!(" `{}`", variable.name) };
    let place = match variable.slot {
        Slot::Location(index) | Slot::Patch(index) => format!("location {index}"),
        slot => format!("{slot}"),
    };
    let numbers = if variable.kind == NumberKind::Float { "floats" } else { "integers" };
    format!("the {} shader's {role}{name} at {place} holds {}-bit {numbers}", shader.stage, variable.width.bits())
}
