//! Edits the strings of a SPIR-V module that glslang has made.

use spirv::Op;

const HEADER_WORDS: usize = 5;

/// Copies a module. `replace` sees each instruction's opcode and operands, and says whether it wrote something else.
pub fn rewrite(module: &[u32], mut replace: impl FnMut(&mut Vec<u32>, Op, &[u32]) -> bool) -> Vec<u32> {
    let (header, mut rest) = module.split_at(HEADER_WORDS);
    let mut words = header.to_vec();
    while let Some(&first) = rest.first() {
        let instruction;
        (instruction, rest) = rest.split_at(first as usize >> 16);
        if !Op::from_u32(first & 0xffff).is_some_and(|op| replace(&mut words, op, &instruction[1..])) {
            words.extend(instruction);
        }
    }
    words
}

pub fn string(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0).collect()
}

/// Adds an instruction whose last operand is a string.
pub fn push(words: &mut Vec<u32>, op: Op, operands: &[u32], string: &[u8]) {
    let (start, length) = (words.len(), 1 + operands.len() + string.len() / 4 + 1);
    words.push((length as u32) << 16 | op as u32);
    words.extend(operands);
    words.extend(string.chunks(4).map(|bytes| bytes.iter().rfold(0, |word, &byte| word << 8 | u32::from(byte))));
    words.resize(start + length, 0);
}
