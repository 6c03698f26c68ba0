//! JSON, and its schema. Bytes are a string of hexadecimal digits.

use super::VERSION;
use super::model::{Type, Value};
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use heck::ToSnakeCase;
use serde::{Serialize, Serializer};
use serde_json::{Map, json};

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Number(number) | Self::Word(number) => number.serialize(out),
            Self::Flag(flag) => flag.serialize(out),
            Self::Text(text) => text.serialize(out),
            Self::Bytes(bytes) => bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>().serialize(out),
            Self::Choice(choice, index) => choice.variants[*index].to_snake_case().serialize(out),
            Self::Record(record, values) => out.collect_map(record.fields.iter().map(|field| field.name).zip(values)),
            Self::List(_, values) => values.serialize(out),
            Self::Optional(_, value) => value.serialize(out),
        }
    }
}

pub fn text(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect("all keys are strings") + "\n"
}

pub fn schema(root: Type) -> String {
    let definitions = root.definitions().into_iter().filter_map(|ty| Some((ty.name()?.into(), definition(ty))));
    let mut schema = reference(root);
    schema["$schema"] = "https://json-schema.org/draft/2020-12/schema".into();
    schema["$defs"] = definitions.collect::<Map<_, _>>().into();
    schema["properties"] = json!({ "version": { "const": VERSION } });
    text(&schema)
}

fn reference(ty: Type) -> serde_json::Value {
    ty.name().map_or_else(|| definition(ty), |name| json!({ "$ref": format!("#/$defs/{name}") }))
}

fn definition(ty: Type) -> serde_json::Value {
    match ty {
        Type::Number => json!({ "type": "integer" }),
        Type::Flag => json!({ "type": "boolean" }),
        Type::Text => json!({ "type": "string" }),
        Type::Bytes => json!({ "type": "string", "contentEncoding": "base16" }),
        Type::List(item) => json!({ "type": "array", "items": reference(*item) }),
        Type::Optional(inner) => json!({ "anyOf": [reference(*inner), { "type": "null" }] }),
        Type::Choice(choice) => {
            json!({ "enum": choice.variants.iter().map(|one| one.to_snake_case()).collect::<Vec<_>>() })
        }
        Type::Record(record) => {
            let properties = record.fields.iter().map(|field| {
                let mut property = reference(field.ty);
                if !field.about.is_empty() {
                    property["description"] = field.about.into();
                }
                (field.name.into(), property)
            });
            let required: Vec<_> = record.fields.iter().map(|field| field.name).collect();
            json!({ "type": "object", "properties": properties.collect::<Map<_, _>>(), "required": required })
        }
    }
}
