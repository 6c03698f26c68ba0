//! What virglrenderer 0.10 lacks, or translates wrongly.

use crate::opcode::{Meaning, Type};
use crate::*;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

/// The names of what a program uses that virglrenderer would refuse or get wrong, each once.
pub fn beyond_virgl(program: &Program) -> Vec<String> {
    let mut found = Vec::new();
    for item in &program.items {
        let name = match item {
            Item::Property(name, _) => lacks_property(*name).then(|| name.to_string()),
            Item::Declaration(it) => {
                it.semantic.filter(|semantic| lacks_semantic(it.file, semantic.name)).map(|it| it.name.to_string())
            }
            Item::Immediate(it) => {
                (it.ty.words() > 1 || it.words.len() < 4).then(|| "immediates other than four words".into())
            }
            Item::Instruction(it) => flaw(it),
        };
        found.extend(name.filter(|name| !found.contains(name)));
    }
    let has = |opcodes: [Opcode; 2]| {
        program.instructions().any(|it| opcodes.contains(&it.opcode) && it.registers().all(|it| it.file != File::Image))
    };
    if has([Opcode::ATOMIMIN, Opcode::ATOMIMAX]) && has([Opcode::ATOMUMIN, Opcode::ATOMUMAX]) {
        found.push("signed atomics beside unsigned ones".into());
    }
    found
}

fn lacks_property(name: PropertyName) -> bool {
    use PropertyName::*;
    matches!(name, ProhibitClipPlanes | WindowSpacePosition | PostDepthCoverage | NextShader | LegacyMath)
        || matches!(name, BlitAmd | UserDataAmd | LayerViewportRelative)
}

fn lacks_semantic(file: File, name: SemanticName) -> bool {
    use SemanticName::*;
    let is_known = matches!(
        name,
        InstanceId | VertexId | HelperInvocation | SampleId | SamplePosition | InvocationId | SampleMask
    ) || matches!(
        name,
        PrimitiveId | TessCoord | VerticesIn | TessOuter | TessInner | ThreadId | BlockId | GridSize
    );
    file == File::SystemValue && !is_known || name == ViewportMask
}

fn lacks_opcode(info: &Info) -> bool {
    use Opcode as O;
    const MISSING: &[Opcode] = &[
        O::FMA,
        O::DFMA,
        O::LDEXP,
        O::DLDEXP,
        O::DFRACEXP,
        O::DSQRT,
        O::ARR,
        O::TEX_LZ,
        O::TXF_LZ,
        O::SAMPLE_INFO,
        O::SAMPLE_POS,
        O::PK2H,
        O::PK2US,
        O::PK4B,
        O::PK4UB,
        O::UP2H,
        O::UP2US,
        O::UP4B,
        O::UP4UB,
        O::ATOMFADD,
        O::ATOMINC_WRAP,
        O::ATOMDEC_WRAP,
        O::CONT,
        O::SWITCH,
        O::CAL,
        O::BGNSUB,
        O::DEMOTE,
        O::READ_HELPER,
        O::IMG2HND,
        O::SAMP2HND,
        O::VOTE_ANY,
        O::VOTE_ALL,
        O::VOTE_EQ,
        O::BALLOT,
        O::READ_FIRST,
        O::READ_INVOC,
    ];
    match info.meaning {
        Meaning::Scalar((sources, result), _) if sources[0] == Type::Long || result == Type::Long => true,
        Meaning::Texture(_) if !info.samples => true,
        _ if info.opcode.number().is_none() => !matches!(info.opcode, O::SUB | O::ABS | O::XPD | O::DPH | O::SCS),
        _ => MISSING.contains(&info.opcode),
    }
}

fn flaw(it: &Instruction) -> Option<String> {
    use Opcode as O;
    let opcode = it.opcode;
    if lacks_opcode(opcode.info()) {
        return Some(opcode.to_string());
    }
    if it.registers().any(|register| {
        register.file == File::Constant && register.unit().indirect.is_some() && register.unit().base != 1
    }) {
        return Some("an index into constant buffers that does not start at 1".into());
    }
    let mask = it.dsts.first()?.mask;
    // Whether each written channel gets what TGSI says if it takes the entry that `taken` gives for its rank.
    let agrees = |srcs: &[Src], taken: fn(usize) -> usize| {
        srcs.iter().all(|src| {
            mask.channels().enumerate().all(|(rank, channel)| src.swizzle[channel] == src.swizzle[taken(rank)])
        })
    };
    let is_right = match opcode {
        O::NOT | O::INEG | O::BREV | O::POPC | O::LSB | O::IMSB | O::UMSB => agrees(&it.srcs, |rank| rank),
        O::IBFE | O::UBFE | O::BFI => {
            let (values, field) = it.srcs.split_at(it.srcs.len().saturating_sub(2));
            agrees(values, |rank| rank) && agrees(field, |_| 0)
        }
        _ => has_plain_doubles(it, mask),
    };
    (!is_right).then(|| format!("{opcode} with channels that differ"))
}

/// It computes one double, rightly only in `xy`, and applies the swizzle of a double twice.
fn has_plain_doubles(it: &Instruction, mask: Mask) -> bool {
    let Meaning::Scalar((sources, result), _) = it.opcode.info().meaning else { return true };
    let is_stable = |src: &Src| src.swizzle[..2].iter().all(|&channel| src.swizzle[usize::from(channel)] == channel);
    let reads_rightly = sources[0] != Type::Double || it.srcs.iter().all(is_stable);
    match (sources[0], result) {
        (_, Type::Double) => reads_rightly && mask == Mask(0b11),
        (Type::Double, _) => reads_rightly && matches!(mask, Mask(0b01 | 0b10)),
        _ => true,
    }
}
