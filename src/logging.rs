//! [`defmt::Format`] for what firmware logs: times, quotas, answers and errors.

use defmt::{Format, Formatter, write};

use crate::client::GiveUp;
use crate::headers::{BufferTooSmall, Report, ServerQuota, Unit};
use crate::limiter::{Occupancy, Reservation, TableError};
use crate::persist::{RestoreError, SaveError};
use crate::{Decision, Instant, Member, ParseQuotaError, Quota, QuotaError, Verdict};

/// Each type's `|value|` and the arguments of its `write!`.
macro_rules! structs {
    ($($Type:ty: |$value:pat_param| $text:literal $(, $argument:expr)*;)+) => {$(
        impl Format for $Type {
            fn format(&self, f: Formatter<'_>) {
                let $value = self;
                write!(f, $text $(, $argument)*);
            }
        }
    )+};
}

/// Each variant's text. defmt keeps only literals off the device, so names are spelled out.
macro_rules! enums {
    ($($Type:ty { $($Variant:ident $(($field:ident))? => $text:literal,)+ })+) => {$(
        impl Format for $Type {
            fn format(&self, f: Formatter<'_>) {
                match self {
                    $(Self::$Variant $(($field))? => write!(f, $text $(, $field)?),)+
                }
            }
        }
    )+};
}

structs! {
    Instant: |it| "{=u64} ns", it.as_nanos();
    Decision: |it|
        "Decision {{ verdict: {}, limit: {}, remaining: {}, reset: {}, retry_after: {}, crowded: {=bool} }}",
        it.verdict(), it.limit(), it.remaining(), it.reset(), it.retry_after(), it.is_crowded();
    Member: |it| "Member {{ quota: {}, decision: {} }}", it.quota, it.decision;
    Reservation: |it| "Reservation {{ at: {}, delay: {} }}", it.at(), it.delay();
    Occupancy: |it| "Occupancy {{ live_keys: {=usize}, slots: {=usize}, is_crowded: {=bool} }}",
        it.live_keys, it.slots, it.is_crowded;
    Report: |it| "Report {{ status: {=u16}, retry_after: {}, should_retry: {}, quotas: {} }}",
        it.status(), it.retry_after(), it.should_retry(), it.quotas();
    ServerQuota: |it| "ServerQuota {{ unit: {}, limit: {}, remaining: {}, reset: {}, window: {} }}",
        it.unit(), it.limit(), it.remaining(), it.reset(), it.window();
    Unit: |it| "{=str}", it.as_str();
    SaveError: |it| "SaveError {{ needed: {=usize} }}", it.needed;
    BufferTooSmall: |_| "BufferTooSmall";
}

/// Writes text that parses back to the same quota.
impl Format for Quota {
    fn format(&self, f: Formatter<'_>) {
        if self.is_unlimited() {
            write!(f, "unlimited");
        } else {
            write!(
                f,
                "{=u32}/{=u64}ns burst {=u32}",
                self.limit(),
                self.period_nanos(),
                self.burst()
            );
        }
    }
}

enums! {
    Verdict {
        Allowed => "Allowed",
        Later => "Later",
        Suspended => "Suspended",
        Never => "Never",
    }
    GiveUp {
        Final => "Final",
        Forbidden => "Forbidden",
        NotIdempotent => "NotIdempotent",
        OutOfAttempts => "OutOfAttempts",
        OutOfBudget => "OutOfBudget",
        WaitTooLong(wait) => "WaitTooLong({})",
        PastDeadline(wait) => "PastDeadline({})",
        NeverFits => "NeverFits",
    }
    QuotaError {
        ZeroPeriod => "ZeroPeriod",
        PeriodTooLong => "PeriodTooLong",
        RateTooHigh => "RateTooHigh",
        BurstTooLarge => "BurstTooLarge",
        TooFewSlots => "TooFewSlots",
    }
    ParseQuotaError {
        TooLong => "TooLong",
        Shape => "Shape",
        Count => "Count",
        CountTooLarge => "CountTooLarge",
        Period => "Period",
        Unit => "Unit",
        Invalid(error) => "Invalid({})",
    }
    TableError {
        TooSmall => "TooSmall",
        TooLarge => "TooLarge",
        TooManyTiers => "TooManyTiers",
    }
    RestoreError {
        Truncated => "Truncated",
        Corrupt => "Corrupt",
        UnknownVersion => "UnknownVersion",
        OtherRule => "OtherRule",
        OtherSecret => "OtherSecret",
        TableFull => "TableFull",
    }
}

/// Decoding a log takes a firmware image, so these look at the values on the wire.
#[cfg(test)]
mod tests {
    use super::*;
    use crate::{FixedWindow, Limiter};

    #[track_caller]
    fn assert_logs_in_order(value: impl Format, fields: &[&[u8]]) {
        defmt::export::fmt(&value);
        let wire = defmt::export::fetch_bytes();
        fields.iter().fold(&wire[..], |rest, field| {
            let start = rest.windows(field.len()).position(|bytes| bytes == *field);
            &rest[start.unwrap_or_else(|| panic!("no {field:?} in {wire:?}")) + field.len()..]
        });
    }

    #[test]
    fn a_quota_logs_its_limit_period_and_burst() {
        assert_logs_in_order(
            Quota::per_second(600).with_burst(70),
            &[&600u32.to_le_bytes(), &1_000_000_000u64.to_le_bytes(), &70u32.to_le_bytes()],
        );
    }

    #[test]
    fn a_denial_logs_the_figures_that_its_accessors_give() {
        let mut limiter = Limiter::new(FixedWindow::new(Quota::per_hour(600)));
        assert!(limiter.check_at(Instant::ZERO, 250).is_allowed());
        let (limit, remaining) = (600u32.to_le_bytes(), 350u32.to_le_bytes());
        let seconds = 3_500u64.to_le_bytes();
        let denial = limiter.check_at(Instant::from_secs(100), 400);
        assert_logs_in_order(denial, &[&limit, &remaining, &seconds, &seconds]);
    }

    #[test]
    fn a_report_logs_each_quota() {
        let fields = [("RateLimit-Limit", "600"), ("RateLimit-Remaining", "350")];
        assert_logs_in_order(
            Report::read(429, fields),
            &[&429u16.to_le_bytes(), b"requests", &600u64.to_le_bytes(), &350u64.to_le_bytes()],
        );
    }
}
