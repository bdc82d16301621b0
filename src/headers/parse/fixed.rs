//! The usual forms of a count and a date, whose fixed places let them be read a word at a time.
//!
//! Each gives what the general parser would, or `None` to leave the value to it.

use super::cursor::Cursor;
use super::date::{MONTHS, Moment, WEEKDAYS, name};

/// Nothing but digits, and too few to overflow.
#[inline(always)]
pub fn integer(text: &[u8]) -> Option<u64> {
    let (fours, rest) = Some(text).filter(|text| matches!(text.len(), 1..=18))?.as_chunks();
    let mut number = 0;
    for digits in fours {
        let digits = u32::from_le_bytes(*digits) ^ u32::from_le_bytes(*b"0000");
        if (digits.wrapping_add(0x7676_7676) | digits) & 0x8080_8080 != 0 {
            return None;
        }
        let pairs = (digits * 10 + (digits >> 8)) & 0x00ff_00ff;
        number = number * 10_000 + u64::from(pairs.wrapping_mul((100 << 16) | 1) >> 16);
    }
    rest.iter().try_fold(number, |number, byte| {
        byte.is_ascii_digit().then(|| number * 10 + u64::from(byte - b'0'))
    })
}

/// `Thu, 05 Mar 2026 14:20:00 GMT`
#[inline(always)]
pub fn imf_fixdate(text: &[u8]) -> Option<u64> {
    let text: &[u8; 29] = text.try_into().ok()?;
    name(&mut Cursor::new(text), &WEEKDAYS).filter(|_| text.ends_with(b" GMT"))?;
    let month = name(&mut Cursor::new(&text[8..]), &MONTHS)? + 1;
    let [.., day, _, _] = pairs(text, b"???, 00 ")?;
    let [_, _, _, century, _, year, ..] = pairs(&text[9..], b"?? 0000 ")?;
    moment([century, year, month, day], &text[17..])
}

/// `2026-03-05T14:20:00Z`
#[inline(always)]
pub fn rfc_3339(text: &[u8]) -> Option<u64> {
    let text: &[u8; 20] = text.try_into().ok().filter(|_| text.ends_with(b"Z"))?;
    let [century, _, year, _, _, month, ..] = pairs(text, b"0000-00-")?;
    let [day, ..] = pairs(&text[8..], b"00T?????")?;
    moment([century, year, month, day], &text[11..])
}

#[inline(always)]
fn moment([century, year, month, day]: [u32; 4], time: &[u8]) -> Option<u64> {
    let [hours @ ..24, _, _, minutes @ ..60, _, _, seconds @ ..60, _] = pairs(time, b"00:00:00")?
    else {
        return None;
    };
    let millis = (((hours * 60 + minutes) * 60 + seconds) * 1000) as i32;
    Moment { year: century * 100 + year, month, day, millis }.unix_millis()
}

/// The two-digit number that starts at each place, if `text` starts like `pattern`, in which `0`
/// is any digit and `?` any byte.
#[inline(always)]
fn pairs(text: &[u8], pattern: &[u8; 8]) -> Option<[u32; 8]> {
    let lanes = |lane: fn(u8) -> u8| {
        pattern.iter().rfold(0, |lanes, &byte| (lanes << 8) | u64::from(lane(byte)))
    };
    let wanted = lanes(|byte| if byte == b'?' { 0 } else { 0xff });
    let digits = (u64::from_le_bytes(*text.first_chunk()?) ^ u64::from_le_bytes(*pattern)) & wanted;
    // Adding this sets a lane's top bit unless it holds a digit, or for a literal, zero.
    let slack = lanes(|byte| if byte == b'0' { 0x76 } else { 0x7f });
    let fits = (digits.wrapping_add(slack) | digits) & 0x8080_8080_8080_8080 == 0;
    let pairs = digits.wrapping_mul(10).wrapping_add(digits >> 8);
    fits.then(|| core::array::from_fn(|place| u32::from((pairs >> (8 * place)) as u8)))
}
