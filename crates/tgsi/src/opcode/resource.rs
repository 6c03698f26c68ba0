use super::Level::{self, Channel, Extra, Zero};
use super::Meaning::{self, Load, Special, Store};
use super::{Lookup, Update};
use tepui_ir::TexKind::{self, *};
use tepui_ir::{AluOp, AtomicOp, Builder, Value};

const W: Level = Channel(3);

opcodes! {
    "Textures, images and buffers",
    "The opcodes that sample end with a `SAMP` register, a target, and perhaps a texel offset: `TEX TEMP[0], IN[0], \
     SAMP[0], 2D, IMM[0].xyz`. Their first source holds the coordinates and then the layer. A shadow target's \
     reference comes next, but no earlier than `z`, and the comparison is returned as `(r, r, r, 1)`. Outside \
     fragment shaders an implied level of detail is 0. `SAMPLE` and its kin name an `SVIEW`, whose declaration gives \
     the target and whose swizzle applies to the result, and then a `SAMP`. Buffers and shared memory are addressed \
     in bytes, by `x`; images in texels, with a sample number in `w`.";

    /// Samples at the level of detail that the derivatives of the coordinates imply.
    TEX 52 (1, 2) Other samples "dst = sample(b, a)" = lookup(Sample, Zero);
    /// As `TEX`, for shadow cube arrays, whose reference needs a register of its own.
    TEX2 177 (1, 3) Other samples "dst = sample(c, a, reference = b.x)" = lookup(Sample, Zero);
    /// Divides the coordinates and the reference by `w`, then samples.
    TXP 54 (1, 2) Other samples "dst = sample(b, a.xyz / a.w)" = lookup(Sample, Zero);
    /// Samples with a bias on the level of detail.
    TXB 68 (1, 2) Other samples "dst = sample(b, a.xyz, bias = a.w)" = lookup(Bias, W);
    /// As `TXB`, for targets that need `w` themselves. A shadow cube array's reference is `b.y`.
    TXB2 178 (1, 3) Other samples "dst = sample(c, a, bias = b.x)" = lookup(Bias, Extra);
    /// Samples at a given level of detail.
    TXL 72 (1, 2) Other samples "dst = sample(b, a.xyz, lod = a.w)" = lookup(Lod, W);
    /// As `TXL`, for targets that need `w` themselves. A shadow cube array's reference is `b.y`.
    TXL2 179 (1, 3) Other samples "dst = sample(c, a, lod = b.x)" = lookup(Lod, Extra);
    /// Samples at level of detail 0.
    TEX_LZ 17 (1, 2) Other samples "dst = sample(b, a, lod = 0)" = lookup(Lod, Zero);
    /// Samples with given derivatives of the coordinates.
    TXD 53 (1, 4) Other samples "dst = sample(d, a, ddx = b, ddy = c)" = lookup(Grad, Zero);
    /// Reads one texel by integer coordinates, without a sampler's state. `w` is the level, or the sample.
    TXF 94 (1, 2) Other samples "dst = texel(b, a.xyz, level = a.w)" = lookup(Fetch, W);
    /// As `TXF`, from level 0.
    TXF_LZ 25 (1, 2) Other samples "dst = texel(b, a.xyz, level = 0)" = lookup(Fetch, Zero);
    /// Gathers one component of the four texels that linear filtering would blend, from level 0. `b.x` is an immediate
    /// that numbers the component. A shadow target compares each texel instead, and `b.x` is a cube array's reference.
    TG4 182 (1, 3) Other samples
        "i, j = floor(a.xy * size - 0.5)\n\
         dst = (texel(i, j + 1), texel(i + 1, j + 1), texel(i + 1, j), texel(i, j))[b.x]"
        = lookup(Gather(0), Zero);
    /// Asks which level of detail `TEX` would use, without sampling. `y` is what the derivatives give. `x` is what is
    /// left of that after the sampler's limits and its mipmap filter.
    LODQ 183 (1, 2) Other samples "lod = log2(texels per pixel at a)\ndst.xy = (level read for lod, lod)"
        = lookup(QueryLod, Zero);
    /// The size of a level, as integers: the extents and then the layers. `w` is the number of levels.
    TXQ 95 (1, 2) Other samples "dst.xyz = size(b, level = a.x)\ndst.w = levels(b)" = lookup(Size, Channel(0));
    /// How many samples a texel has.
    TXQS 104 (1, 1) Other samples "dst.x = samples(a)" = lookup(Samples, Zero);

    /// As `TEX`, with a view and a sampler that are named apart.
    SAMPLE 145 (1, 3) Other "dst = sample(b, c, a)" = lookup(Sample, Zero);
    /// As `SAMPLE`, with a bias on the level of detail.
    SAMPLE_B 148 (1, 4) Other "dst = sample(b, c, a, bias = d.x)" = lookup(Bias, Extra);
    /// As `SAMPLE`, at a given level of detail.
    SAMPLE_L 152 (1, 4) Other "dst = sample(b, c, a, lod = d.x)" = lookup(Lod, Extra);
    /// As `SAMPLE`, with given derivatives.
    SAMPLE_D 151 (1, 5) Other "dst = sample(b, c, a, ddx = d, ddy = e)" = lookup(Grad, Zero);
    /// As `SAMPLE`, comparing each texel with a reference before filtering.
    SAMPLE_C 149 (1, 4) Other "dst = sample(b, c, a, reference = d.x)" = lookup(Sample, Zero);
    /// As `SAMPLE_C`, at level of detail 0.
    SAMPLE_C_LZ 150 (1, 4) Other "dst = sample(b, c, a, reference = d.x, lod = 0)" = lookup(Lod, Zero);
    /// As `TXF`, from a view.
    SAMPLE_I 146 (1, 2) Other "dst = texel(b, a.xyz, level = a.w)" = lookup(Fetch, W);
    /// Reads one sample of a multisampled view.
    SAMPLE_I_MS 147 (1, 3) Other "dst = texel(b, a.xyz, sample = c.x)" = lookup(Fetch, Extra);
    /// As `TG4`, from a view. The first letter of the sampler's swizzle picks the component.
    GATHER4 153 (1, 3) Other "dst = gather(b, c, a)" = lookup(Gather(0), Zero);
    /// As `LODQ`, of a view. `z` and `w` are 0.
    LOD 249 (1, 3) Other "dst.xy = level_of_detail(b, c, a)" = lookup(QueryLod, Zero);
    /// As `TXQ`, of a view, whose swizzle is ignored.
    SVIEWINFO 154 (1, 2) Other "dst.xyz = size(b, level = a.x)\ndst.w = levels(b)" = lookup(Size, Channel(0));
    /// How many samples a view has, or the colour targets if `a` is not a view. The second source is not read.
    SAMPLE_INFO 156 (1, 2) Other "dst = (samples(a), 0, 0, 0)" = Special;
    /// Where a sample lies in its pixel, from 0 to 1, in the standard pattern for a view or, if `a` is not a view, for
    /// the colour targets.
    SAMPLE_POS 155 (1, 2) Other "dst.xy = pattern[samples(a)][b.x]" = Special;
    /// What a colour target held at this pixel before the shader ran. The source is the target's `OUT` register.
    FBFETCH 69 (1, 1) Other "dst = target(a)[position]" = Special;
    /// Makes a bindless handle of an image. tepui reads it, and refuses to compile it.
    IMG2HND 163 (1, 1) Other "dst.xy = handle(a)" = Special;
    /// Makes a bindless handle of a sampler. tepui reads it, and refuses to compile it.
    SAMP2HND 164 (1, 1) Other samples "dst.xy = handle(a)" = Special;

    /// Reads a texel of an image, or consecutive words of a buffer, of a counter buffer or of shared memory.
    LOAD 161 (1, 2) Other "image:  dst = a[b]\nbuffer: dst[i] = a[b.x + 4 * i]" = Load;
    /// Writes a texel, or the words that the mask names. The destination is the resource.
    STORE 162 (1, 2) Other "image:  dst[a] = b\nbuffer: dst[a.x + 4 * i] = b[i]" = Store;
    /// The size of a buffer in bytes, or an image's extents and layers with its samples in `w`.
    RESQ 105 (1, 1) Other "dst = size(a)" = Special;
    /// Adds to a word of a resource in one indivisible step. Like every atomic opcode, it returns what the word held
    /// before.
    ATOMUADD 167 (1, 3) Other "dst = a[b]; a[b] = dst + c.x" = atomic(AtomicOp::Add);
    /// Atomically adds a float.
    ATOMFADD 103 (1, 3) Other "dst = a[b]; a[b] = dst + c.x" = atomic(AtomicOp::FAdd);
    /// Atomically replaces a word.
    ATOMXCHG 168 (1, 3) Other "dst = a[b]; a[b] = c.x" = atomic(AtomicOp::Exchange);
    /// Atomically replaces a word if it has an expected value.
    ATOMCAS 169 (1, 4) Other "dst = a[b]; if dst == c.x: a[b] = d.x" = atomic(AtomicOp::CompareExchange);
    /// Atomically clears bits.
    ATOMAND 170 (1, 3) Other "dst = a[b]; a[b] = dst & c.x" = atomic(AtomicOp::And);
    /// Atomically sets bits.
    ATOMOR 171 (1, 3) Other "dst = a[b]; a[b] = dst | c.x" = atomic(AtomicOp::Or);
    /// Atomically inverts bits.
    ATOMXOR 172 (1, 3) Other "dst = a[b]; a[b] = dst ^ c.x" = atomic(AtomicOp::Xor);
    /// Atomically keeps the smaller, unsigned.
    ATOMUMIN 173 (1, 3) Other "dst = a[b]; a[b] = min(dst, c.x)" = atomic(AtomicOp::UMin);
    /// Atomically keeps the larger, unsigned.
    ATOMUMAX 174 (1, 3) Other "dst = a[b]; a[b] = max(dst, c.x)" = atomic(AtomicOp::UMax);
    /// Atomically keeps the smaller, signed.
    ATOMIMIN 175 (1, 3) Other "dst = a[b]; a[b] = min(dst, c.x)" = atomic(AtomicOp::IMin);
    /// Atomically keeps the larger, signed.
    ATOMIMAX 176 (1, 3) Other "dst = a[b]; a[b] = max(dst, c.x)" = atomic(AtomicOp::IMax);
    /// Atomically counts up, from `c.x` back to 0.
    ATOMINC_WRAP 250 (1, 3) Other "dst = a[b]; a[b] = dst >= c.x ? 0 : dst + 1"
        = Meaning::Atomic(Update::Computed(count_up));
    /// Atomically counts down, from 0 back to `c.x`.
    ATOMDEC_WRAP 251 (1, 3) Other "dst = a[b]; a[b] = dst == 0 or dst > c.x ? c.x : dst - 1"
        = Meaning::Atomic(Update::Computed(count_down));
}

const fn lookup(kind: TexKind, level: Level) -> Meaning {
    Meaning::Texture(Lookup { kind, level })
}

const fn atomic(op: AtomicOp) -> Meaning {
    Meaning::Atomic(Update::Native(op))
}

fn count_up(b: &mut Builder, old: Value, limit: Value) -> Value {
    let args = [b.alu(AluOp::UGe, [old, limit]), b.u32(0), b.alu_imm(AluOp::IAdd, old, 1)];
    b.alu(AluOp::Select, args)
}

fn count_down(b: &mut Builder, old: Value, limit: Value) -> Value {
    let lower = b.alu_imm(AluOp::IAdd, old, u64::MAX);
    b.alu(AluOp::UMin, [lower, limit])
}
