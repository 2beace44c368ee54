//! Manifests and `tenure.toml` as editors and Windows save them give the same answer.

use crate::Home;

const MANIFEST: &str = include_str!("../../demo/deploy/settings.yaml");
const CONFIG: &str = "[[ignore]]\nkind = \"ConfigMap\"\nname = \"flags\"\n";

fn forms(text: &str) -> Vec<(&'static str, Vec<u8>)> {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    vec![
        ("CRLF", text.replace('\n', "\r\n").into()),
        ("a byte order mark", format!("\u{feff}{text}").into()),
        ("PowerShell's UTF-16", windows.encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("big-endian UTF-16", windows.encode_utf16().flat_map(u16::to_be_bytes).collect()),
        ("no last line break", text.trim_end().into()),
        ("a Latin-1 comment", [text.as_bytes(), b"# caf\xe9\n"].concat()),
        ("blank lines at the end", format!("{text}\n  \n\n").into()),
    ]
}

#[test]
fn every_form_gives_the_answer_of_the_plain_file() {
    let home = Home::new();
    let diff = || home.run("diff --from shop.snapshot -f a.yaml -o json");
    home.write("a.yaml", MANIFEST);
    home.write("tenure.toml", CONFIG);
    let plain = diff();
    assert!(plain.out.contains("\"ignored\": 1") && plain.out.contains("\"drifted\": 1"), "{plain:?}");
    for (file, text) in [("a.yaml", MANIFEST), ("tenure.toml", CONFIG)] {
        for (form, bytes) in forms(text) {
            home.write(file, bytes);
            assert_eq!(diff().out, plain.out, "{file} with {form}");
        }
    }
    home.write("a.yaml", format!("{MANIFEST}---\n# nothing\n---\n---\n"));
    assert_eq!(diff().out, plain.out);
}
