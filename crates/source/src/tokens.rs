//! Just enough of GLSL's lexical rules to rename words and to find directives.

/// Splits `text` into words, strings, comments, line ends and single characters, which together are all of it.
pub fn split(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let (token, rest) = text.split_at(first_length(text)?);
        text = rest;
        Some(token)
    })
}

fn first_length(text: &str) -> Option<usize> {
    let first = text.chars().next()?;
    let length = if is_word(text) {
        text.find(|c| !is_word_character(c))
    } else if let Some(comment) = text.strip_prefix("/*") {
        comment.find("*/").map(|end| end + 4)
    } else if text.starts_with("//") {
        text.find('\n')
    } else if first == '"' {
        let end = text[1..].find(['"', '\n']).filter(|&end| text[1 + end..].starts_with('"'));
        Some(end.map_or(1, |end| end + 2))
    } else {
        Some(first.len_utf8())
    };
    Some(length.unwrap_or(text.len()))
}

fn is_word_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

pub fn is_word(token: &str) -> bool {
    token.starts_with(is_word_character)
}

/// Space or a comment.
pub fn is_blank(token: &str) -> bool {
    token.trim_ascii().is_empty() || token.starts_with("//") || token.starts_with("/*")
}

/// The tokens that mean something.
pub fn significant(text: &str) -> impl Iterator<Item = &str> {
    split(text).filter(|token| !is_blank(token))
}

/// Replaces the characters that GLSL lacks by one that glslang refuses cleanly: it would stop reading at a zero, and
/// quote half of a longer character in its log. Every line then ends in `\n`.
pub fn printable(text: &str) -> String {
    let text = &text.replace("\r\n", "\n").replace('\r', "\n");
    let is_foreign = |token: &str| token.starts_with(|c: char| !c.is_ascii());
    split(text).map(|token| if is_foreign(token) { "@" } else { token }).collect::<String>().replace('\0', "@")
}
