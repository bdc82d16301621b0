use std::env;

fn main() {
    if env::var("CARGO_CFG_TARGET_OS").as_deref() != Ok("none") {
        return;
    }
    let architecture = env::var("CARGO_CFG_TARGET_ARCH").unwrap();
    let package = env::var("CARGO_MANIFEST_DIR").unwrap();
    println!("cargo::rerun-if-changed=memory");
    println!("cargo::rustc-link-search={package}/memory/{architecture}");
    // cortex-m-rt's script includes `memory.x` by itself.
    if architecture == "riscv32" {
        println!("cargo::rustc-link-arg=-Tmemory.x");
    }
    println!("cargo::rustc-link-arg=-Tlink.x");
}
