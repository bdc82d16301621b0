//! The `inspect` example's reading of what curl prints.

use super::head::read_last;

#[test]
fn the_last_head_counts_whatever_its_line_ends() {
    let text = include_str!("../../examples/data/ietf.http");
    for text in [
        text.into(),
        text.replace('\n', "\r\n"),
        text.replace(' ', "\u{a0}"),
        format!("\u{feff}\n{text}"),
    ] {
        let head = read_last(text.as_bytes()).unwrap();
        assert_eq!((head.status, head.fields.len()), (429, 3));
        assert_eq!(head.fields[2], ("Retry-After".into(), "23".into()));
    }
}

#[test]
fn an_endless_body_is_left_unread() {
    let input = std::io::Read::chain(&b"HTTP/2 200\na: b,\n c\n\n"[..], std::io::repeat(0xff));
    let head = read_last(std::io::BufReader::new(input)).unwrap();
    assert_eq!(head.fields, [("a".into(), "b, c".into())]);
}

#[test]
fn other_input_is_an_error() {
    let hidden =
        ["HTTP/2 200\ra: b\r", "HTTP/2 200\n\x1b[1ma: b", "HTTP/2 307\n\n\x1b[1mHTTP/2 200"];
    for text in ["", "{}", "HTTP/1.1 OK", "HTTP/1.1 200 OK\nno colon"].into_iter().chain(hidden) {
        assert!(read_last(text.as_bytes()).is_err(), "{text}");
    }
}
