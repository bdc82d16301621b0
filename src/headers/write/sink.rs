//! Where header text goes. Nothing here can panic.

use core::{fmt, mem};

/// The buffer cannot hold all the text, so send none of it. Try again with a larger one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BufferTooSmall;

impl fmt::Display for BufferTooSmall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the buffer is too small for the rate-limit headers")
    }
}

impl core::error::Error for BufferTooSmall {}

/// Takes ASCII text. `None` means that it takes no more.
pub trait Sink {
    fn put(&mut self, text: &[u8]) -> Option<()>;

    /// Lends the sink to a function that is not inlined, in a way that lets it stay in registers.
    #[inline(always)]
    fn lend(&mut self, write: impl FnOnce(&mut Self) -> Option<()>) -> Option<()> {
        write(self)
    }

    /// Each length has its own arm, so that its copy is a move or two instead of a call.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn number(&mut self, number: u64) -> Option<()> {
        match number {
            _ if !cfg!(feature = "std") => self.put(long_digits(number, &mut [0; 20])),
            0..10 => self.put(&[b'0' + number as u8]),
            10..100 => self.put(&DIGITS[number as usize][2..]),
            100..1000 => self.put(&DIGITS[number as usize][1..]),
            1000..10_000 => self.put(&DIGITS[number as usize]),
            _ => self.put(long_digits(number, &mut [0; 20])),
        }
    }
}

fn long_digits(mut number: u64, room: &mut [u8; 20]) -> &[u8] {
    let mut start = room.len();
    for place in room.iter_mut().rev() {
        (*place, number, start) = (b'0' + (number % 10) as u8, number / 10, start - 1);
        if number == 0 {
            break;
        }
    }
    room.get(start..).unwrap_or_default()
}

/// `0000` to `9999`. Without `std` nothing reads it, so the linker leaves it out.
pub static DIGITS: [[u8; 4]; 10_000] = {
    let (mut table, mut number) = ([[0; 4]; 10_000], 0);
    while number < table.len() {
        let [a, b, c, d] = [number / 1000, number / 100 % 10, number / 10 % 10, number % 10];
        table[number] = [b'0' + a as u8, b'0' + b as u8, b'0' + c as u8, b'0' + d as u8];
        number += 1;
    }
    table
};

/// The part of a buffer that is still free.
pub struct Free<'a>(&'a mut [u8]);

impl Sink for Free<'_> {
    #[cfg_attr(target_os = "none", inline(never))]
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn put(&mut self, text: &[u8]) -> Option<()> {
        let (place, rest) = mem::take(&mut self.0).split_at_mut_checked(text.len())?;
        place.iter_mut().zip(text).for_each(|(to, from)| *to = *from);
        self.0 = rest;
        Some(())
    }

    #[inline(always)]
    fn lend(&mut self, write: impl FnOnce(&mut Self) -> Option<()>) -> Option<()> {
        let mut lent = Self(mem::take(&mut self.0));
        write(&mut lent)?;
        self.0 = lent.0;
        Some(())
    }
}

/// Runs `write` on `buffer` and counts the bytes written.
#[cfg_attr(not(target_os = "none"), inline(always))]
pub fn fill(
    buffer: &mut [u8],
    write: impl FnOnce(&mut Free<'_>) -> Option<()>,
) -> Result<usize, BufferTooSmall> {
    let size = buffer.len();
    let mut free = Free(buffer);
    write(&mut free).ok_or(BufferTooSmall)?;
    Ok(size - free.0.len())
}

impl Sink for fmt::Formatter<'_> {
    fn put(&mut self, text: &[u8]) -> Option<()> {
        self.write_str(str::from_utf8(text).ok()?).ok()
    }
}
