//! Multisampled storage images. Typed messages have no operand for a sample, so such an image is bound as the array of
//! its samples' slices, and once more as a texture, which knows how many samples and layers it has.

use alloc::vec::Vec;
use smallvec::SmallVec;
use tepui_ir::Width::W32;
use tepui_ir::*;

/// Runs before bindings are assigned, as it adds resources.
pub fn spread_samples(shader: &mut Shader, optimize: bool) {
    let mut textures = Vec::new();
    for index in 0..shader.resources.len() {
        let ResourceKind::StorageImage(ty @ ImageType { dim: Dim::Multisampled, .. }, format) =
            shader.resources[index].kind
        else {
            continue;
        };
        textures.push((ResourceId(index as u16), ResourceId(shader.resources.len() as u16), ty));
        shader.resources.push(Resource { kind: ResourceKind::Texture(ty), ..shader.resources[index].clone() });
        shader.resources[index].kind =
            ResourceKind::StorageImage(ImageType { dim: Dim::D2, arrayed: true, ..ty }, format);
    }
    if textures.is_empty() {
        return;
    }
    shader.func = rewrite(&shader.func, optimize, |Rewriter { b, old, .. }, value, args| {
        let Inst { op, ty, .. } = old[value];
        let image = match op {
            Op::ImageLoad(image) | Op::ImageStore(image) | Op::ImageAtomic(image, _) | Op::ImageSize(image) => image,
            Op::Texture(tex) => Image { resource: tex.texture, non_uniform: tex.non_uniform },
            _ => return None,
        };
        let &(_, texture, image_type) = textures.iter().find(|entry| entry.0 == image.resource)?;
        let tex = |kind| Tex { non_uniform: image.non_uniform, ..Tex::plain(kind, texture, image_type) };
        let mut args = SmallVec::<[Value; 10]>::from_slice(args);
        Some(match op {
            Op::Texture(query) => b.emit(Op::Texture(tex(query.kind)), ty, &args),
            Op::ImageSize(_) => {
                let level = b.u32(0);
                b.emit(Op::Texture(tex(TexKind::Size)), ty, &[args[0], args[0], level])
            }
            _ if image_type.arrayed => {
                let samples = b.emit(Op::Texture(tex(TexKind::Samples)), Type::vector(W32, 4), &[args[0]; 2]);
                let factors = [args.remove(3), b.extract(samples, 0)];
                let first_slice = b.alu(AluOp::IMul, factors);
                args[3] = b.alu(AluOp::IAdd, [first_slice, args[3]]);
                b.emit(op, ty, &args)
            }
            _ => return None,
        })
    });
}
