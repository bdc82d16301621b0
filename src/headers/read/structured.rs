//! Structured Fields (RFC 9651), checked in full but decoded only as far as rate limits need.
//!
//! Byte sequences and display strings are checked for their alphabet, not for what it encodes.

use crate::headers::parse::Cursor;

/// A bare item, or an inner list.
#[derive(Clone, Copy, Default)]
pub enum Item<'a> {
    #[default]
    Absent,
    /// A non-negative integer.
    Integer(u64),
    /// A non-negative decimal, rounded down.
    Decimal(u64),
    /// A string, with its escapes left in, or a token.
    Text(&'a [u8]),
    Other,
}

/// The keys that mean something, under all their spellings. The last of a key wins.
#[derive(Clone, Copy, Default)]
pub struct Parameters<'a> {
    pub limit: Item<'a>,
    pub remaining: Item<'a>,
    pub reset: Item<'a>,
    pub window: Item<'a>,
    pub unit: Item<'a>,
}

impl<'a> Parameters<'a> {
    /// Reads each `;key=value` that comes next.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn read(&mut self, text: &mut Cursor<'a>) -> Option<()> {
        while text.skip(b';') {
            text.take_while(|byte| byte == b' ');
            let key = key(text)?;
            let value = if text.skip(b'=') { bare_item(text)? } else { Item::Other };
            *match key {
                b"q" => &mut self.limit,
                b"r" | b"a" => &mut self.remaining,
                b"t" => &mut self.reset,
                b"w" | b"window" => &mut self.window,
                b"qu" => &mut self.unit,
                _ => continue,
            } = value;
        }
        Some(())
    }

    /// Reads a whole dictionary. With `semicolons`, those part members too.
    pub fn read_dictionary(&mut self, text: &mut Cursor<'a>, semicolons: bool) -> Option<()> {
        loop {
            let key = key(text)?;
            let value = if text.skip(b'=') { member(text)? } else { Item::Other };
            if key == b"limit" || (semicolons && key == b"total") {
                self.limit = value;
            } else if key == b"remaining" {
                self.remaining = value;
            } else if key == b"reset" || (semicolons && key == b"resets") {
                self.reset = value;
            }
            if !semicolons {
                skip_parameters(text)?;
            }
            if text.is_empty() {
                return Some(());
            }
            text.separator(if semicolons { b';' } else { b',' })?;
        }
    }
}

#[inline]
fn key<'a>(text: &mut Cursor<'a>) -> Option<&'a [u8]> {
    text.peek().filter(|byte| matches!(byte, b'a'..=b'z' | b'*'))?;
    Some(text.take_while(|b| matches!(b, b'a'..=b'z' | b'0'..=b'9' | b'_' | b'-' | b'.' | b'*')))
}

pub fn skip_parameters(text: &mut Cursor<'_>) -> Option<()> {
    Parameters::default().read(text)
}

/// A member of a list or dictionary, up to its parameters.
#[inline]
pub fn member<'a>(text: &mut Cursor<'a>) -> Option<Item<'a>> {
    if !text.skip(b'(') {
        return bare_item(text);
    }
    loop {
        text.take_while(|byte| byte == b' ');
        if text.skip(b')') {
            return Some(Item::Other);
        }
        bare_item(text)?;
        skip_parameters(text)?;
        text.peek().filter(|byte| matches!(byte, b' ' | b')'))?;
    }
}

#[cfg_attr(not(target_os = "none"), inline(always))]
fn bare_item<'a>(text: &mut Cursor<'a>) -> Option<Item<'a>> {
    match text.peek()? {
        b'0'..=b'9' | b'-' => number(text),
        b'"' => string(text).map(Item::Text),
        b'a'..=b'z' | b'A'..=b'Z' | b'*' => Some(Item::Text(text.take_while(is_token_byte))),
        _ => skip_rare_item(text).map(|()| Item::Other),
    }
}

fn is_token_byte(byte: u8) -> bool {
    let is_delimiter =
        matches!(byte, b'"' | b'(' | b')' | b',' | b';'..=b'@' | b'['..=b']' | b'{' | b'}');
    byte.is_ascii_graphic() && !is_delimiter
}

#[cfg_attr(not(target_os = "none"), inline(always))]
fn number<'a>(text: &mut Cursor<'a>) -> Option<Item<'a>> {
    let negative = text.skip(b'-');
    let before = text.rest().len();
    let whole = text.integer()?;
    let digits = before - text.rest().len();
    let (item, fits) = if text.skip(b'.') {
        let places = text.take_while(|byte| byte.is_ascii_digit()).len();
        (
            if negative { Item::Other } else { Item::Decimal(whole) },
            digits <= 12 && matches!(places, 1..=3),
        )
    } else {
        (if negative && whole > 0 { Item::Other } else { Item::Integer(whole) }, digits <= 15)
    };
    fits.then_some(item)
}

#[inline]
fn string<'a>(text: &mut Cursor<'a>) -> Option<&'a [u8]> {
    text.expect(b'"')?;
    let start = text.rest();
    loop {
        text.take_while(|byte| matches!(byte, b' '..=b'~') && byte != b'"' && byte != b'\\');
        if text.skip(b'"') {
            return start.get(..start.len() - text.rest().len() - 1);
        }
        text.expect(b'\\')?;
        text.take_if(|byte| matches!(byte, b'"' | b'\\'))?;
    }
}

/// A byte sequence, boolean, date or display string.
fn skip_rare_item(text: &mut Cursor<'_>) -> Option<()> {
    match text.take()? {
        [b':'] => {
            text.take_while(|b| b.is_ascii_alphanumeric() || matches!(b, b'+' | b'/'));
            text.take_while(|byte| byte == b'=');
            text.expect(b':')
        }
        [b'?'] => text.take_if(|byte| matches!(byte, b'0' | b'1')).map(drop),
        [b'@'] => {
            text.skip(b'-');
            matches!(text.take_while(|byte| byte.is_ascii_digit()).len(), 1..=15).then_some(())
        }
        [b'%'] => {
            text.expect(b'"')?;
            let is_hex = |byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f');
            loop {
                match text.take_if(|byte| matches!(byte, b' '..=b'~'))? {
                    b'"' => return Some(()),
                    b'%' => text.take_if(is_hex).and_then(|_| text.take_if(is_hex)).map(drop)?,
                    _ => {}
                }
            }
        }
        _ => None,
    }
}
