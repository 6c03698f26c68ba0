use crate::Folder;

const HEADING: &str = "pipeline\tstage\tsimd\tinstructions\tsends\tloops\tcycles\tspills\tfills\tscratch";

fn rows(table: &str) -> Vec<Vec<&str>> {
    table.lines().skip(1).map(|row| row.split('\t').collect()).collect()
}

#[test]
fn a_pipeline_that_fails_does_not_stop_the_rest() {
    let folder = Folder::new();
    let list =
        "\u{feff}name\tshaders\r\nbad\t../absent.comp\r\n\r\na/blur\t../blur.comp\r\nlit\t../lit.vert ../lit.frag";
    folder.write("lists/pipelines.tsv", list);
    let run = folder.tepui("stats lists/pipelines.tsv --format tsv --simd 16 --repeat 2 --jobs 2 --kernels out");
    let table = run.says(1, &["bad: cannot read"]);
    assert!(table.starts_with(&format!("{HEADING}\tcompile_us\n")));
    let rows = rows(&table);
    let names: Vec<_> = rows.iter().map(|row| row[..3].join(" ")).collect();
    assert_eq!(names, ["a/blur comp 16", "lit vert 8", "lit frag 16"]);
    assert!(rows[0][10].parse::<f64>().unwrap() > 0.0);

    let again = folder.tepui("stats out/a.blur.comp.simd16.bin --format tsv").quiet();
    assert_eq!(self::rows(&again)[0][0], "out/a.blur.comp.simd16.bin");
    assert_eq!(self::rows(&again)[0][1..9], rows[0][1..9]);
}

#[test]
fn a_folder_is_searched_in_order() {
    let folder = Folder::new();
    folder.write("all/z.vert", folder.text("lit.vert")).write("all/deep/a.comp", folder.text("blur.comp"));
    folder.write("all/header.glsl", "float f();").write("all/notes.txt", "").write("none/notes.txt", "");
    let json = folder.tepui("stats all --format json").json();
    let names: Vec<_> = json["kernels"].as_array().unwrap().iter().map(|kernel| &kernel["pipeline"]).collect();
    assert_eq!(names, ["all/deep/a.comp", "all/z.vert"]);
    assert!(folder.tepui("stats all").quiet().contains("\n2 kernels "));
    assert!(folder.tepui("stats all --format shader-db").quiet().contains("\nall/z.vert - VS SIMD8 shader: "));
    assert!(folder.tepui("stats all/z.vert").quiet().contains("\nbound by "));
    folder.tepui("stats none").says(1, &["none: it has no shader"]);
}

#[test]
fn bad_lists_and_kernels_are_named() {
    let folder = Folder::new();
    folder.write("commas.tsv", "name,shaders\nblur,blur.comp\n").write("cut.bin", [1, 0, 0]).write("empty.bin", "");
    folder.tepui("stats commas.tsv cut.bin empty.bin").says(1, &["commas.tsv:2", "tabs", "cut.bin: ", "empty.bin: "]);
}

fn statistics(kernels: &[(&str, u32, u32)]) -> String {
    let row = |(name, simd, count): &(&str, u32, u32)| format!("{name}\tfrag\t{simd}\t{count}\t1\t0\t500\t0\t0\t0\n");
    format!("{HEADING}\n{}", kernels.iter().map(row).collect::<String>())
}

#[test]
fn a_report_counts_only_the_kernels_in_both() {
    let folder = Folder::new();
    folder.write("old", statistics(&[("a", 8, 100), ("b", 8, 50), ("c", 8, 50), ("c", 16, 70)]));
    folder.write("new", statistics(&[("a", 8, 90), ("b", 8, 64), ("c", 8, 50), ("d", 8, 999)]));
    let json = folder.tepui("report old new --format json").json();
    let total = serde_json::json!({ "figure": "instructions", "old": 200, "new": 204, "helped": 1, "hurt": 1 });
    assert_eq!(json["totals"][0], total);
    assert_eq!(json["largest_changes"][0]["kernel"], "b frag SIMD8");
    assert_eq!([&json["gained"][0], &json["lost"][0]], ["d frag SIMD8", "c frag SIMD16"]);
    let markdown = folder.tepui("report old new --format markdown").quiet();
    assert!(markdown.contains("| instructions | 200 | 204 | +2.00% | 1 | 1 |"));

    folder.tepui("report old new --fail-over 2").quiet();
    folder.tepui("report old new --fail-over 1.9").says(1, &["instructions went from 200 to 204"]);
    folder.tepui("report new old --fail-over 50").says(1, &["d frag has no kernel"]);
}

#[test]
fn a_shader_cannot_escape_the_gate_by_getting_narrower() {
    let folder = Folder::new();
    folder.write("wide", statistics(&[("*a|b*", 16, 100)])).write("narrow", statistics(&[("*a|b*", 8, 900)]));
    let markdown = folder.tepui("report wide narrow --fail-over 50 --format markdown").says(1, &["SIMD16 to SIMD8"]);
    assert!(markdown.contains(r"| \*a\|b\* frag SIMD16 |"), "{markdown}");
    folder.tepui("report narrow wide --fail-over 0").quiet();
}

#[test]
fn the_summary_says_what_kept_a_kernel_narrow() {
    let folder = Folder::new();
    let compute = |size: u32, body: &str| {
        format!(
            "#version 450\nlayout(local_size_x = {size}) in;\nlayout(binding = 0) buffer B {{ float x[]; }};
            void main() {{ uint i = gl_LocalInvocationID.x; {body} }}"
        )
    };
    let loads: String = (0..40).map(|n| format!("float v{n} = x[i * {n}]; x[i] = {n};")).collect();
    let stores: String = (0..40).map(|n| format!("x[i * {n} + 1] = v{n};")).collect();
    folder.write("crowded.comp", compute(64, &(loads + &stores))).write("small.comp", compute(8, "x[i] = 1;"));
    for (arguments, why) in [
        ("crowded.comp", "comp SIMD8: SIMD16 would keep about 1"),
        ("small.comp", "comp SIMD8: one thread already holds"),
        ("lit.vert", "vert SIMD8: the hardware runs this stage no wider"),
        ("lit.frag --simd 8", "frag SIMD8: --simd asked"),
    ] {
        let summary = folder.tepui(&format!("stats {arguments}")).quiet();
        assert!(summary.contains(why), "{summary}");
    }
    let live = &folder.tepui("stats crowded.comp --format json").json()["kernels"][0]["live_registers"];
    assert!((70..100).contains(&live.as_u64().unwrap()), "{live}");
}

#[test]
fn a_report_reads_what_stats_writes_and_refuses_the_rest() {
    let folder = Folder::new();
    folder.write("a.tsv", folder.tepui("stats blur.comp --format tsv").quiet());
    folder.write("a.json", folder.tepui("stats blur.comp --format json").quiet());
    assert!(folder.tepui("report a.tsv a.json --fail-over 0").quiet().starts_with("1 kernel compared, 0 gained"));

    folder.write("later", folder.text("a.json").replace("\"version\": 1", "\"version\": 2")).write("empty", "");
    folder.write("word", statistics(&[("a", 8, 1)]).replace("500", "many"));
    folder.write("twice", statistics(&[("a", 8, 1), ("a", 8, 2)]));
    for (name, part) in
        [("later", "version 2"), ("empty", "no statistics"), ("word", "`cycles`"), ("twice", "two rows")]
    {
        folder.tepui(&format!("report a.tsv {name}")).says(1, &[name, part]);
    }
}

#[test]
fn the_steps_share_out_the_time() {
    let run = Folder::new().tepui("stats blur.comp lit.frag --time-passes");
    let shares = run.err.lines().filter_map(|line| line.strip_suffix('%')?.rsplit(' ').next()?.parse::<f64>().ok());
    assert!((shares.sum::<f64>() - 100.0).abs() < 2.0, "{}", run.err);
    run.says(0, &["translate", "unroll", "select", "allocate", "encode"]);
}
