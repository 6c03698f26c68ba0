//! The commands that only piglit's `shader_runner` has, or that mean something else there.

use super::commands::Parser;
use super::formats;
use super::words::Words;
use crate::error::{Result, bail};
use crate::script::{BlockChoice, Data, Op, Part, Pattern, Place, UniformWrite, Unit, Variant};
use crate::values::{Layout, Scalar, Type, Values};
use tepui_driver::{ImageKind, Shape};
use tepui_intel::Descriptor;
use tepui_ir::Stage;
use tepui_isa::state::Format;

const RGBW: [[f32; 4]; 4] = [[1.0, 0.0, 0.0, 1.0], [0.0, 1.0, 0.0, 1.0], [0.0, 0.0, 1.0, 1.0], [1.0; 4]];
const RGBA8: Format = Format::R8G8B8A8_UNORM;

/// The kind of image, and whether its size ends in a number of layers.
type Target = (ImageKind, bool);
const ARRAYS: [(&str, Target); 2] = [("1DArray", (ImageKind::D1, true)), ("2DArray", (ImageKind::D2, true))];
const PLAIN: Target = (ImageKind::D2, false);
const SHADOWS: [(&str, Target); 5] = [
    ("shadow1D", (ImageKind::D1, false)),
    ("shadow2D", PLAIN),
    ("shadowRect", PLAIN),
    ("shadow1DArray", (ImageKind::D1, true)),
    ("shadow2DArray", (ImageKind::D2, true)),
];

fn solid(color: [f32; 4]) -> Pattern {
    Box::new(move |_, _| color.map(f32::to_bits))
}

/// From the bottom left, row by row.
fn quadrants(shape: Shape, colors: [[f32; 4]; 4]) -> Pattern {
    Box::new(move |[x, y], _| {
        colors[usize::from(x >= shape.width / 2) + 2 * usize::from(y >= shape.height / 2)].map(f32::to_bits)
    })
}

fn unit(words: &mut Words) -> Result<Descriptor> {
    words.integer().map(|unit| Unit::Texture.slot(unit))
}

fn format(words: &mut Words) -> Result<Format> {
    words.parse("an internal format", formats::opengl)
}

fn shape(words: &mut Words, (kind, layered): Target, format: Format) -> Result<Shape> {
    let width = words.integer()?;
    let height = if kind == ImageKind::D2 { words.integer()? } else { 1 };
    let slices = if layered { words.integer()? } else { 1 };
    Ok(Shape { kind, slices, ..Shape::flat(format, [width, height]) })
}

impl Parser<'_> {
    /// Returns whether `first` starts such a command.
    pub(super) fn piglit_command(&mut self, first: &str, words: &mut Words) -> Result<bool> {
        match first {
            "uniform" => self.uniform(words)?,
            "ubo" if words.eat("array") => self.block.element = words.expect("index").and_then(|()| words.integer())?,
            "block" => match words.optional("binding")? {
                Some(binding) => self.block.binding = Some(binding),
                None => self.block.offset = Some(words.expect("offset").and_then(|()| words.integer())?),
            },
            "ortho" => self.ortho(words)?,
            "link" => {
                words.expect("success")?;
                let compute = self.script.sections.iter().all(|section| section.stage == Stage::Compute);
                self.push(Op::Link(Variant { compute, ..self.variant.clone() }));
            }
            "enable" => self.state.clip_planes |= clip_plane(words)?,
            "disable" => self.state.clip_planes &= !clip_plane(words)?,
            // Each draw ends before the next starts.
            "memory" => words.expect("barrier").map(|()| words.skip_rest())?,
            "atomic" => self.atomic(words)?,
            "probe" if words.eat("atomic") => {
                let offset = words.expect("counter").and_then(|()| counter_bytes(words))?;
                let ty = Type { scalar: Scalar::UINT, rows: 1, columns: 1 };
                self.probe_buffer(Unit::AtomicCounters.slot(0), offset, ty, words)?;
            }
            "texture" => self.texture(words)?,
            "texparameter" => {
                let Some(slot) = self.active_texture else { bail!("no texture has been made") };
                words.word("a target").and_then(|_| self.sampler(slot, words))?;
            }
            "image" => self.image_texture(words)?,
            "fb" => {
                ["tex", "2d"].into_iter().try_for_each(|word| words.expect(word))?;
                self.push(Op::DrawTo(unit(words)?));
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// piglit reads as many numbers as the type has, as C would: one that is missing is 0, and a suffix is ignored.
    fn uniform(&mut self, words: &mut Words) -> Result<()> {
        let (ty, name) = (words.ty()?, words.word("a name")?.into());
        let suffixed = |word: &str| ty.scalar.parse(word.trim_end_matches(['u', 'U', 'l', 'L', 'f', 'F']));
        let mut bits = words.list(|words| {
            words.parse("a number that fits the type", |word| ty.scalar.parse(word).or_else(|| suffixed(word)))
        })?;
        bits.resize(ty.components() as usize, 0);
        self.push(Op::Uniform(UniformWrite { name, values: Values { ty, bits }, block: self.block }));
        Ok(())
    }

    fn ortho(&mut self, words: &mut Words) -> Result<()> {
        let [width, height] = self.script.setup.size.map(|length| length as f32);
        let [left, right, bottom, top] =
            if words.is_empty() { [0.0, width, 0.0, height] } else { words.array(Words::float)? };
        let matrix = [
            [2.0 / (right - left), 0.0, 0.0, 0.0],
            [0.0, 2.0 / (top - bottom), 0.0, 0.0],
            [0.0, 0.0, -1.0, 0.0],
            [(left + right) / (left - right), (bottom + top) / (bottom - top), 0.0, 1.0],
        ];
        for name in ["gl_ModelViewProjectionMatrix", "gl_ProjectionMatrix"] {
            self.push(Op::Uniform(UniformWrite {
                name: name.into(),
                values: Values::matrix(matrix),
                block: BlockChoice::default(),
            }));
        }
        Ok(())
    }

    /// `counters COUNT`, `counter buffer BUFFER COUNT` or `counter BUFFER INDEX VALUE`
    fn atomic(&mut self, words: &mut Words) -> Result<()> {
        let several = words.one_of(&[("counters", true), ("counter", false)])?;
        let sizing = several || words.eat("buffer");
        let buffer = Unit::AtomicCounters.slot(if several { 0 } else { words.integer()? });
        let bytes = counter_bytes(words)?;
        if sizing {
            self.grow(buffer, bytes.into());
            return Ok(());
        }
        let value = Values::scalars(Scalar::UINT, vec![words.number(Scalar::UINT)?]);
        self.write(Place::Buffer(buffer), bytes, Data::Values(value, Layout::default()))
    }

    /// An image unit shows the texture of the same number.
    fn image_texture(&mut self, words: &mut Words) -> Result<()> {
        words.expect("texture")?;
        let (slot, format) = (unit(words)?, format(words)?);
        if self.shapes.get(&slot).is_none_or(|shape| shape.format != format) {
            bail!("unit {} has no texture of that format", slot.binding);
        }
        self.active_texture = Some(slot);
        Ok(())
    }

    fn make_texture(&mut self, slot: Descriptor, shape: Shape, parameters: &str) -> Result<()> {
        self.make_image(slot, shape);
        self.samplings.remove(&slot);
        self.active_texture = Some(slot);
        self.sampler(slot, &mut Words::new(parameters))
    }

    fn texture(&mut self, words: &mut Words) -> Result<()> {
        if let Some(target) = words.maybe(&SHADOWS) {
            let (slot, shape) = (unit(words)?, shape(words, target, Format::R24_UNORM_X8_TYPELESS)?);
            self.make_texture(slot, shape, "min nearest compare_func greater")?;
            let ramp = move |[x, _]: [u32; 2], _| [(x as f32 / (shape.width - 1) as f32).to_bits(), 0, 0, 0];
            self.push(Op::Fill(slot, Part::default(), Box::new(ramp)));
            return Ok(());
        }
        match words.word("a kind of texture")? {
            "rgbw" => self.rgbw(words),
            "checkerboard" => self.checkerboard(words),
            "integer" => self.integer_texture(words),
            "miptree" => {
                let slot = unit(words)?;
                self.make_texture(
                    slot,
                    Shape { levels: 4, ..Shape::flat(RGBA8, [8, 8]) },
                    "min nearest_mipmap_nearest",
                )?;
                for (color, level) in RGBW.into_iter().zip(0..) {
                    self.push(Op::Fill(slot, Part { level, ..Part::default() }, solid(color)));
                }
                Ok(())
            }
            "junk" => {
                let target = words.one_of(&ARRAYS)?;
                self.make_texture(unit(words)?, shape(words, target, RGBA8)?, "min nearest")
            }
            kind => bail!("unknown kind of texture `{kind}`"),
        }
    }

    fn rgbw(&mut self, words: &mut Words) -> Result<()> {
        let array = words.maybe(&ARRAYS);
        let (slot, shape) = (unit(words)?, shape(words, array.unwrap_or(PLAIN), RGBA8)?);
        let format = if words.is_empty() { RGBA8 } else { format(words)? };
        self.make_texture(slot, Shape { format, ..shape }, "min nearest")?;
        let layers = move |_, index: usize| RGBW[index / (shape.width * shape.height) as usize % 4].map(f32::to_bits);
        let pattern: Pattern = if array.is_some() { Box::new(layers) } else { quadrants(shape, RGBW) };
        self.push(Op::Fill(slot, Part::default(), pattern));
        Ok(())
    }

    fn checkerboard(&mut self, words: &mut Words) -> Result<()> {
        let (slot, _level, shape) = (unit(words)?, words.within(0..=0)?, shape(words, PLAIN, RGBA8)?);
        let (first, second) = (words.array(Words::float)?, words.array(Words::float)?);
        self.make_texture(
            slot,
            shape,
            "min nearest wrap_s clamp_to_border wrap_t clamp_to_border border_color 1 0 0 1",
        )?;
        self.push(Op::Fill(slot, Part::default(), quadrants(shape, [first, second, second, first])));
        Ok(())
    }

    fn integer_texture(&mut self, words: &mut Words) -> Result<()> {
        let (slot, size) = (unit(words)?, words.array(Words::integer)?);
        let [step, start]: [i32; 2] = words.array(Words::integer)?;
        self.make_texture(slot, Shape::flat(format(words)?, size), "min nearest")?;
        let count =
            move |[x, y]: [u32; 2], _| [y.wrapping_mul(step as u32).wrapping_add(x).wrapping_add(start as u32); 4];
        self.push(Op::Fill(slot, Part::default(), Box::new(count)));
        Ok(())
    }
}

fn counter_bytes(words: &mut Words) -> Result<u32> {
    words.within(0..=1 << 24).map(|counters| 4 * counters)
}

fn clip_plane(words: &mut Words) -> Result<u8> {
    words.parse("GL_CLIP_PLANEn or GL_CLIP_DISTANCEn", |word| {
        let index = word.strip_prefix("GL_CLIP_PLANE").or(word.strip_prefix("GL_CLIP_DISTANCE"))?;
        1u8.checked_shl(index.parse().ok()?)
    })
}
