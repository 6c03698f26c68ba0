//! Lays baked values out in memory, as a C compiler lays out the structures that the header defines for them.

use std::ffi::c_uint;
use std::ptr;
use tepui::internal::model::{Type, Value};

/// Blocks of memory that stay where they are.
#[derive(Default)]
pub struct Arena(Vec<Vec<u64>>);

impl Arena {
    pub fn keep_with_zero(&mut self, bytes: &[u8]) -> *const u8 {
        let (whole, rest) = bytes.as_chunks();
        let mut last = [0; 8];
        last[..rest.len()].copy_from_slice(rest);
        let block: Vec<_> = whole.iter().copied().chain([last]).map(u64::from_ne_bytes).collect();
        let address = block.as_ptr().cast();
        self.0.push(block);
        address
    }

    /// An array of `values`, or null if there are none.
    pub fn lay_out(&mut self, values: &[Value]) -> *const u8 {
        let mut array = Vec::new();
        values.iter().for_each(|value| self.append(&mut array, value));
        self.keep(&array)
    }

    fn keep(&mut self, bytes: &[u8]) -> *const u8 {
        if bytes.is_empty() { ptr::null() } else { self.keep_with_zero(bytes) }
    }

    fn append(&mut self, out: &mut Vec<u8>, value: &Value) {
        match value {
            Value::Number(number) | Value::Word(number) => scalar(out, &number.to_ne_bytes()),
            Value::Flag(flag) => scalar(out, &[u8::from(*flag)]),
            Value::Choice(_, index) => scalar(out, &(*index as c_uint).to_ne_bytes()),
            Value::Text(text) => pointer(out, self.keep_with_zero(text.as_bytes())),
            Value::Bytes(bytes) => list(out, self.keep(bytes), bytes.len()),
            Value::List(_, values) => list(out, self.lay_out(values), values.len()),
            Value::Optional(_, value) => pointer(out, self.lay_out(value.as_deref().map_or(&[], std::slice::from_ref))),
            Value::Record(record, values) => {
                let alignment = alignment(Type::Record(record));
                pad(out, alignment);
                values.iter().for_each(|value| self.append(out, value));
                pad(out, alignment);
            }
        }
    }
}

fn alignment(ty: Type) -> usize {
    match ty {
        Type::Flag => 1,
        Type::Number | Type::Choice(_) => 4,
        Type::Text | Type::Bytes | Type::List(_) | Type::Optional(_) => size_of::<usize>(),
        Type::Record(record) => record.fields.iter().map(|field| alignment(field.ty)).fold(1, usize::max),
    }
}

fn pad(out: &mut Vec<u8>, alignment: usize) {
    out.resize(out.len().next_multiple_of(alignment), 0);
}

fn scalar(out: &mut Vec<u8>, bytes: &[u8]) {
    pad(out, bytes.len());
    out.extend(bytes);
}

fn pointer(out: &mut Vec<u8>, address: *const u8) {
    scalar(out, &address.expose_provenance().to_ne_bytes());
}

fn list(out: &mut Vec<u8>, address: *const u8, count: usize) {
    pointer(out, address);
    scalar(out, &(count as u32).to_ne_bytes());
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::io::Write;
    use std::process::{Command, Stdio};
    use tepui::internal::model::Baked;

    fn empty(ty: Type) -> Value {
        match ty {
            Type::Number => Value::Number(0),
            Type::Flag => Value::Flag(false),
            Type::Text => Value::Text(String::new()),
            Type::Bytes => Value::Bytes(Vec::new()),
            Type::Choice(choice) => Value::Choice(choice, 0),
            Type::Record(record) => Value::Record(record, record.fields.iter().map(|field| empty(field.ty)).collect()),
            Type::List(item) => Value::List(*item, Vec::new()),
            Type::Optional(inner) => Value::Optional(*inner, None),
        }
    }

    #[test]
    fn the_c_compiler_agrees_on_where_each_field_ends() {
        let mut source = format!("#include <stddef.h>\n{}", tepui::internal::c_types());
        for ty in tepui::baked::Pipeline::TYPE.definitions() {
            let Type::Record(record) = ty else { continue };
            let (name, mut arena) = (tepui::internal::c_name(ty), Arena::default());
            let (mut fields, mut whole) = (Vec::new(), Vec::new());
            for field in record.fields {
                arena.append(&mut fields, &empty(field.ty));
                let suffix = if matches!(field.ty, Type::Bytes | Type::List(_)) { "_count" } else { "" };
                let end = format!("offsetof({name}, {0}{suffix}) + sizeof((({name} *)0)->{0}{suffix})", field.name);
                source += &format!("_Static_assert({end} == {}, \"\");\n", fields.len());
            }
            arena.append(&mut whole, &empty(ty));
            source += &format!("_Static_assert(sizeof({name}) == {}, \"\");\n", whole.len());
        }
        let mut cc = Command::new("cc").args(["-fsyntax-only", "-xc", "-"]).stdin(Stdio::piped()).spawn().unwrap();
        cc.stdin.take().unwrap().write_all(source.as_bytes()).unwrap();
        assert!(cc.wait().unwrap().success() && source.contains("struct tepui_kernel, simd"));
    }
}
