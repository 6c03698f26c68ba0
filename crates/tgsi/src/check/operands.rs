//! Checks one instruction against its opcode, the stage and the declarations.

use super::declarations::Declared;
use crate::error::{Outcome, invalid, require};
use crate::keyword::Keyword;
use crate::opcode::{Level, Lookup, Meaning};
use crate::*;
use alloc::vec::Vec;
use tepui_ir::{Dim, Stage, TexKind};

const READABLE: &[File] =
    &[File::Temporary, File::Input, File::Output, File::Constant, File::Immediate, File::SystemValue, File::Address];
const WRITABLE: &[File] = &[File::Temporary, File::Output, File::Address, File::Null];
const MEMORIES: &[File] = &[File::Buffer, File::Image, File::Memory, File::Counter];

pub fn check(declared: &Declared, it: &Instruction) -> Outcome {
    it.check_counts()?;
    check_stage(it.opcode, declared.stage)?;
    for dst in &it.dsts {
        require!(dst.mask.0 != 0, "a destination needs at least one channel");
        check_file(it, &dst.register, if it.opcode == Opcode::STORE { MEMORIES } else { WRITABLE })?;
    }
    for (position, src) in it.srcs.iter().enumerate() {
        check_file(it, &src.register, source_files(it, position))?;
    }
    it.registers().try_for_each(|register| check_register(declared, register))?;
    let info = it.opcode.info();
    require!(!it.saturate || info.dsts > 0 && it.opcode != Opcode::STORE, "{} has no result to saturate", it.opcode);
    require!(it.label.is_none() || it.opcode.takes_label(), "{} takes no label", it.opcode);
    let accesses =
        matches!(info.meaning, Meaning::Load | Meaning::Store | Meaning::Atomic(_)) || it.opcode == Opcode::RESQ;
    require!(it.memory.is_none() || accesses, "{} takes no memory qualifiers", it.opcode);
    match info.meaning {
        Meaning::Texture(lookup) => check_lookup(declared, it, lookup),
        _ if it.texture.is_some() && !info.samples => Err(invalid!("{} takes no texture target", it.opcode)),
        _ => Ok(()),
    }
}

fn check_stage(opcode: Opcode, stage: Stage) -> Outcome {
    use Opcode as O;
    let allowed = match opcode {
        O::KILL | O::KILL_IF | O::DEMOTE | O::READ_HELPER | O::FBFETCH | O::LODQ | O::LOD => stage == Stage::Fragment,
        O::DDX | O::DDY | O::DDX_FINE | O::DDY_FINE => stage == Stage::Fragment,
        O::INTERP_CENTROID | O::INTERP_SAMPLE | O::INTERP_OFFSET => stage == Stage::Fragment,
        O::EMIT | O::ENDPRIM => stage == Stage::Geometry,
        O::BARRIER => matches!(stage, Stage::Compute | Stage::TessControl),
        _ => true,
    };
    require!(allowed, "{opcode} is not allowed in {} shaders", stage.name());
    Ok(())
}

fn source_files(it: &Instruction, position: usize) -> &'static [File] {
    use Opcode as O;
    let info = it.opcode.info();
    match (it.opcode, info.meaning, position) {
        _ if info.samples && position + 1 == info.srcs.into() => &[File::Sampler],
        (_, Meaning::Texture(_), 1) if !info.samples => &[File::View],
        (_, Meaning::Texture(lookup), 2) if !info.samples && lookup.kind.uses_sampler() => &[File::Sampler],
        (O::LOAD, _, 0) => &[File::Buffer, File::Image, File::Memory, File::Counter, File::Constant],
        (_, Meaning::Atomic(_), 0) => MEMORIES,
        (O::RESQ, ..) => &[File::Buffer, File::Image],
        (O::IMG2HND, ..) => &[File::Image],
        (O::SAMPLE_INFO | O::SAMPLE_POS, _, 0) => &[File::View, File::Temporary],
        (O::FBFETCH, ..) => &[File::Output],
        (O::INTERP_CENTROID | O::INTERP_SAMPLE | O::INTERP_OFFSET, _, 0) => &[File::Input],
        (O::EMIT | O::ENDPRIM | O::CASE | O::MEMBAR, ..) => &[File::Immediate],
        _ => READABLE,
    }
}

fn check_file(it: &Instruction, register: &Register, allowed: &[File]) -> Outcome {
    if allowed.contains(&register.file) {
        return Ok(());
    }
    let names: Vec<_> = allowed.iter().filter(|&&file| file != File::Null).map(|file| file.name()).collect();
    Err(invalid!("{} needs {} where it has {register}", it.opcode, names.join(" or ")))
}

fn check_register(declared: &Declared, register: &Register) -> Outcome {
    let Register { file, outer, index } = *register;
    for indirect in register.indirects() {
        require!(READABLE.contains(&indirect.file), "an index cannot come from {}", indirect.file);
        check_register(declared, &indirect.source().register)?;
    }
    let has_buffers = matches!(file, File::Constant | File::Counter);
    let is_varying = matches!(file, File::Input | File::Output);
    require!(outer.is_none() || has_buffers || is_varying, "{file} has one index, not two");
    require!(
        index.indirect.is_none() || !matches!(file, File::Address | File::SystemValue),
        "{file} cannot be indexed"
    );
    match file {
        File::Null => Ok(()),
        File::Immediate if index.indirect.is_some() && declared.immediates > 0 => Ok(()),
        File::Immediate if usize::try_from(index.base).is_ok_and(|index| index < declared.immediates) => Ok(()),
        _ => {
            let declaration = find(declared, register).ok_or_else(|| invalid!("{register} is not declared"))?;
            let per_vertex = declaration.is_per_vertex(declared.stage);
            require!(!per_vertex || outer.is_some(), "{register} needs a vertex, as in {file}[0]{index}");
            require!(
                per_vertex || outer.is_none() || !is_varying || is_primitive_id(declaration),
                "{register} has no vertices"
            );
            require!(
                !per_vertex || outer.is_none_or(|it| it.indirect.is_some() || (0..32).contains(&it.base)),
                "{register} names no vertex"
            );
            Ok(())
        }
    }
}

fn is_primitive_id(declaration: &Declaration) -> bool {
    declaration.semantic.is_some_and(|semantic| semantic.name == SemanticName::PrimitiveId)
}

/// The declaration that a register is in, or one that an indirect register could be in.
fn find<'a>(declared: &Declared<'a>, register: &Register) -> Option<&'a Declaration> {
    let Register { file, index, .. } = *register;
    let buffer = if matches!(file, File::Constant | File::Counter) { register.unit() } else { Index::direct(0) };
    let exact = || declared.covering(file, buffer.base.try_into().ok()?, index.base.try_into().ok()?).next();
    let in_buffer =
        |it: &&Declaration| buffer.indirect.is_some() || i32::from(it.buffer.unwrap_or(0)) == buffer.base.into();
    match index.indirect {
        Some(Indirect { array: array @ 1.., .. }) => declared.of_file(file).find(|it| it.array == Some(array)),
        // Mesa declares MEMORY[1] and then uses MEMORY[0].
        None if buffer.indirect.is_none() && file != File::Memory => exact(),
        _ => exact().or_else(|| declared.of_file(file).find(in_buffer)),
    }
}

fn check_lookup(declared: &Declared, it: &Instruction, Lookup { kind, level }: Lookup) -> Outcome {
    let opcode = it.opcode;
    let offsets = it.texture.as_ref().map_or(&[][..], |texture| &texture.offsets);
    offsets.iter().try_for_each(|offset| check_file(it, &offset.register, READABLE))?;
    let gathers = matches!(kind, TexKind::Gather(_));
    require!(offsets.len() <= 1 || gathers && offsets.len() == 4, "{opcode} cannot have {} offsets", offsets.len());
    let target = match (opcode.info().samples, &it.texture) {
        (true, Some(texture)) if texture.target != Target::Unknown => texture.target,
        (true, _) => return Err(invalid!("{opcode} needs a texture target after its sampler, such as 2D")),
        (false, _) => match find(declared, &it.srcs[1].register).map(|view| view.resource) {
            Some(ResourceType::View { target, .. }) => target,
            _ => return Err(invalid!("{opcode} needs a view with a target")),
        },
    };
    let is_filterable = !matches!(target.dim(), Dim::Buffer | Dim::Multisampled);
    let channels = target.coords() + usize::from(target.is_shadow());
    let fits = match kind {
        TexKind::Fetch | TexKind::Size | TexKind::Samples => true,
        TexKind::Gather(_) => matches!(target.dim(), Dim::D2 | Dim::Cube),
        TexKind::QueryLod => is_filterable,
        _ if level == Level::Channel(3) || opcode == Opcode::TXP => is_filterable && channels < 4,
        _ => is_filterable && (channels < 5 || it.srcs.len() == 3 || !opcode.info().samples),
    };
    require!(fits, "{opcode} cannot read a {target} target");
    require!(
        offsets.is_empty() || !matches!(target.dim(), Dim::Cube | Dim::Buffer),
        "a {target} target takes no offset"
    );
    Ok(())
}
