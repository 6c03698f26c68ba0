//! `tepui targets`: lists the GPUs.

use crate::failure::{Outcome, Status};
use crate::files;
use tepui_isa::Target;

pub fn run() -> Outcome {
    let mut text = String::new();
    for &target in Target::ALL {
        text += &format!("{target}\n");
        text.extend(target.products().map(|(product, names)| format!("    {product:<12} {}\n", names.join(" "))));
    }
    files::print(text + "\n--target takes any of these names, or a PCI id such as 0x1912.\n")?;
    Ok(Status::Done)
}
