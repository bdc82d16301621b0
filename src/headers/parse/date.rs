//! Calendar dates, as milliseconds since the Unix epoch.
//!
//! Date libraries refuse what servers are known to send: `UTC` for `GMT`, a leap second, ISO 8601
//! without seconds, JavaScript's date text, two dates joined by a comma.

use super::cursor::Cursor;
use super::time::MILLIS_PER_SECOND;

const MILLIS_PER_DAY: i64 = 86_400_000;

/// From the epoch's weekday on.
pub const WEEKDAYS: [[u8; 3]; 7] = [*b"thu", *b"fri", *b"sat", *b"sun", *b"mon", *b"tue", *b"wed"];
pub const MONTHS: [[u8; 3]; 12] = [
    *b"jan", *b"feb", *b"mar", *b"apr", *b"may", *b"jun", *b"jul", *b"aug", *b"sep", *b"oct",
    *b"nov", *b"dec",
];

#[derive(Default)]
pub struct Moment {
    pub year: u32,
    pub month: u32,
    pub day: u32,
    /// From midnight in UTC, so it may be negative or more than a day.
    pub millis: i32,
}

impl Moment {
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn unix_millis(&self) -> Option<u64> {
        let days = days_since_epoch(self.year, self.month, self.day)?;
        Some((i64::from(days) * MILLIS_PER_DAY + i64::from(self.millis)).try_into().unwrap_or(0))
    }
}

#[inline(never)]
pub fn calendar_date(text: &mut Cursor<'_>) -> Option<u64> {
    // A copy stays in registers.
    let (mut ahead, mut moment) = (*text, Moment::default());
    if ahead.peek()?.is_ascii_digit() {
        iso_8601(&mut ahead, &mut moment)?;
    } else {
        let weekday = name(&mut ahead, &WEEKDAYS)?;
        ahead.take_while(|byte| byte.is_ascii_alphabetic());
        if ahead.skip(b',') {
            day_first(&mut ahead, weekday, &mut moment)?;
        } else {
            month_first(&mut ahead, &mut moment)?;
        }
    }
    *text = ahead;
    moment.unix_millis()
}

/// `2026-03-05T14:22[:00[.318204]]Z`
#[inline]
fn iso_8601(text: &mut Cursor<'_>, moment: &mut Moment) -> Option<()> {
    moment.year = four_digits(text)?;
    text.expect(b'-')?;
    moment.month = two_digits(text)?;
    text.expect(b'-')?;
    moment.day = two_digits(text)?;
    text.take_if(|byte| matches!(byte, b'T' | b't' | b' '))?;
    moment.millis = time_of_day(text)? - zone(text)?;
    Some(())
}

/// ` 05 Mar 2026 14:20:00 GMT`, or RFC 850's ` 05-Mar-26 14:20:00 GMT`
#[inline]
fn day_first(text: &mut Cursor<'_>, weekday: u32, moment: &mut Moment) -> Option<()> {
    moment.day = day_of_month(text)?;
    let separator = text.take_if(|byte| matches!(byte, b' ' | b'-'))?;
    moment.month = name(text, &MONTHS)? + 1;
    text.expect(separator)?;
    let leading = two_digits(text)?;
    moment.year = match two_digits(text) {
        Some(trailing) => leading * 100 + trailing,
        None => full_year(leading, moment.month, moment.day, weekday),
    };
    text.expect(b' ')?;
    moment.millis = time_of_day(text)? - zone(text)?;
    Some(())
}

/// asctime's ` Mar  5 14:20:00 2026`, or JavaScript's ` Mar 05 2026 15:20:00 GMT+0100 (CET)`
#[inline]
fn month_first(text: &mut Cursor<'_>, moment: &mut Moment) -> Option<()> {
    text.expect(b' ')?;
    moment.month = name(text, &MONTHS)? + 1;
    moment.day = day_of_month(text)?;
    text.expect(b' ')?;
    if text.rest().get(2) == Some(&b':') {
        moment.millis = time_of_day(text)?;
        text.expect(b' ')?;
        moment.year = four_digits(text)?;
        return Some(());
    }
    moment.year = four_digits(text)?;
    text.expect(b' ')?;
    moment.millis = time_of_day(text)? - zone(text)?;
    if let [b' ', b'(', ..] = text.rest() {
        text.take_while(|byte| byte != b')');
        text.expect(b')')?;
    }
    Some(())
}

/// The weekday tells the century of a two-digit year, so no clock is needed.
#[cold]
fn full_year(year: u32, month: u32, day: u32, weekday: u32) -> u32 {
    let fits = |days: i32| days.unsigned_abs() % 7 == weekday;
    let this_century = year < 70 || days_since_epoch(2000 + year, month, day).is_some_and(fits);
    year + if this_century { 2000 } else { 1900 }
}

#[cfg_attr(not(target_os = "none"), inline(always))]
fn day_of_month(text: &mut Cursor<'_>) -> Option<u32> {
    text.skip_spaces();
    let first = text.digit()?;
    Some(text.digit().map_or(first, |second| first * 10 + second))
}

/// `hh:mm[:ss[.fraction]]`, in milliseconds.
#[cfg_attr(not(target_os = "none"), inline(always))]
fn time_of_day(text: &mut Cursor<'_>) -> Option<i32> {
    let hours = two_digits(text).filter(|&hours| hours < 24)?;
    text.expect(b':')?;
    let minutes = two_digits(text).filter(|&minutes| minutes < 60)?;
    // 60 is a leap second.
    let seconds = if text.skip(b':') { two_digits(text).filter(|&s| s <= 60)? } else { 0 };
    let seconds = text.fraction_of(((hours * 60 + minutes) * 60 + seconds).into())?;
    Some(seconds.times(MILLIS_PER_SECOND) as i32)
}

/// `Z`, `GMT` or `UTC`, an offset, or both: milliseconds ahead of UTC.
#[cfg_attr(not(target_os = "none"), inline(always))]
fn zone(text: &mut Cursor<'_>) -> Option<i32> {
    text.skip(b' ');
    let named = match text.peek()? {
        b'+' | b'-' => false,
        b'Z' | b'z' => text.take::<1>().is_some(),
        _ => name(text, &[*b"gmt", *b"utc"]).map(|_| true)?,
    };
    let Some(sign) = text.take_if(|byte| matches!(byte, b'+' | b'-')) else {
        return named.then_some(0);
    };
    let hours = two_digits(text).filter(|&hours| hours < 24)?;
    let has_minutes = text.skip(b':') || text.peek().is_some_and(|next| next.is_ascii_digit());
    let minutes = if has_minutes { two_digits(text).filter(|&minutes| minutes < 60)? } else { 0 };
    let offset = (hours * 60 + minutes) as i32 * 60_000;
    Some(if sign == b'-' { -offset } else { offset })
}

/// `None` for a day that the calendar lacks.
#[cfg_attr(not(target_os = "none"), inline(always))]
fn days_since_epoch(year: u32, month: u32, day: u32) -> Option<i32> {
    const DAYS_BEFORE_MONTH: [u16; 13] =
        [0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365];
    const DAYS_BEFORE_1970: i32 = 719_162;

    let leap = year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400));
    let days_in_first = |months: u32| {
        Some(u32::from(*DAYS_BEFORE_MONTH.get(months as usize)?) + u32::from(leap && months >= 2))
    };
    let day_of_year = days_in_first(month.checked_sub(1)?)? + day.checked_sub(1)?;
    let years = year.checked_sub(1)?;
    let days = years * 365 + years / 4 - years / 100 + years / 400 + day_of_year;
    (day_of_year < days_in_first(month)?).then_some(days as i32 - DAYS_BEFORE_1970)
}

/// Which of the lower-case `names` comes next, in any case.
#[cfg_attr(not(target_os = "none"), inline(always))]
pub fn name(text: &mut Cursor<'_>, names: &[[u8; 3]]) -> Option<u32> {
    let packed = |[a, b, c]: [u8; 3]| u32::from_le_bytes([a, b, c, 0]);
    let found = packed(text.take()?) | 0x20_2020;
    names.iter().position(|&name| packed(name) == found).map(|index| index as u32)
}

#[cfg_attr(not(target_os = "none"), inline(always))]
fn two_digits(text: &mut Cursor<'_>) -> Option<u32> {
    let mut ahead = *text;
    let [tens, ones] = ahead.take()?.map(|byte| u32::from(byte.wrapping_sub(b'0')));
    (tens < 10 && ones < 10).then(|| {
        *text = ahead;
        tens * 10 + ones
    })
}

#[cfg_attr(not(target_os = "none"), inline(always))]
fn four_digits(text: &mut Cursor<'_>) -> Option<u32> {
    Some(two_digits(text)? * 100 + two_digits(text)?)
}
