use core::time::Duration;

use proptest::prelude::*;
use ratecore::{ParseQuotaError, Quota, QuotaError};

use crate::strategies::{quotas, seeded};
use crate::{NANO, secs};

#[test]
fn invalid_rules_are_errors() {
    assert_eq!(Quota::try_new(1, Duration::ZERO), Err(QuotaError::ZeroPeriod));
    assert_eq!(Quota::try_new(1, Quota::MAX_PERIOD + NANO), Err(QuotaError::PeriodTooLong));
    assert_eq!(Quota::try_new(u32::MAX, secs(1) - NANO), Err(QuotaError::RateTooHigh));
    assert_eq!(Quota::try_new(u32::MAX, secs(1)), Ok(Quota::per_second(u32::MAX)));
    assert_eq!(Quota::per_day(1).try_with_burst(10_001), Err(QuotaError::BurstTooLarge));
    assert_eq!(Quota::per_day(1).try_with_burst(10_000).map(Quota::burst), Ok(10_000));
    assert_eq!(
        [Quota::ZERO.with_burst(5), Quota::UNLIMITED.with_burst(5)],
        [Quota::ZERO, Quota::UNLIMITED]
    );
}

#[test]
fn text_reads_as_people_type_it() {
    let cases = [
        (
            Quota::per_minute(600),
            &["600/min", " 600 / MIN\r\n", "600/60s", "600 per minute", "600/1 m", "600/60000ms"][..],
        ),
        (
            Quota::new(10, Duration::from_millis(1_500)),
            &["10/1.5s", "10/1.500000000000 sec", "10/.025min", "10/1500000µs"],
        ),
        (Quota::per_day(1), &["1/day", "1/24h", "1/86400.s"]),
        (Quota::per_hour(5).with_burst(2), &["5/h burst 2", "5/Hour, Burst 2"]),
        (Quota::UNLIMITED, &["unlimited", "Unlimited "]),
        (Quota::ZERO, &["0/s"]),
    ];
    for (quota, texts) in cases {
        texts.iter().for_each(|text| assert_eq!(text.parse(), Ok(quota), "{text}"));
    }
}

#[test]
fn bad_text_names_its_cause() {
    let cases = [
        (ParseQuotaError::Shape, &["", "600", "600 a minute"][..]),
        (ParseQuotaError::Count, &["/min", "-1/s", "1.5/s", "1,000/min", "5/s burst"]),
        (ParseQuotaError::CountTooLarge, &["4294967296/day"]),
        (ParseQuotaError::Period, &["1/-1s", "1/1,5s", "1/.s", "1/0.5ns", "1/1.2.3s", "1//s"]),
        (ParseQuotaError::Unit, &["60/60", "1/", "1/month", "1/1m30s"]),
        (ParseQuotaError::Invalid(QuotaError::ZeroPeriod), &["1/0s"]),
        (ParseQuotaError::Invalid(QuotaError::PeriodTooLong), &["1/99999999999999999999999d"]),
    ];
    for (error, texts) in cases {
        texts.iter().for_each(|text| assert_eq!(text.parse::<Quota>(), Err(error), "{text}"));
    }
    assert_eq!(format!("1/{:0>200}s", 1).parse::<Quota>(), Err(ParseQuotaError::TooLong));
}

proptest! {
    #![proptest_config(seeded(2_000))]

    #[test]
    fn text_round_trips(quota in quotas(u32::MAX)) {
        prop_assert_eq!(quota.to_string().parse(), Ok(quota));
    }
}
