//! `tepui man` and `tepui completions`, made from the definition of the command line.

use crate::failure::{Failure, Outcome, Status};
use crate::files;
use clap::Command;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};
use std::io;

pub fn completions(mut command: Command, shell: clap_complete::Shell) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "tepui", &mut script);
    files::print(script).map(|()| Status::Done)
}

/// One page, with a section for each subcommand.
pub fn page(command: Command) -> Outcome {
    let mut command = command.disable_help_subcommand(true);
    command.build();
    files::print(render(&command).map_err(Failure::bug)?).map(|()| Status::Done)
}

fn render(command: &Command) -> io::Result<Vec<u8>> {
    let (man, mut page) = (Man::new(command.clone()), Vec::new());
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    man.render_synopsis_section(&mut page)?;
    man.render_description_section(&mut page)?;
    examples(command).to_writer(&mut page)?;
    for subcommand in command.get_subcommands() {
        let (man, mut parts) = (Man::new(subcommand.clone()), Vec::new());
        man.render_synopsis_section(&mut parts)?;
        man.render_options_section(&mut parts)?;
        let about = subcommand.get_about().map(ToString::to_string).unwrap_or_default();
        Roff::new()
            .control("SH", [&*subcommand.get_name().to_uppercase()])
            .text([roman(about)])
            .to_writer(&mut page)?;
        page.extend(String::from_utf8_lossy(&parts).replace(".SH ", ".SS ").bytes());
        examples(subcommand).to_writer(&mut page)?;
    }
    Ok(page)
}

fn examples(command: &Command) -> Roff {
    let (text, mut roff) = (command.get_after_help().map(ToString::to_string).unwrap_or_default(), Roff::new());
    roff.control("PP", []).control("nf", []).text([roman(text)]).control("fi", []);
    roff
}
