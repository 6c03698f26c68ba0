//! `tepui test`.

use crate::Folder;

const RED: &str = "[require]\nfbsize 2 1\n[test]\nclear color 1 0 0 0\nclear\nprobe all rgb 1 0 0\n";

#[test]
fn bad_scripts_do_not_stop_the_others() {
    let folder = Folder::new();
    folder.write("in/good", RED).write("in/wrong", RED.replace("rgb 1", "rgb 0.5"));
    folder.write("in/unknown", "[test]\njump\n").write("in/sparse", "[require]\nsparseBinding\n");
    let run =
        folder.write("list", "unknown\r\nmissing\r\nwrong\r\n\r\nsparse\r\ngood").tepui("test --list list --root in");
    let results = "FAIL in/unknown\nFAIL in/missing\nFAIL in/wrong
    line 6: probe at (0, 0): expected (0.5, 0, 0), found (1.0, 0.0, 0.0)
SKIP in/sparse: the target lacks `sparseBinding`
1 passed, 3 failed, 1 skipped\n";
    assert_eq!((run.status, run.out.as_str()), (Some(1), results));
    for message in ["unknown command `jump`", "in/unknown:2", "cannot read in/missing"] {
        assert!(run.err.contains(message), "{}", run.err);
    }
}

#[test]
fn the_picture_is_a_png() {
    let folder = Folder::new();
    assert_eq!(folder.write("red", RED).tepui("test red --image red.png").status, Some(0));
    let mut pixels = [0; 6];
    let png = png::Decoder::new(std::io::Cursor::new(folder.read("red.png")));
    png.read_info().unwrap().next_frame(&mut pixels).unwrap();
    assert_eq!(pixels, [255, 0, 0, 255, 0, 0]);
    assert_eq!(folder.tepui("test red red --image two.png").status, Some(2));
}
