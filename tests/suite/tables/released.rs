//! Tasks and models of version 0.1, whose dates are numbers such as 20210610, work as they did.
//!
//! That version wrote `tests/released` from made-up tables, but for `new/` and the rule at the end of
//! `club.b`. The tables have times with offsets, and years of two digits on both sides of 69.

use super::{by_sql, output, predictions, refused};
use crate::folder::Folder;

const NEW: [&str; 2] = ["new/members.csv", "new/visits.csv"];

fn stored() -> Folder {
    let (folder, root) = (Folder::new(&[]), concat!(env!("CARGO_MANIFEST_DIR"), "/tests/released"));
    for entry in walkdir::WalkDir::new(root).into_iter().map(Result::unwrap) {
        if entry.file_type().is_file() {
            let name = entry.path().strip_prefix(root).unwrap().to_str().unwrap();
            folder.write(name, std::fs::read(entry.path()).unwrap());
        }
    }
    folder
}

#[test]
fn models_predict_as_they_did() {
    let folder = stored();
    for kind in ["tree", "rules", "forest"] {
        let [own, new] = ["own", "new"].map(|it| folder.read(&format!("{kind}.{it}.csv")));
        assert_eq!(output(&folder, &format!("predict {kind}.pl club.f club.n")), own, "{kind}");
        assert_eq!(output(&folder, &format!("predict {kind}.pl {}", NEW.join(" "))), new, "{kind}");
        assert_eq!(by_sql(&folder, &format!("{kind}.pl"), &NEW), predictions(&new), "{kind}");
    }
}

#[test]
fn a_task_learns_as_it_did() {
    let folder = stored();
    for kind in ["tree", "rules"] {
        output(&folder, &format!("learn club --learner {kind} -o again.pl"));
        assert!(folder.read("again.pl").contains("is_recent(A)"));
        let found = output(&folder, &format!("predict again.pl {}", NEW.join(" ")));
        assert_eq!(found, folder.read(&format!("{kind}.new.csv")), "{kind}");
    }
}

#[test]
fn a_model_does_not_run_on_the_other_scale() {
    let folder = stored();
    output(
        &folder,
        &format!("import {} --target stays --as-of none -o club --force", NEW.join(" ")),
    );
    refused(&folder, "predict rules.pl club.f", &["visits.seen", "another scale"]);
}
