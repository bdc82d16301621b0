//! Finds the final response head in what `curl -si` prints.

use std::io::{BufRead, Read};

use anyhow::{Context, Result, bail, ensure};

/// Above curl's own limit of 300 KiB for a response's headers.
const MAX_HEAD_LEN: u64 = 1 << 20;

pub struct Head {
    pub status: u16,
    pub fields: Vec<(String, String)>,
}

/// Skips the heads of redirects, proxies and `100 Continue`, and leaves the body unread.
pub fn read_last(input: impl BufRead) -> Result<Head> {
    let mut lines = Lines { input, number: 0, budget: MAX_HEAD_LEN };
    let first = lines.next_filled()?.context("the input is empty: pipe in `curl -si URL`")?;
    lines.check(&first)?;
    let mut status = status_of(&first).with_context(|| {
        let number = lines.number;
        format!("line {number} is not a status line such as `HTTP/1.1 200 OK`: use `curl -si URL`")
    })?;
    loop {
        let head = Head { status, fields: lines.fields()? };
        match lines.next_status()? {
            Some(next) => status = next,
            None => return Ok(head),
        }
    }
}

fn status_of(line: &str) -> Option<u16> {
    let mut words = line.split_whitespace();
    words.next()?.get(..5).filter(|start| start.eq_ignore_ascii_case("HTTP/"))?;
    words.next()?.parse().ok().filter(|status| (100..1000).contains(status))
}

struct Lines<R> {
    input: R,
    number: usize,
    budget: u64,
}

impl<R: BufRead> Lines<R> {
    /// `None` at the end of the input or of the budget.
    fn next(&mut self) -> Result<Option<String>> {
        let mut line = Vec::new();
        let len = (&mut self.input).take(self.budget).read_until(b'\n', &mut line)?;
        self.budget -= len as u64;
        self.number += 1;
        // Text copied from a page may have no-break spaces.
        let line = String::from_utf8_lossy(&line).replace('\u{a0}', " ");
        Ok((len > 0).then(|| line.trim_start_matches('\u{feff}').trim_end().to_owned()))
    }

    /// Refuses what would hide a status line or a header.
    fn check(&self, line: &str) -> Result<()> {
        let number = self.number;
        ensure!(!line.contains('\r'), "line {number} has a lone CR: end lines with LF or CRLF");
        ensure!(!line.contains('\x1b'), "line {number} has terminal colour codes: remove them");
        Ok(())
    }

    fn next_filled(&mut self) -> Result<Option<String>> {
        loop {
            match self.next()? {
                Some(line) if line.is_empty() => {}
                line => return Ok(line),
            }
        }
    }

    /// The status of another head, if one follows instead of a body.
    fn next_status(&mut self) -> Result<Option<u16>> {
        let line = self.next_filled()?.unwrap_or_default();
        if line.starts_with('\x1b') && line.contains("HTTP") {
            self.check(&line)?;
        }
        Ok(status_of(&line))
    }

    /// The fields up to the next blank line.
    fn fields(&mut self) -> Result<Vec<(String, String)>> {
        let mut fields: Vec<(String, String)> = Vec::new();
        let is_name = |name: &str| !name.is_empty() && !name.contains([' ', '\t', ',', '"']);
        while let Some(line) = self.next()?.filter(|line| !line.is_empty()) {
            self.check(&line)?;
            let field = line.split_once(':').filter(|(name, _)| is_name(name.trim()));
            match (field, fields.last_mut()) {
                (Some((name, value)), _) => fields.push((name.trim().into(), value.trim().into())),
                // HTTP/1.1 once let a value go on in an indented line.
                (None, Some((_, value))) if line.starts_with([' ', '\t']) => {
                    value.extend([" ", line.trim()]);
                }
                _ if self.budget == 0 => break,
                _ => bail!("line {} is not a `Name: value` header", self.number),
            }
        }
        ensure!(self.budget > 0, "the headers are longer than {MAX_HEAD_LEN} bytes");
        Ok(fields)
    }
}
