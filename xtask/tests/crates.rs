//! Holds the crates to the table in `docs/architecture.md`, and to what their packages must have.

use serde_json::Value;
use std::fs;
use std::path::Path;
use std::process::Command;

const CHECKOUT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

fn cargo(arguments: &[&str]) -> String {
    let done = Command::new(env!("CARGO")).current_dir(CHECKOUT).args(arguments).arg("--offline").output().unwrap();
    assert!(done.status.success(), "{}", String::from_utf8_lossy(&done.stderr));
    String::from_utf8(done.stdout).unwrap()
}

struct Crate {
    /// Its folder in `crates`.
    name: String,
    package: String,
    /// The other crates that it needs, but for those that only its tests do.
    knows: Vec<String>,
}

fn crates() -> Vec<Crate> {
    let metadata: Value = serde_json::from_str(&cargo(&["metadata", "--no-deps", "--format-version", "1"])).unwrap();
    let short = |package: &str| package.trim_start_matches("tepui-").to_string();
    let published = metadata["packages"].as_array().unwrap().iter().filter(|package| package["publish"].is_null());
    let describe = |package: &Value| {
        let needed = package["dependencies"].as_array().unwrap().iter();
        let ours = needed.filter(|one| one["path"].is_string() && one["kind"] != "dev");
        let knows = ours.map(|one| short(one["name"].as_str().unwrap())).collect();
        let package = package["name"].as_str().unwrap().to_string();
        Crate { name: short(&package), package, knows }
    };
    published.map(describe).collect()
}

#[test]
fn each_crate_knows_only_what_the_architecture_allows() {
    let page = fs::read_to_string(Path::new(CHECKOUT).join("docs/architecture.md")).unwrap();
    let table = page.lines().skip_while(|line| !line.starts_with("| Crate |")).skip(2);
    let cells = |row: &str| row.split('|').map(|cell| cell.trim().to_string()).collect::<Vec<_>>();
    let rows: Vec<_> = table.take_while(|line| line.starts_with('|')).map(cells).collect();
    let place = |name: &str| rows.iter().position(|row| row[1] == format!("`{name}`"));
    let crates = crates();
    assert_eq!(crates.len(), rows.len());
    for Crate { name, knows, .. } in crates {
        let own = place(&name).unwrap_or_else(|| panic!("the table lacks `{name}`"));
        let (allowed, no_std) = (&rows[own][3], &rows[own][4]);
        for other in knows {
            let is_above = allowed == "the above" && place(&other) < Some(own);
            assert!(is_above || allowed.contains(&format!("`{other}`")), "`{name}` may not know `{other}`");
        }
        let root = fs::read_to_string(format!("{CHECKOUT}/crates/{name}/src/lib.rs")).unwrap();
        assert_eq!(root.contains("#![no_std]"), no_std != "no", "{name}");
    }
}

#[test]
fn each_package_holds_the_files_that_its_code_includes() {
    let mut checked = 0;
    for Crate { name, package, .. } in crates() {
        let folder = Path::new(CHECKOUT).join("crates").join(name);
        let list = cargo(&["package", "--list", "--allow-dirty", "--package", &package]);
        let held: Vec<_> = list.lines().filter_map(|file| folder.join(file).canonicalize().ok()).collect();
        for file in list.lines().filter(|file| file.starts_with("src") && file.ends_with(".rs")) {
            let text = fs::read_to_string(folder.join(file)).unwrap();
            for rest in ["include_str!(\"", "include_bytes!(\""].iter().flat_map(|call| text.split(call).skip(1)) {
                let included = rest.split('"').next().unwrap();
                let path = folder.join(file).with_file_name("").join(included).canonicalize().unwrap();
                assert!(held.contains(&path), "{package} lacks {included}, which {file} includes");
                checked += 1;
            }
        }
    }
    assert!(checked > 0);
}
