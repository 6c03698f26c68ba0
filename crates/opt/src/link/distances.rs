//! Cull distances lie behind the clip distances, of which a stage may declare fewer than the one before it writes.

use crate::Error;
use alloc::format;
use tepui_ir::{Io, Op, Shader, Slot};

/// Makes `consumer` read its cull distances where `producer` puts them.
pub(crate) fn align_cull_distances(producer: &Shader, consumer: &mut Shader) -> Result<(), Error> {
    let (written, modes) = (producer.modes.clip_distances, &mut consumer.modes);
    if modes.input_cull_distances == 0 || modes.input_clip_distances == written {
        return Ok(());
    }
    let declared = core::mem::replace(&mut modes.input_clip_distances, written);
    for position in 0..consumer.func.body.len() {
        let value = consumer.func.body[position];
        let (Op::LoadInput(io) | Op::Interpolate(io, _)) = &mut consumer.func[value].op else { continue };
        let Slot::Distance(slot) = io.slot else { continue };
        let Some(cull) = (4 * slot + io.component).checked_sub(declared) else { continue };
        if io.span > 1 || written + cull >= 8 {
            return Err(Error::Mismatch {
                input: format!("the {} shader reads `gl_CullDistance` after {declared} clip distances", consumer.stage),
                output: format!("the {} shader writes {written}", producer.stage),
            });
        }
        *io = Io { slot: Slot::Distance((written + cull) / 4), component: (written + cull) % 4, span: 1 };
    }
    Ok(())
}
