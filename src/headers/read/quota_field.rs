//! Reads the value of a field that describes a quota.

use super::ledger::Ledger;
use super::name::{Family, Grammar, QuotaField, QuotaId, Role};
use super::tally::{Fact, Tally};
use super::{ietf, structured};
use crate::headers::parse::{Cursor, Decimal, MILLIS_PER_SECOND, Members, Millis, TimeUnit};

/// Why a member of a list cannot be used.
#[derive(Clone, Copy, PartialEq)]
pub enum Flaw {
    /// It spoils the whole field.
    Syntax,
    /// It is well formed but makes no sense, and is skipped on its own.
    Member,
}

impl QuotaField {
    /// Returns `None` if it ignored something as malformed.
    #[inline(never)]
    pub fn read(&self, value: &[u8], reset_unit: TimeUnit, ledger: &mut Ledger) -> Option<()> {
        // Salesforce parts its quotas with semicolons.
        let mut members = Members::new(value, self.grammar == Grammar::UsedOfLimit);
        let mut outcome = Some(());
        while let Some(column) = members.upcoming() {
            let mut tally = Tally::new(self.id);
            let flaw = self.read_member(&mut members.text, column, reset_unit, &mut tally).err();
            if flaw == Some(Flaw::Syntax) {
                return None;
            }
            if !members.close()? {
                continue;
            }
            if flaw.is_some() {
                outcome = None;
                continue;
            }
            if tally.id == self.id && matches!(self.role, Role::Limit | Role::Usage) {
                tally.id.column = column;
            } else if tally.id.family == Family::POLICIES && (self.role, column) == (Role::Limit, 0)
            {
                // The first limit is the live one, even when it is also a policy.
                ledger.entry(self.id)[Fact::Limit].tighten(tally[Fact::Limit]);
            }
            let entry = ledger.entry(tally.id);
            entry.merge(&tally);
            entry.note(Fact::Window, u64::from(self.window_seconds) * MILLIS_PER_SECOND);
        }
        outcome
    }

    #[inline]
    fn read_member(
        &self,
        text: &mut Cursor<'_>,
        column: u8,
        reset_unit: TimeUnit,
        tally: &mut Tally,
    ) -> Result<(), Flaw> {
        match (self.role, self.grammar) {
            (_, Grammar::UsedOfLimit) => used_of_limit(text, tally),
            (role, Grammar::PerWindow) => per_window(text, role, tally),
            (Role::All, Grammar::Dictionary) => return ietf::dictionary(text, true, tally),
            (Role::All, _) if column == 0 && ietf::is_dictionary(*text) => {
                tally.id = QuotaId::new(Family::DICTIONARY);
                return ietf::dictionary(text, false, tally);
            }
            (Role::Reset | Role::ResetAfter, _) => reset(text, self.time_unit(reset_unit), tally),
            (Role::Window, _) => text.decimal().map(|window| {
                tally.note(Fact::Window, self.time_unit(reset_unit).millis(window));
            }),
            (role, Grammar::Labelled) if text.peek().is_some_and(|b| b.is_ascii_alphabetic()) => {
                labelled(text, role, tally)
            }
            (role, _) => match (role.count(), plain_count(text)) {
                (Some(fact), Some(count)) => {
                    tally.note(fact, count.0);
                    *text = count.1;
                    Some(())
                }
                _ => return ietf::member(text, role, tally),
            },
        }
        .ok_or(Flaw::Syntax)
    }

    #[inline]
    pub fn time_unit(&self, reset_unit: TimeUnit) -> TimeUnit {
        match self.role {
            _ if self.in_milliseconds => TimeUnit::Milliseconds,
            Role::Reset => reset_unit,
            _ => TimeUnit::Seconds,
        }
    }
}

/// A count without parameters, and what follows it. Unlike a structured number it has any length.
#[inline]
fn plain_count<'a>(text: &Cursor<'a>) -> Option<(u64, Cursor<'a>)> {
    let mut ahead = *text;
    let count = ahead.count()?;
    (ahead.peek() != Some(b';')).then_some((count, ahead))
}

#[inline]
fn reset(text: &mut Cursor<'_>, unit: TimeUnit, tally: &mut Tally) -> Option<()> {
    tally.note_reset(Millis::parse(text, unit)?);
    // Draft -06 allows parameters and gives them no meaning.
    if text.peek() == Some(b';') { structured::skip_parameters(text) } else { Some(()) }
}

/// `Microsoft.Compute/HighCostGet;159`
fn labelled(text: &mut Cursor<'_>, role: Role, tally: &mut Tally) -> Option<()> {
    tally.id = tally.id.labelled(text.take_until(b';')?);
    text.skip_spaces();
    tally.note(role.count()?, text.count()?);
    Some(())
}

/// `100:120`
fn per_window(text: &mut Cursor<'_>, role: Role, tally: &mut Tally) -> Option<()> {
    let (count, seconds) = pair(text, b':')?;
    tally.id = tally.id.numbered(seconds);
    tally.note(role.count()?, count);
    tally.note(Fact::Window, TimeUnit::Seconds.millis(Decimal::from(seconds)));
    Some(())
}

/// `32/40`, or `per-app-api-usage=17/250(appName=x)`
fn used_of_limit(text: &mut Cursor<'_>, tally: &mut Tally) -> Option<()> {
    if text.peek()?.is_ascii_alphabetic() {
        tally.id = tally.id.labelled(text.take_until(b'=')?);
    }
    let (used, limit) = pair(text, b'/')?;
    if text.skip(b'(') {
        text.take_until(b')')?;
    }
    tally.note(Fact::Limit, limit);
    tally.note(Fact::Used, used);
    Some(())
}

fn pair(text: &mut Cursor<'_>, separator: u8) -> Option<(u64, u64)> {
    let first = text.integer()?;
    text.skip_spaces();
    text.expect(separator)?;
    text.skip_spaces();
    Some((first, text.integer()?))
}
