//! The part of Structured Fields (RFC 9651) that rate-limit fields use.

use sfparse::{Parser, Value};

/// A bare item.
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

/// The keys and parameters that mean something.
#[derive(Clone, Copy, Default)]
pub struct Parameters<'a> {
    pub limit: Item<'a>,
    pub remaining: Item<'a>,
    pub reset: Item<'a>,
    pub window: Item<'a>,
    pub unit: Item<'a>,
}

impl<'a> Parameters<'a> {
    fn set(&mut self, key: &str, item: Item<'a>) {
        *match key {
            "q" | "limit" | "total" => &mut self.limit,
            "r" | "a" | "remaining" => &mut self.remaining,
            "t" | "reset" | "resets" => &mut self.reset,
            "w" | "window" => &mut self.window,
            "qu" => &mut self.unit,
            _ => return,
        } = item;
    }

    fn read(&mut self, parser: &mut Parser<'_>, field: &'a [u8]) -> Option<()> {
        while let Some((key, value)) = parser.parse_param().ok()? {
            self.set(key, item(value, field));
        }
        Some(())
    }
}

fn item(value: Value, field: &[u8]) -> Item<'_> {
    match value {
        Value::Integer(number @ 0..) => Item::Integer(number as u64),
        Value::Decimal { numer: numer @ 0.., denom } => Item::Decimal((numer / denom) as u64),
        Value::String { range, .. } | Value::Token(range) => Item::Text(&field[range]),
        _ => Item::Other,
    }
}

/// Hands `accept` each member of a list, or none if any is malformed.
pub fn list<'a>(field: &'a [u8], accept: &mut dyn FnMut(Item<'a>, &Parameters<'a>)) -> Option<()> {
    let mut parser = Parser::new(field);
    while parser.parse_list().ok()?.is_some() {}
    let mut parser = Parser::new(field);
    while let Some(value) = parser.parse_list().ok()? {
        let mut parameters = Parameters::default();
        parameters.read(&mut parser, field)?;
        accept(item(value, field), &parameters);
    }
    Some(())
}

/// The members of a dictionary, and their parameters too if `flatten`.
pub fn dictionary(field: &[u8], flatten: bool) -> Option<Parameters<'_>> {
    let mut parser = Parser::new(field);
    let mut members = Parameters::default();
    while let Some((key, value)) = parser.parse_dict().ok()? {
        members.set(key, item(value, field));
        if flatten {
            members.read(&mut parser, field)?;
        }
    }
    Some(members)
}
