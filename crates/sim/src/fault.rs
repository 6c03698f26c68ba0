//! Why the GPU stopped, and where.

use std::fmt;

use tepui_isa::state::StateError;

pub(crate) type Result<T = ()> = std::result::Result<T, Fault>;

/// Something that would hang the hardware or give an unpredictable result, or that the simulator does not model.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault(Box<Report>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Report {
    cause: String,
    /// Innermost first: instruction, thread, packet.
    places: Vec<String>,
}

impl Fault {
    #[cold]
    pub(crate) fn new(cause: fmt::Arguments) -> Self {
        Self(Box::new(Report { cause: cause.to_string(), places: Vec::new() }))
    }

    /// Adds a place around those it has.
    #[cold]
    pub(crate) fn within(mut self, place: impl fmt::Display) -> Self {
        self.0.places.push(place.to_string());
        self
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0.cause)?;
        self.0.places.iter().try_for_each(|place| write!(f, "\n  in {place}"))
    }
}

impl std::error::Error for Fault {}

impl From<StateError> for Fault {
    fn from(error: StateError) -> Self {
        fault!("{error}")
    }
}

macro_rules! fault {
    ($($cause:tt)*) => { $crate::Fault::new(format_args!($($cause)*)) };
}

macro_rules! bail {
    ($($cause:tt)*) => { return Err($crate::fault::fault!($($cause)*)) };
}

macro_rules! ensure {
    ($condition:expr, $($cause:tt)*) => {
        if !$condition {
            $crate::fault::bail!($($cause)*);
        }
    };
}

pub(crate) use {bail, ensure, fault};
