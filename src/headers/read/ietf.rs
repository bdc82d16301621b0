//! Members of quota fields in the syntax of the IETF drafts.

use super::name::{Family, QuotaId, Role};
use super::quota_field::Flaw;
use super::report::Unit;
use super::structured::{self, Item, Parameters};
use super::tally::{Fact, Tally};
use crate::headers::parse::{Cursor, MILLIS_PER_SECOND, Millis, TimeUnit};

/// Whether a `RateLimit` field is draft -07's dictionary rather than a list of named quotas.
pub fn is_dictionary(text: Cursor<'_>) -> bool {
    text.rest().iter().find(|byte| matches!(byte, b'=' | b';' | b'"')) == Some(&b'=')
}

/// `limit=100, remaining=50, reset=30`, or with `semicolons`, `total=100; remaining=99; resets=41`
pub fn dictionary(text: &mut Cursor<'_>, semicolons: bool, tally: &mut Tally) -> Result<(), Flaw> {
    let mut members = Parameters::default();
    members.read_dictionary(text, semicolons).ok_or(Flaw::Syntax)?;
    state(&members, tally).ok_or(Flaw::Member)
}

/// One member of a list, with its parameters.
#[inline]
pub fn member(text: &mut Cursor<'_>, role: Role, tally: &mut Tally) -> Result<(), Flaw> {
    let item = structured::member(text).ok_or(Flaw::Syntax)?;
    let mut parameters = Parameters::default();
    parameters.read(text).ok_or(Flaw::Syntax)?;
    interpret(item, &mut parameters, role, tally).ok_or(Flaw::Member)
}

#[inline]
fn interpret(
    item: Item<'_>,
    parameters: &mut Parameters<'_>,
    role: Role,
    tally: &mut Tally,
) -> Option<()> {
    if let Item::Text(name) = item {
        // Named quotas are a dialect apart from the triple that shares their prefix.
        tally.id = QuotaId::new(tally.id.family.named_quotas()).labelled(name);
    }
    match (role, item) {
        // `"default";r=50;t=30`, where draft -12 renames `t` to `w`
        (Role::All, Item::Text(_)) => {
            if let Item::Absent = parameters.reset {
                parameters.reset = parameters.window;
            }
            parameters.limit = Item::Absent;
            state(parameters, tally)
        }
        // `"default";q=100;w=60`
        (Role::Policy, Item::Text(_)) => {
            let Item::Integer(limit) = parameters.limit else { return None };
            policy(limit, parameters, tally)
        }
        // `100;w=60`, which up to draft -03 stood among the limits
        (Role::Policy | Role::Limit, Item::Integer(limit))
            if role == Role::Policy || matches!(parameters.window, Item::Integer(1..)) =>
        {
            let window = window_millis(parameters)?;
            tally.id = QuotaId::new(Family::POLICIES).numbered(limit).numbered(window);
            policy(limit, parameters, tally)
        }
        // Docker Hub gives its window with the remainder too.
        (_, Item::Integer(count) | Item::Decimal(count)) => {
            tally.note(role.count()?, count);
            tally.note(Fact::Window, window_millis(parameters).unwrap_or(0));
            Some(())
        }
        _ => None,
    }
}

fn state(state: &Parameters<'_>, tally: &mut Tally) -> Option<()> {
    let mut stated = None;
    let items = [&state.limit, &state.remaining, &state.reset];
    for (item, fact) in items.into_iter().zip([Fact::Limit, Fact::Remaining, Fact::ResetAfter]) {
        match (*item, fact) {
            (Item::Absent, _) => continue,
            (Item::Integer(reset), Fact::ResetAfter) => {
                tally.note_reset(Millis::from_number(reset.into(), TimeUnit::Seconds)?);
            }
            (Item::Integer(count), _) => tally.note(fact, count),
            _ => return None,
        }
        stated = Some(());
    }
    stated
}

fn policy(limit: u64, parameters: &Parameters<'_>, tally: &mut Tally) -> Option<()> {
    match parameters.unit {
        Item::Absent => {}
        Item::Text(name) => tally.unit = Unit::named(name),
        _ => return None,
    }
    tally.note(Fact::Limit, limit);
    tally.note(Fact::Window, window_millis(parameters)?);
    Some(())
}

/// Zero if absent.
fn window_millis(parameters: &Parameters<'_>) -> Option<u64> {
    match parameters.window {
        Item::Absent => Some(0),
        // Fifteen digits at most, so this cannot overflow.
        Item::Integer(seconds @ 1..) => Some(seconds * MILLIS_PER_SECOND),
        _ => None,
    }
}
