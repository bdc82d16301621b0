//! The `replay` example, run as its users run it.

use std::io::Write;
use std::process::{Command, Stdio};

/// The standard output, or on failure the standard error.
fn replay(arguments: &str, input: &str) -> Result<String, String> {
    let mut child = Command::new(env!("CARGO"))
        .args(["run", "--quiet", "--profile", "test", "--example", "replay", "--"])
        .args(arguments.split(' '))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    // It may refuse its arguments before it reads anything.
    let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

#[test]
fn it_limits_each_key_of_a_file() {
    let expected = "\
allow remaining=40 reset=60.000000000
allow remaining=0 reset=60.000000000
allow remaining=55 reset=60.000000000
deny retry_after=27.000000000
never
allow remaining=0 reset=60.000000000
allow remaining=59 reset=60.000000000
";
    assert_eq!(
        replay("--algorithm sliding --quota 60/60s examples/data/traffic.txt", "").as_deref(),
        Ok(expected)
    );
}

#[test]
fn it_reads_unix_times_exactly_however_the_file_was_saved() {
    let input = "\u{feff}# log\r\n1798000000.000000001\r\n\r\n  1798000060\t1 # just early\r\n1798000060.0000000010 99999999999";
    let expected = "allow remaining=0 reset=60.000000000\ndeny retry_after=0.000000001\nnever\n";
    assert_eq!(replay("--algorithm GCRA --quota 1/min", input).as_deref(), Ok(expected));
}

#[test]
fn a_bad_line_is_named() {
    let long = "1".repeat(70_000);
    for line in [
        "-1",
        "1,5",
        "1e3",
        "1.0000000001",
        "1798000000000",
        "1 1.5",
        "1 key",
        "1 1 a b",
        "1\r2",
        &long,
    ] {
        let error =
            replay("--algorithm fixed --quota 60/60s", &format!("0\n\n{line}\n")).unwrap_err();
        assert!(error.contains("line 3: "), "{error}");
    }
    assert!(replay("--algorithm fixed --quota 60/60s --burst 5", "").is_err());
}
