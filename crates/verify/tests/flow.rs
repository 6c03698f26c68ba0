//! Shaders that are nearly all control flow. Random programs seldom empty both arms of a branch, and never discard.

use fastrand::Rng;
use rayon::prelude::*;
use tepui_intel::{Options, Simd};
use tepui_ir::Shader;
use tepui_isa::Target;

const COMPUTE: &str = "shader compute
workgroup_size [64 1 1]
resource 0 \"marks\" storage_buffer
%group:32 = system[workgroup_id[0]]
%first:32 = shl %group, 6
%within:32 = system[local_invocation_index]";

const FRAGMENT: &str = "shader fragment
resource 0 \"marks\" storage_buffer
%x:32 = system[frag_coord[0]]
%y:32 = system[frag_coord[1]]
%row:32 = ftou %y
%first:32 = shl %row, 4
%within:32 = ftou %x";

/// The bits of an invocation's number that a condition sees: so it splits lanes, quads, threads or nothing.
const GRAINS: [u32; 5] = [!0, !0, !0x11, !0x3f, 0];

struct Writer {
    random: Rng,
    lines: Vec<String>,
    discards: bool,
    /// Depends on the path so far.
    trail: String,
    /// For each open loop: its counter, and the trail at each of its breaks.
    loops: Vec<(String, Vec<String>)>,
}

impl Writer {
    fn value(&mut self, bits: u32, text: String) -> String {
        let name = format!("%v{}", self.lines.len());
        self.lines.push(format!("{name}:{bits} = {text}"));
        name
    }

    fn condition(&mut self) -> String {
        let round = self.loops.last().map_or("1".into(), |(counter, _)| counter.clone());
        let (grain, factor) = (self.random.choice(GRAINS).unwrap(), self.random.u32(..) | 1);
        let seen = self.value(32, format!("and %number, {grain}"));
        let key = self.value(32, format!("iadd {seen}, {round}"));
        let hash = self.value(32, format!("imul {key}, {factor}"));
        let share = self.random.u32(1..8) << 29;
        self.value(1, format!("ult {hash}, {share}"))
    }

    fn block(&mut self, depth: u32) {
        for _ in 0..self.random.u32(..4) {
            match self.random.u32(..10) {
                0..3 if depth > 0 => self.branch(depth - 1),
                3 if depth > 0 => self.repeat(depth - 1),
                4..7 if !self.loops.is_empty() => {
                    let condition = if self.random.u32(..4) == 0 { "true".into() } else { self.condition() };
                    self.leave(&condition);
                }
                7 if self.discards => {
                    let condition = self.condition();
                    self.lines.push(format!("{} {condition}", self.random.choice(["terminate", "demote"]).unwrap()));
                }
                _ => self.mark(),
            }
        }
    }

    fn mark(&mut self) {
        let factor = self.random.u32(..) | 1;
        self.trail = self.value(32, format!("imul {}, {factor}", self.trail));
        if self.random.bool() {
            self.value(32, format!("atomic[storage[0] add] 0, %place, {}", self.trail));
        }
    }

    fn leave(&mut self, condition: &str) {
        self.lines.push(format!("break {condition}"));
        self.loops.last_mut().unwrap().1.push(self.trail.clone());
    }

    fn branch(&mut self, depth: u32) {
        let (condition, before) = (self.condition(), self.trail.clone());
        self.lines.push(format!("if {condition}"));
        self.block(depth);
        let first = std::mem::replace(&mut self.trail, before);
        self.lines.push("else".into());
        self.block(depth);
        self.lines.push("end_if".into());
        self.trail = self.value(32, format!("phi {first}, {}", self.trail));
    }

    fn repeat(&mut self, depth: u32) {
        self.lines.push("rolled loop".into());
        let top = self.lines.len();
        let counter = self.value(32, "phi 0".into());
        self.trail = self.value(32, format!("phi {}", self.trail));
        self.loops.push((counter.clone(), Vec::new()));
        self.block(depth);
        let done = self.value(1, format!("ieq {counter}, 2"));
        self.leave(&done);
        self.block(depth);
        let next = self.value(32, format!("iadd {counter}, 1"));
        self.lines[top] += &format!(", {next}");
        self.lines[top + 1] += &format!(", {}", self.trail);
        self.lines.push("end_loop".into());
        let (_, exits) = self.loops.pop().unwrap();
        self.trail = self.value(32, format!("phi {}", exits.join(", ")));
    }
}

fn shader_text(seed: u64) -> String {
    let discards = seed % 2 == 1;
    let header = if discards { FRAGMENT } else { COMPUTE };
    let start = "%number:32 = iadd %first, %within\n%place:32 = shl %number, 2\nstore[storage[0]] 0, %place, %number";
    let lines = vec![header.into(), start.into()];
    let mut writer = Writer { random: Rng::with_seed(seed), lines, discards, trail: "1".into(), loops: Vec::new() };
    writer.repeat(3);
    writer.block(3);
    format!("{}\n%last:32 = atomic[storage[0] xor] 0, %place, {}", writer.lines.join("\n"), writer.trail)
}

fn check(seed: u64) {
    let text = shader_text(seed);
    let shader: Shader = text.parse().unwrap();
    let mut random = Rng::with_seed(seed);
    let (target, simd) = (*random.choice(Target::ALL).unwrap(), random.choice(Simd::ALL));
    let options = Options { target, simd, optimize: random.u32(..4) != 0, verify: true, ..Options::default() };
    let result = tepui_verify::verify(vec![shader.clone()], vec![shader], &options, seed);
    let agrees = result.as_ref().is_ok_and(|comparison| comparison.differing == 0);
    assert!(agrees, "seed {seed}, {target}, {simd:?}, optimized: {}: {result:?}\n{text}", options.optimize);
}

#[test]
fn lanes_that_break_or_are_discarded_take_the_interpreters_paths() {
    let count = if std::env::var_os("TEPUI_THOROUGH").is_some() { 5000 } else { 200 };
    (0..count).into_par_iter().for_each(check);
}
