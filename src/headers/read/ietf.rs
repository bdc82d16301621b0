//! Quota fields in the syntax of the IETF drafts. Each function returns `None` if it ignored
//! something as malformed.

use super::ledger::Ledger;
use super::name::{Family, QuotaId, Role};
use super::report::Unit;
use super::structured::{self, Item, Parameters};
use crate::headers::parse::{MILLIS_PER_SECOND, Millis, TimeUnit};

/// `RateLimit`: a dictionary in draft -07, then a list of named quotas.
pub fn state(ledger: &mut Ledger, id: QuotaId, value: &[u8]) -> Option<()> {
    let starts_with_key = value.iter().find(|byte| b"=;\"".contains(byte)) == Some(&b'=');
    if starts_with_key {
        let members = structured::dictionary(value, false)?;
        return note_state(ledger, QuotaId::new(Family::DICTIONARY), &members);
    }
    each_item(value, |name, parameters| {
        let Item::Text(name) = name else { return None };
        // Draft -12 renames `t` to `w`.
        let reset =
            if let Item::Absent = parameters.reset { parameters.window } else { parameters.reset };
        note_state(
            ledger,
            named(id, name),
            &Parameters { reset, limit: Item::Absent, ..*parameters },
        )
    })
}

/// `total=100; remaining=99; resets=41`
pub fn flat_dictionary(ledger: &mut Ledger, id: QuotaId, value: &[u8]) -> Option<()> {
    note_state(ledger, id, &structured::dictionary(value, true)?)
}

/// `RateLimit-Policy`: `100;w=60` up to draft -07, then `"name";q=100;w=60`.
pub fn policies(ledger: &mut Ledger, id: QuotaId, value: &[u8]) -> Option<()> {
    each_item(value, |item, parameters| {
        let window = window_millis(parameters)?;
        let (id, limit) = match item {
            Item::Integer(limit) => (unnamed_policy(limit, window), limit),
            Item::Text(name) => (named(id, name), optional(parameters.limit)??),
            _ => return None,
        };
        let unit = match parameters.unit {
            Item::Absent => Unit::Requests,
            Item::Text(name) => Unit::named(name),
            _ => return None,
        };
        let tally = ledger.entry(id);
        tally.unit = unit;
        tally.limit.note(limit);
        tally.note_window(window);
        Some(())
    })
}

/// A count that is more than one number: duplicates, parallel quotas, or with policies as up to
/// draft -03.
pub fn count_list(ledger: &mut Ledger, id: QuotaId, role: Role, value: &[u8]) -> Option<()> {
    let mut next_column = 0u8;
    each_item(value, |item, parameters| {
        let (Item::Integer(count) | Item::Decimal(count)) = item else { return None };
        let window = window_millis(parameters);
        let column = next_column;
        next_column = column.saturating_add(1);
        match (role, window) {
            (Role::Limit, Some(window @ 1..)) => {
                let policy = ledger.entry(unnamed_policy(count, window));
                policy.unit = id.unit;
                policy.limit.note(count);
                policy.note_window(window);
                if column == 0 {
                    ledger.entry(id).limit.note(count);
                }
            }
            (Role::Limit, None) if column > 0 => return None,
            (Role::Limit | Role::Usage, _) => {
                ledger.entry(id.in_column(column)).note_count(role, count)
            }
            _ => {
                let tally = ledger.entry(id);
                tally.note_count(role, count);
                tally.note_window(window.unwrap_or(0));
            }
        }
        Some(())
    })
}

/// A reset with parameters, which draft -06 allows and gives no meaning.
pub fn reset_list(ledger: &mut Ledger, id: QuotaId, unit: TimeUnit, value: &[u8]) -> Option<()> {
    each_item(value, |item, _| {
        let reset = Millis::from_number(optional(item)??.into(), unit)?;
        ledger.entry(id).reset.note(reset);
        Some(())
    })
}

/// Bad syntax fails the whole list, but a member with a bad value is skipped on its own.
fn each_item<'a>(
    value: &'a [u8],
    mut note: impl FnMut(Item<'a>, &Parameters<'a>) -> Option<()>,
) -> Option<()> {
    let mut all_good = true;
    structured::list(value, &mut |item, parameters| all_good &= note(item, parameters).is_some())?;
    all_good.then_some(())
}

fn note_state(ledger: &mut Ledger, id: QuotaId, state: &Parameters<'_>) -> Option<()> {
    let (limit, remaining) = (optional(state.limit)?, optional(state.remaining)?);
    let reset = match optional(state.reset)? {
        Some(seconds) => Some(Millis::from_number(seconds.into(), TimeUnit::Seconds)?),
        None => limit.or(remaining).map(|_| None)?,
    };
    let tally = ledger.entry(id);
    limit.into_iter().for_each(|limit| tally.limit.note(limit));
    remaining.into_iter().for_each(|remaining| tally.remaining.note(remaining));
    reset.into_iter().for_each(|reset| tally.reset.note(reset));
    Some(())
}

/// Zero if absent.
fn window_millis(parameters: &Parameters<'_>) -> Option<u64> {
    match optional(parameters.window)? {
        Some(0) => None,
        // Fifteen digits at most, so this cannot overflow.
        seconds => Some(seconds.unwrap_or(0) * MILLIS_PER_SECOND),
    }
}

/// An integer that may be absent; the outer `None` is any other value.
fn optional(item: Item<'_>) -> Option<Option<u64>> {
    match item {
        Item::Absent => Some(None),
        Item::Integer(number) => Some(Some(number)),
        _ => None,
    }
}

/// Named quotas are a dialect apart from the triple that shares their prefix.
fn named(id: QuotaId, name: &[u8]) -> QuotaId {
    QuotaId::new(id.family.named_quotas()).labelled(name)
}

fn unnamed_policy(limit: u64, window: u64) -> QuotaId {
    QuotaId::new(Family::POLICIES).numbered(limit).numbered(window)
}
