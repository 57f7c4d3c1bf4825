//! Generates the parser from `grammar/prolog.lalrpop`, and sets up the binary.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // `hornbeam new` has the examples built in.
    println!("cargo::rerun-if-changed=examples");
    // Nested queries need the stack that a main thread has on other systems.
    if std::env::var("CARGO_CFG_TARGET_ENV")? == "msvc" {
        println!("cargo::rustc-link-arg-bins=/STACK:8388608");
    }
    lalrpop::Configuration::new()
        .use_cargo_dir_conventions()
        .set_in_dir("grammar")
        .emit_rerun_directives(true)
        .process()
}
