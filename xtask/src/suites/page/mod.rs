//! `--emit html` in Chromium. `checks.js` is added to each page, uses it, and leaves its verdict in the title.

use crate::context::{Context, checkout, output};
use crate::tally::Tally;
use anyhow::{Context as _, Result, ensure};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Whatever a browser could take for markup, for the end of a script, or for a reason to fetch something.
const MARKUP: &str = r#"</code></script><!-- <img src="x" onerror="alert(1)"> &lt; &amp ${x} {title} é 漢 \"#;
const NAME: &str = "<b id=\"x\">&amp;'.frag";

/// It must not reach for the network on its own account.
const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
    --disable-component-update --disable-sync --window-size=1400,800 --virtual-time-budget=60000 --dump-dom";

pub fn run(context: &Context) -> Result<Tally> {
    let (examples, marked_up) = (checkout().join("examples"), context.scratch.path().join(NAME));
    let text =
        fs::read_to_string(examples.join("lit.frag"))?.replace("albedo, uv);", &format!("albedo, uv); // {MARKUP}."));
    fs::write(&marked_up, text)?;
    let cases: [(&str, &[PathBuf], &[&str]); 3] = [
        ("pipeline", &[examples.join("lit.vert"), marked_up], &[]),
        ("loop", &[examples.join("blur.comp")], &[]),
        ("large", &[context.pipelines("kernels/bigint/bigint.comp")], &["-DWINDOW"]),
    ];
    let tally = cases.iter().map(|&(name, files, flags)| {
        let page = output(context.tepui("compile").args(files).args(flags).args(["--emit", "html"]));
        Tally::of_case(name, page.and_then(|page| check(context, name, &page)))
    });
    Ok(tally.sum())
}

fn check(context: &Context, case: &str, page: &str) -> Result<()> {
    let given = serde_json::json!({ "case": case, "markup": MARKUP, "name": NAME }).to_string().replace('<', "\\u003c");
    let checks = format!("<script>const given = {given};\n{}</script>\n<style>", include_str!("checks.js"));
    let path = context.scratch.path().join(format!("{case}.html"));
    fs::write(&path, page.replacen("<style>", &checks, 1))?;
    let document = open(&path)?;
    let title = document.split_once("<title>").and_then(|(_, rest)| rest.split_once("</title>"));
    let (verdict, _) = title.context("Chromium gave no page")?;
    ensure!(verdict == "passed", "{verdict}");
    Ok(())
}

/// The document after its scripts have run.
fn open(page: &Path) -> Result<String> {
    let mut chromium = Command::new("chromium");
    chromium
        .args(FLAGS.split_whitespace())
        .arg(format!("--user-data-dir={}", page.with_extension("profile").display()));
    // It does not start as root with its sandbox.
    if output(Command::new("id").arg("-u"))?.trim() == "0" {
        chromium.arg("--no-sandbox");
    }
    output(chromium.arg(format!("file://{}", page.display())))
}
