//! Enough of an assembler for tests to need no other: `spirv-as`'s syntax without the `Op`, and `;` between
//! instructions. A number with a point is a 32-bit float.

use spirv::*;
use std::collections::HashMap;
use std::sync::LazyLock;

/// A compute shader's declarations. `%out` is a buffer of words.
const PRELUDE: &str = r#"
    Capability Shader; %glsl = ExtInstImport "GLSL.std.450"; MemoryModel 0 1
    EntryPoint GLCompute %main "main" %index; ExecutionMode %main LocalSize 8 1 1
    Decorate %index BuiltIn LocalInvocationIndex; Decorate %out Binding 0; Decorate %words ArrayStride 4
    Decorate %block Block; MemberDecorate %block 0 Offset 0
    DECORATIONS
    %void = TypeVoid; %signature = TypeFunction %void; %bool = TypeBool; %uint = TypeInt 32 0; %float = TypeFloat 32
    %true = ConstantTrue %bool; %false = ConstantFalse %bool
    %0 = Constant %uint 0; %1 = Constant %uint 1; %2 = Constant %uint 2; %3 = Constant %uint 3
    %words = TypeRuntimeArray %uint; %block = TypeStruct %words
    %to_block = TypePointer StorageBuffer %block; %to_word = TypePointer StorageBuffer %uint
    %to_input = TypePointer Input %uint; %to_local = TypePointer Function %uint
    %out = Variable %to_block StorageBuffer; %index = Variable %to_input Input
"#;

/// A compute shader of eight invocations. `body` starts inside the first block with the invocation's number in `%i`,
/// and ends inside a block with a word in `%result`, which goes to the invocation's place in the buffer.
pub fn compute(declarations: &str, body: &str, functions: &str) -> Vec<u8> {
    let (decorations, rest): (Vec<_>, Vec<_>) = instructions(declarations).partition(|text| text.contains("Decorat"));
    let (prelude, rest) = (PRELUDE.replace("DECORATIONS", &decorations.join(";")), rest.join(";"));
    assemble(&format!(
        "{prelude} {rest}; %main = Function %void 0 %signature; %entry = Label; %i = Load %uint %index; {body}
        %place = AccessChain %to_word %out %0 %i; Store %place %result; Return; FunctionEnd; {functions}"
    ))
}

fn instructions(text: &str) -> impl Iterator<Item = &str> {
    text.split([';', '\n']).map(str::trim).filter(|instruction| !instruction.is_empty())
}

macro_rules! numbers_by_name {
    ($($enumeration:ty),*) => {
        LazyLock::new(|| {
            let mut numbers = HashMap::new();
            for number in 0..7000 {
                $(numbers.extend(<$enumeration>::from_u32(number).map(|item| (format!("{item:?}"), number)));)*
            }
            numbers
        })
    };
}

type Numbers = LazyLock<HashMap<String, u32>>;
static OPCODES: Numbers = numbers_by_name!(Op);
static CAPABILITIES: Numbers = numbers_by_name!(Capability);
static CLASSES: Numbers = numbers_by_name!(StorageClass);
static OTHERS: Numbers = numbers_by_name!(ExecutionModel, ExecutionMode, Decoration, BuiltIn, GlslStd450Op);

pub fn assemble(text: &str) -> Vec<u8> {
    let (mut ids, mut words) = (HashMap::new(), vec![MAGIC_NUMBER, 0x1_0600, 0, 0, 0]);
    for instruction in instructions(text) {
        let mut tokens: Vec<_> = instruction.split_whitespace().collect();
        if tokens.get(1) == Some(&"=") {
            let result = tokens.drain(..2).next().unwrap();
            let is_untyped = tokens[0].starts_with("Type")
                || ["Label", "ExtInstImport", "DecorationGroup", "String"].contains(&tokens[0]);
            tokens.insert(if is_untyped { 1 } else { 2 }, result);
        }
        let names = match tokens[0] {
            "Capability" => &CAPABILITIES,
            "TypePointer" | "TypeForwardPointer" | "Variable" => &CLASSES,
            _ => &OTHERS,
        };
        let start = words.len();
        words.push(*OPCODES.get(tokens[0]).expect(instruction));
        for &token in &tokens[1..] {
            let next = ids.len() as u32 + 1;
            match token.as_bytes()[0] {
                b'%' => words.push(*ids.entry(token).or_insert(next)),
                b'"' => words.extend(string(token.trim_matches('"'))),
                b'A'..=b'Z' => words.push(*names.get(token).expect(token)),
                _ if token.contains('.') => words.push(token.parse::<f32>().unwrap().to_bits()),
                _ => words.push(token.parse::<i64>().unwrap() as u32),
            }
        }
        words[start] |= ((words.len() - start) as u32) << 16;
    }
    words[3] = ids.len() as u32 + 1;
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

fn string(text: &str) -> Vec<u32> {
    let mut bytes = text.as_bytes().to_vec();
    bytes.resize(text.len() / 4 * 4 + 4, 0);
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}
