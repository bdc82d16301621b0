//! Reads the value of a field that describes a quota.

use super::ietf;
use super::ledger::Ledger;
use super::name::{Grammar, QuotaField, QuotaId, Role};
use crate::headers::parse::{Cursor, MILLIS_PER_SECOND, Millis, TimeUnit, each_member, whole};

impl QuotaField {
    /// Returns `None` if it ignored something as malformed.
    #[inline]
    pub fn read(self, value: &[u8], reset_unit: TimeUnit, ledger: &mut Ledger) -> Option<()> {
        let Self { id, role, grammar, .. } = self;
        let unit_or = |unit| if self.in_milliseconds { TimeUnit::Milliseconds } else { unit };
        match (role, grammar) {
            (_, Grammar::UsedOfLimit) => used_of_limit(ledger, id, value),
            (_, Grammar::PerWindow) => per_window(ledger, id, role, value),
            (Role::All, Grammar::Dictionary) => ietf::flat_dictionary(ledger, id, value),
            (Role::All, _) => ietf::state(ledger, id, value),
            (Role::Policy, _) => ietf::policies(ledger, id, value),
            (Role::Reset | Role::ResetAfter, _) => {
                let stated = if role == Role::Reset { reset_unit } else { TimeUnit::Seconds };
                reset(ledger, id, unit_or(stated), value)
            }
            (Role::Window, _) => each_member(value, Cursor::decimal, |window| {
                ledger.entry(id).note_window(unit_or(TimeUnit::Seconds).millis(window));
            }),
            _ => self.read_count(value, ledger),
        }?;
        if self.window_seconds > 0 {
            ledger.entry(id).note_window(u64::from(self.window_seconds) * MILLIS_PER_SECOND);
        }
        Some(())
    }

    #[inline]
    fn read_count(self, value: &[u8], ledger: &mut Ledger) -> Option<()> {
        let Self { id, role, grammar, .. } = self;
        match whole(value, Cursor::count) {
            Some(count) => ledger.entry(id).note_count(role, count),
            None if grammar == Grammar::Labelled && value.contains(&b';') => {
                labelled(ledger, id, role, value)?;
            }
            None if value.is_empty() => return None,
            None => ietf::count_list(ledger, id, role, value)?,
        }
        Some(())
    }
}

#[inline]
fn reset(ledger: &mut Ledger, id: QuotaId, unit: TimeUnit, value: &[u8]) -> Option<()> {
    each_member(value, |text| Millis::parse(text, unit), |reset| ledger.entry(id).reset.note(reset))
        .or_else(|| value.contains(&b';').then(|| ietf::reset_list(ledger, id, unit, value))?)
}

/// `Microsoft.Compute/HighCostGet;159`
fn labelled(ledger: &mut Ledger, id: QuotaId, role: Role, value: &[u8]) -> Option<()> {
    let member = |text: &mut Cursor<'_>| {
        let id = id.labelled(text.take_while(|byte| byte != b';'));
        text.expect(b';')?;
        text.skip_spaces();
        Some((id, text.count()?))
    };
    each_member(value, member, |(id, count)| ledger.entry(id).note_count(role, count))
}

/// `20:1,100:120`
fn per_window(ledger: &mut Ledger, id: QuotaId, role: Role, value: &[u8]) -> Option<()> {
    each_member(
        value,
        |text| pair(text, b':'),
        |(count, seconds)| {
            let tally = ledger.entry(id.numbered(seconds));
            tally.note_count(role, count);
            tally.note_window(seconds.saturating_mul(MILLIS_PER_SECOND));
        },
    )
}

/// `32/40`, or `api-usage=25/5000; per-app-api-usage=17/250(appName=x)`
fn used_of_limit(ledger: &mut Ledger, id: QuotaId, value: &[u8]) -> Option<()> {
    for checked in [false, true] {
        let mut text = Cursor::new(value);
        loop {
            let label = text.take_while(|byte| byte.is_ascii_alphabetic() || byte == b'-');
            if !label.is_empty() {
                text.expect(b'=')?;
            }
            let (used, limit) = pair(&mut text, b'/')?;
            if text.skip(b'(') {
                text.take_while(|byte| byte != b')');
                text.expect(b')')?;
            }
            if checked {
                let tally = ledger.entry(id.labelled(label));
                tally.limit.note(limit);
                tally.remaining.note(limit.saturating_sub(used));
            }
            text.skip_spaces();
            if text.is_empty() {
                break;
            }
            text.take_if(|byte| matches!(byte, b';' | b','))?;
            text.skip_spaces();
        }
    }
    Some(())
}

fn pair(text: &mut Cursor<'_>, separator: u8) -> Option<(u64, u64)> {
    let first = text.integer()?;
    text.skip_spaces();
    text.expect(separator)?;
    text.skip_spaces();
    Some((first, text.integer()?))
}
