//! A short way through the most common fields. It gives what the general way would, and is left
//! out without `std`, where flash counts for more than time.

use std::sync::LazyLock;

use super::Notes;
use super::lexicon::spells;
use super::name::{Field, Role};
use super::tally::{Fact, Figure};
use crate::headers::parse::{Millis, TimeUnit, fixed, whole};

const NAMES: [&str; 35] = [
    // These only start like rate-limit fields.
    "x-request-id",
    "strict-transport-security",
    // `read` counts on these to name no window and to have the plain or IETF grammar.
    "ratelimit",
    "ratelimit-policy",
    "ratelimit-limit",
    "ratelimit-remaining",
    "ratelimit-reset",
    "x-ratelimit-limit",
    "x-ratelimit-remaining",
    "x-ratelimit-reset",
    "x-ratelimit-reset-after",
    "x-ratelimit-used",
    "x-ratelimit-resource",
    "x-ratelimit-bucket",
    "x-rate-limit-limit",
    "x-rate-limit-remaining",
    "x-rate-limit-reset",
    "x-ratelimit-limit-requests",
    "x-ratelimit-remaining-requests",
    "x-ratelimit-reset-requests",
    "x-ratelimit-limit-tokens",
    "x-ratelimit-remaining-tokens",
    "x-ratelimit-reset-tokens",
    "anthropic-ratelimit-requests-limit",
    "anthropic-ratelimit-requests-remaining",
    "anthropic-ratelimit-requests-reset",
    "anthropic-ratelimit-tokens-limit",
    "anthropic-ratelimit-tokens-remaining",
    "anthropic-ratelimit-tokens-reset",
    "anthropic-ratelimit-input-tokens-limit",
    "anthropic-ratelimit-input-tokens-remaining",
    "anthropic-ratelimit-input-tokens-reset",
    "anthropic-ratelimit-output-tokens-limit",
    "anthropic-ratelimit-output-tokens-remaining",
    "anthropic-ratelimit-output-tokens-reset",
];

/// Found by trial to give each of [`NAMES`] a slot of its own, which a test checks.
const MULTIPLIER: u32 = 0x833a_a331;
const SLOTS: usize = 128;

static MEANINGS: LazyLock<[(&str, Option<Field>); SLOTS]> = LazyLock::new(|| {
    let mut meanings = [("", None); SLOTS];
    for name in NAMES {
        if let Some(slot) = slot(name.as_bytes()) {
            meanings[slot] = (name, Field::named(name.as_bytes()));
        }
    }
    meanings
});

/// Notes a well-formed common field. `None` leaves it, untouched, to the general way.
#[inline(always)]
pub fn read(name: &[u8], value: &[u8], reset_unit: TimeUnit, notes: &mut Notes) -> Option<()> {
    if name.len() == 4 && spells(name, b"date") {
        notes.signals.date.tighten(Figure::allowance(fixed::imf_fixdate(value)?));
        return Some(());
    }
    let field = match meaning(name)? {
        Some(Field::Quota(field)) => field,
        Some(Field::Signal(_)) => return None,
        None => return Some(()),
    };
    let (fact, number) = if let Some(fact) = field.role.count() {
        (fact, fixed::integer(value)?)
    } else if let Role::Reset | Role::ResetAfter = field.role {
        let unit = field.time_unit(reset_unit);
        Fact::of_reset(match fixed::integer(value) {
            Some(reset) => Millis::from_number(reset.into(), unit)?,
            None => other_reset(value, unit)?,
        })
    } else {
        return None;
    };
    notes.ledger.entry(field.id).note(fact, number);
    Some(())
}

fn other_reset(value: &[u8], unit: TimeUnit) -> Option<Millis> {
    let general = || whole(value, |text| Millis::parse(text, unit));
    fixed::rfc_3339(value).map(Millis::Until).or_else(general)
}

/// What [`Field::named`] gives, if `name` is a common one.
#[inline(always)]
pub fn meaning(name: &[u8]) -> Option<&'static Option<Field>> {
    let (common, meaning) = &MEANINGS[slot(name)?];
    (common.len() == name.len() && spells(name, common.as_bytes())).then_some(meaning)
}

#[inline(always)]
fn slot(name: &[u8]) -> Option<usize> {
    let end = u32::from_le_bytes(*name.last_chunk()?) | 0x2020_2020;
    let middle = u32::from(name[name.len() / 2] | 0x20);
    let hash = (end ^ (middle << 8) ^ name.len() as u32).wrapping_mul(MULTIPLIER);
    Some((hash >> (u32::BITS - SLOTS.ilog2())) as usize)
}

#[test]
fn every_common_name_is_remembered() {
    for name in NAMES {
        assert!(meaning(name.to_ascii_uppercase().as_bytes()).is_some(), "{name} lost its slot");
    }
}
