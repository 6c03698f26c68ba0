//! How a subcommand fails: the message, the place in the input, and the exit status.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use std::any::Any;
use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::Write;
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

/// The exit status. A subcommand that goes on after failures ends with the greatest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Done = 0,
    /// The input was refused, or a check failed.
    Refused = 1,
    Usage = 2,
    Bug = 3,
}

/// What a subcommand returns. With `Ok`, it has already reported whatever went wrong.
pub type Outcome = Result<Status, Failure>;

#[derive(Debug)]
pub struct Failure {
    status: Status,
    message: String,
    excerpt: Option<Box<Excerpt>>,
    help: Option<String>,
}

/// One line of a file, with the part to underline.
#[derive(Debug)]
struct Excerpt {
    path: String,
    number: usize,
    line: String,
    marked: Range<usize>,
}

/// A longer line is named and not shown: drawing it would take longer than reading the input.
const LONGEST_LINE_BYTES: usize = 4096;

const BUG_NOTE: &str = concat!(
    "this is a bug in tepui ",
    env!("CARGO_PKG_VERSION"),
    ", not in your input; please report it to tepui's maintainers with this message, the command line and the files that it names"
);

impl Failure {
    fn new(status: Status, message: impl Display) -> Self {
        Self { status, message: message.to_string(), excerpt: None, help: None }
    }

    pub fn refused(message: impl Display) -> Self {
        Self::new(Status::Refused, message)
    }

    pub fn usage(message: impl Display) -> Self {
        Self::new(Status::Usage, message)
    }

    pub fn bug(message: impl Display) -> Self {
        Self::new(Status::Bug, message)
    }

    /// Puts the name of what failed before the message.
    pub fn about(self, subject: impl Display) -> Self {
        Self { message: format!("{subject}: {}", self.message), ..self }
    }

    /// As [`Self::about`], unless the failure names it already.
    pub fn about_unless_named(self, subject: &str) -> Self {
        let is_shown = self.excerpt.as_ref().is_some_and(|excerpt| excerpt.path == subject);
        if is_shown || self.message.contains(&format!("{subject}: ")) { self } else { self.about(subject) }
    }

    /// Shows line `number` of `text`, counted from 1.
    pub fn at_line(self, path: &Path, text: &str, number: usize) -> Self {
        match text.lines().nth(number.wrapping_sub(1)) {
            Some(line) => self.at(path, number, line),
            None => self.about(format_args!("{}:{number}", path.display())),
        }
    }

    /// Shows `line`, which is line `number` of the file.
    pub fn at(self, path: &Path, number: usize, line: &str) -> Self {
        let line = line.trim_end();
        let marked = line.len() - line.trim_start().len()..line.len();
        self.marking(path, number, line, marked)
    }

    /// Shows the line of `text` where the bytes `span` start, and underlines them. `path` may be empty.
    pub fn at_span(self, path: &Path, text: &str, span: Range<usize>) -> Self {
        let start = text[..span.start].rfind('\n').map_or(0, |newline| newline + 1);
        let line = text[start..].split('\n').next().unwrap_or_default();
        let number = text[..start].matches('\n').count() + 1;
        self.marking(path, number, line, span.start - start..line.len().min(span.end - start))
    }

    fn marking(self, path: &Path, number: usize, line: &str, marked: Range<usize>) -> Self {
        if line.len() > LONGEST_LINE_BYTES {
            return self.about(format_args!("{}:{number}", path.display()));
        }
        let excerpt = Excerpt { path: path.display().to_string(), number, line: line.into(), marked };
        Self { excerpt: Some(excerpt.into()), ..self }
    }

    /// Says what to do about it.
    pub fn help(self, help: String) -> Self {
        Self { help: Some(help), ..self }
    }

    /// Prints the failure on standard error.
    pub fn report(&self) -> Status {
        show(self.group());
        self.status
    }

    fn group(&self) -> Group<'_> {
        let mut group = Group::with_title(Level::ERROR.primary_title(&self.message));
        if let Some(Excerpt { path, number, line, marked }) = self.excerpt.as_deref() {
            let mark = AnnotationKind::Primary.span(marked.clone());
            let path = Some(path).filter(|path| !path.is_empty());
            group = group.element(Snippet::source(line).path(path).line_start(*number).annotation(mark));
        }
        if let Some(help) = &self.help {
            group = group.element(Level::HELP.message(help));
        }
        if self.status == Status::Bug {
            group = group.element(Level::NOTE.message(BUG_NOTE));
        }
        group
    }
}

impl From<tepui::Error> for Failure {
    fn from(error: tepui::Error) -> Self {
        let is_ours = error.kind == tepui::ErrorKind::Internal;
        let failure = if is_ours { Self::bug(error.message) } else { Self::refused(error.message) };
        match error.place {
            Some(place) => failure.at(place.file.as_ref(), place.line, &place.text),
            None => failure,
        }
    }
}

/// Tells the user something on standard error that is no failure.
pub fn note(message: impl Display) {
    show(Group::with_title(Level::NOTE.primary_title(message.to_string())));
}

fn show(group: Group) {
    // If standard error cannot be written, there is nowhere left to say so.
    let _ = writeln!(anstream::stderr().lock(), "{}", Renderer::styled().render(&[group]));
}

/// Where each panic was, by its cause: it may be caught on another thread than its own.
static PANIC_PLACES: Mutex<BTreeMap<String, String>> = Mutex::new(BTreeMap::new());

fn cause(payload: &dyn Any) -> &str {
    payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref().copied()).unwrap_or("a panic")
}

/// Silences panics, which [`catch_panic`] reports instead.
pub fn record_panics() {
    panic::set_hook(Box::new(|panic| {
        let place = panic.location().map(|place| (cause(panic.payload()).into(), format!(" at {place}")));
        PANIC_PLACES.lock().unwrap_or_else(PoisonError::into_inner).extend(place);
    }));
}

/// Turns a panic into a failure, so that one input cannot stop the rest.
pub fn catch_panic<T>(work: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        let cause = cause(&*payload);
        let place = PANIC_PLACES.lock().unwrap_or_else(PoisonError::into_inner).get(cause).cloned().unwrap_or_default();
        Err(Failure::bug(format_args!("internal error{place}: {cause}")))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use rayon::prelude::*;

    #[test]
    fn a_panic_on_any_thread_is_our_bug() {
        let default_hook = panic::take_hook();
        record_panics();
        let on_workers = || {
            (0..9)
                .into_par_iter()
                .try_for_each(|job| if job == 7 { panic!("job {job} is out of registers") } else { Ok(()) })
        };
        let failure = catch_panic(|| on_workers().map(|()| Status::Done)).unwrap_err();
        panic::set_hook(default_hook);
        let text = Renderer::plain().render(&[failure.group()]);
        assert_eq!(failure.status as u8, 3);
        for part in
            ["internal error at ", "failure.rs:", "job 7 is out of registers", "a bug in tepui", "please report"]
        {
            assert!(text.contains(part), "{text}");
        }
    }
}
