//! `irena link`, `irena stats` and `irena cfg`.

use expect_test::expect;

use crate::support::{IRENA, output_text, run};

const AWKWARD: &str = r#"define i32 @"a\22b\5C\FF&amp;<é>"(i32 %x) {
"{first}":
  %m = call i32 @llvm.umax.i32(i32 %x, i32 1)
  switch i32 %m, label %0 [ i32 7, label %"\22]; x -> y" ]
0:
  ret i32 0
"\22]; x -> y":
  ret i32 1
dead:
  br label %0
}"#;

#[test]
fn stats_give_names_as_text() {
    let json = output_text(IRENA, &["stats", "--json"], AWKWARD);
    let json: serde_json::Value = serde_json::from_str(&json).unwrap();
    assert_eq!(
        json["functions"][0],
        serde_json::json!({ "name": r#"a"b\5C\FF&amp;<é>"#, "blocks": 4, "instructions": 5 })
    );
    assert_eq!((&json["opcodes"]["ret"], &json["intrinsics"]["llvm.umax"]), (&2.into(), &1.into()));
    assert!(json["memory"]["total"].as_u64() > json["memory"]["bodies"].as_u64());
    let table = output_text(IRENA, &["stats"], AWKWARD);
    assert!(table.contains("           1  declared functions\n") && table.contains("           2  ret\n"), "{table}");
}

#[test]
fn cfg_escapes_names() {
    let input = AWKWARD.replace(r"\FF", "");
    expect![[r#"
        digraph cfg {
          label="@\"a\\22b\\\\&amp;amp;<\\C3\\A9>\"";
          labelloc=t;
          graph [fontname=Courier];
          node [shape=box, fontname=Courier, fontsize=10];
          edge [fontname=Courier, fontsize=10];
          b0 [label="%\"{first}\":\l  %m = call i32 @llvm.umax.i32(i32 %x, i32 1)\l  switch i32 %m, label %0 [\l      i32 7, label %\"\\22]; x -> y\"\l    ]\l"];
          b0 -> b1 [label=" default"];
          b0 -> b2 [label=" 7"];
          b1 [label="%0:\l  ret i32 0\l"];
          b2 [label="%\"\\22]; x -> y\":\l  ret i32 1\l"];
          b3 [label="%dead:\l  br label %0\l", style=dashed];
          b3 -> b1;
        }
    "#]].assert_eq(&output_text(IRENA, &["cfg", "--function", r#"a"b\&amp;<é>"#], &input));
    let missing = run(IRENA, &["cfg", "--function", "llvm.umax.i32"], input);
    assert_eq!(
        (missing.status.code(), &missing.stderr[..]),
        (Some(1), &b"<stdin>: error: @llvm.umax.i32 is only declared\n"[..])
    );
}

#[test]
fn link_names_the_file_and_the_symbol_of_a_conflict() {
    let folder = tempfile::tempdir().unwrap();
    let (first, out) = (folder.path().join("first.ll"), folder.path().join("out.ll"));
    std::fs::write(&first, "@v = global i8 1").unwrap();
    let arguments = ["link", first.to_str().unwrap(), "-", "-o", out.to_str().unwrap()];
    let failed = run(IRENA, &arguments, "@v = global i8 2");
    assert_eq!(
        (failed.status.code(), &failed.stderr[..]),
        (Some(1), &b"<stdin>: error: cannot link @v: both modules define it\n"[..])
    );
    assert!(!out.exists());
    output_text(IRENA, &arguments, "@w = global ptr @v\n@v = external global i8");
    assert!(std::fs::read_to_string(out).unwrap().ends_with("@v = global i8 1\n@w = global ptr @v\n"));
}
