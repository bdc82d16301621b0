//! Quotas and policies load from configuration, and invalid ones do not.
#![cfg(feature = "serde")]

use std::time::Duration;

use ratecore::client::{Backoff, Jitter, RetryBudget, RetryPolicy};
use ratecore::headers::Unit;
use ratecore::{ParseQuotaError, Quota, QuotaError};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

fn load<T: DeserializeOwned>(value: Value) -> T {
    serde_json::from_value(value).unwrap()
}

#[track_caller]
fn assert_refused<T: DeserializeOwned>(value: Value, cause: impl ToString) {
    let error = serde_json::from_value::<T>(value).err().expect("it loaded").to_string();
    assert!(error.contains(&cause.to_string()), "{error}");
}

#[test]
fn a_quota_survives_being_written_and_read() {
    let uneven = Quota::new(10, Duration::from_millis(1_500)).with_burst(3);
    for quota in [Quota::per_minute(600), uneven, Quota::ZERO, Quota::UNLIMITED] {
        assert_eq!(load::<Quota>(json!(quota)), quota);
    }
    assert_eq!(json!(Quota::per_minute(600)), "600/min");
    assert_eq!(load::<Quota>(json!(" 5 per Hour\r\n")), Quota::per_hour(5));
}

#[test]
fn an_invalid_quota_is_refused_with_its_cause() {
    assert_refused::<Quota>(json!("600/0s"), QuotaError::ZeroPeriod);
    assert_refused::<Quota>(json!("600/fortnight"), ParseQuotaError::Unit);
    assert_refused::<Quota>(json!("600/fortnight"), "fortnight");
    assert_refused::<Quota>(json!(600), "600/min");
}

#[test]
fn every_setting_of_a_policy_loads() {
    let policy = json!({
        "retries": 5,
        "backoff": { "first": "250ms", "cap": "1.5 Min", "jitter": "Decorrelated" },
        "fallback": "0s",
        "longest_wait": "1h",
        "deadline": " 2 hours\n",
    });
    let backoff = Backoff::exponential(Duration::from_millis(250), Duration::from_secs(90));
    let expected = RetryPolicy::new()
        .retries(5)
        .backoff(backoff.jitter(Jitter::Decorrelated))
        .fallback(Duration::ZERO)
        .longest_wait(Duration::from_secs(3_600))
        .deadline(Duration::from_secs(7_200));
    assert_eq!(load::<RetryPolicy>(policy), expected);
    assert_eq!(load::<Backoff>(json!({ "first": "250ms", "cap": "90s" })), backoff);
    assert_eq!(load::<RetryPolicy>(json!({})), RetryPolicy::new());
}

#[test]
fn a_mistaken_policy_is_refused_with_its_cause() {
    assert_refused::<RetryPolicy>(json!({ "retrys": 5 }), "retrys");
    assert_refused::<RetryPolicy>(json!({ "retries": -1 }), "-1");
    assert_refused::<RetryPolicy>(json!({ "deadline": 30 }), "250ms");
    for no_single_unit in ["30", "", "1s burst 3"] {
        assert_refused::<RetryPolicy>(json!({ "deadline": no_single_unit }), ParseQuotaError::Unit);
    }
    assert_refused::<RetryPolicy>(json!({ "deadline": "-1s" }), ParseQuotaError::Period);
    assert_refused::<RetryPolicy>(json!({ "deadline": "10001d" }), QuotaError::PeriodTooLong);
    assert_refused::<Backoff>(json!({ "first": "1s" }), "cap");
    assert_refused::<Backoff>(json!({ "first": "1min", "cap": "1s" }), "cap");
    assert_refused::<Backoff>(json!({ "first": "0s", "cap": "1s" }), "zero");
    assert_refused::<Backoff>(json!({ "first": "1s", "cap": "1s", "jitter": "some" }), "some");
}

#[test]
fn a_budget_loads_with_its_reserve_and_share() {
    let budget: RetryBudget = load(json!({ "reserve": 1, "percent": 50 }));
    assert_eq!([(); 2].map(|()| budget.withdraw()), [true, false]);
    let earns_a_retry = |()| {
        budget.deposit();
        budget.withdraw()
    };
    assert_eq!([(); 2].map(earns_a_retry), [false, true]);
}

#[test]
fn a_pacers_quotas_load_however_their_units_are_spelled() {
    for spelling in ["input-tokens", "input_tokens", "InputTokens", " Input tokens "] {
        let quotas: [(Unit, Quota); 1] = load(json!([[spelling, "30000/min"]]));
        assert_eq!(quotas, [(Unit::InputTokens, Quota::per_minute(30_000))]);
    }
    assert_refused::<Unit>(json!("widgets"), "widgets");
}
