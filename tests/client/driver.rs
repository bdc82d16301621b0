use std::cell::Cell;
use std::future::ready;
use std::time::Duration;

use ratecore::client::{Abandoned, Call, Cost, Driver, Failure, GiveUp, Pacer, RetryPolicy};
use ratecore::headers::{Report, Unit};
use ratecore::{Clock, Instant, ManualClock, Quota};

use crate::sim::Executor;
use crate::{bare, millis, refusal, secs};

type Reply = Result<Report, Failure<&'static str>>;
type Ending = Result<u16, Abandoned<u16, &'static str>>;

/// Runs one call against `replies`, all of which it must use. Gives the time it ended, too.
fn run<const N: usize>(policy: RetryPolicy, call: Call, replies: [Reply; N]) -> (Ending, Duration) {
    let clock = ManualClock::new();
    let pacer = Pacer::with_clock([(Unit::Tokens, Quota::per_minute(100))], &clock);
    let mut replies = replies.into_iter();
    let attempt = || ready(replies.next().unwrap().map(|report| (report.status(), report)));
    let sleep = async |wait| clock.advance(wait);
    let ending = pollster::block_on(Driver::with_seed(policy, 0).run(&pacer, call, sleep, attempt));
    assert_eq!(replies.len(), 0);
    (ending, clock.now().saturating_duration_since(Instant::ZERO))
}

fn abandoned(reason: GiveUp, last: Option<Result<u16, &'static str>>) -> Ending {
    Err(Abandoned { reason, last })
}

#[test]
fn a_post_is_repeated_only_while_it_cannot_have_taken_effect() {
    let replies = [Err(Failure::NotSent("dns")), Ok(refusal(27)), Ok(bare(201))];
    let (ending, took) = run(RetryPolicy::new(), Call::NOT_IDEMPOTENT, replies);
    assert_eq!(ending, Ok(201));
    assert!((millis(27_500)..secs(30)).contains(&took), "{took:?}");

    let (ending, _) =
        run(RetryPolicy::new(), Call::NOT_IDEMPOTENT, [Err(Failure::Unanswered("reset"))]);
    assert_eq!(ending, abandoned(GiveUp::NotIdempotent, Some(Err("reset"))));
}

#[test]
fn it_ends_with_the_last_response_and_the_reason() {
    let ending = |call, replies| run::<3>(RetryPolicy::new(), call, replies).0;
    let failing = [500, 502, 504].map(|status| Ok(bare(status)));
    assert_eq!(ending(Call::IDEMPOTENT, failing), abandoned(GiveUp::OutOfAttempts, Some(Ok(504))));
    assert_eq!(ending(Call::IDEMPOTENT, [500, 500, 404].map(|status| Ok(bare(status)))), Ok(404));
}

#[test]
fn a_refusal_that_forbids_retrying_is_still_a_failure() {
    let reply = Ok(Report::read(429, [("x-should-retry", "false")]));
    let (ending, _) = run(RetryPolicy::new(), Call::IDEMPOTENT, [reply]);
    assert_eq!(ending, abandoned(GiveUp::Forbidden, Some(Ok(429))));
}

#[test]
fn the_pacers_waits_obey_the_policy() {
    let tokens = |amount| Call::IDEMPOTENT.cost(Cost::ONE.with(Unit::Tokens, amount));
    assert_eq!(run(RetryPolicy::new(), tokens(101), []).0, abandoned(GiveUp::NeverFits, None));

    let (ending, took) = run(RetryPolicy::new().deadline(secs(30)), tokens(100), [Ok(bare(500))]);
    assert_eq!(ending, abandoned(GiveUp::PastDeadline(secs(60) - took), Some(Ok(500))));
}

#[test]
fn the_fallback_stops_the_other_workers_too() {
    let time = &Executor::default();
    let (driver, pacer) =
        (Driver::with_seed(RetryPolicy::new().fallback(secs(60)), 0), Pacer::with_clock([], time));
    let refused = Cell::new(false);
    let attempt = || {
        let report = bare(if refused.replace(true) { 200 } else { 429 });
        ready(Ok::<_, Failure<()>>((time.now(), report)))
    };
    time.run((0..4).map(|_| async {
        let sent_at = driver.run(&pacer, Call::IDEMPOTENT, |wait| time.sleep(wait), attempt).await;
        assert!(sent_at.unwrap() >= Instant::from_secs(60));
    }));
}

#[test]
fn retries_go_one_at_a_time_across_a_keys_pacers() {
    let time = &Executor::default();
    let driver = Driver::with_seed(RetryPolicy::new(), 0);
    let retrying = Cell::new(false);
    time.run((0..6).map(|_| async {
        let (pacer, is_retry) = (Pacer::with_clock([], time), Cell::new(false));
        let attempt = || async {
            if !is_retry.replace(true) {
                return Ok::<_, Failure<()>>(((), refusal(5)));
            }
            assert!(!retrying.replace(true));
            time.sleep(secs(1)).await;
            retrying.set(false);
            Ok(((), bare(200)))
        };
        driver.run(&pacer, Call::IDEMPOTENT, |wait| time.sleep(wait), attempt).await.unwrap();
    }));
    assert!((Instant::from_secs(11)..Instant::from_secs(12)).contains(&time.now()));
}

#[test]
#[cfg(feature = "std")]
fn threads_share_a_static_pacer_whether_they_block_or_await() {
    static PACER: Pacer = Pacer::new([]).spacing(millis(10));
    let driver = Driver::new(RetryPolicy::new());
    let attempt = || Ok::<_, Failure<()>>(((), bare(200)));
    let sleep = |wait| async move { std::thread::sleep(wait) };
    let start = ratecore::DefaultClock.now();
    std::thread::scope(|scope| {
        for _ in 0..3 {
            let future = driver.run(&PACER, Call::IDEMPOTENT, sleep, move || ready(attempt()));
            scope.spawn(|| pollster::block_on(future).unwrap());
            scope.spawn(|| driver.run_blocking(&PACER, Call::IDEMPOTENT, attempt).unwrap());
        }
    });
    assert!(ratecore::DefaultClock.now() >= start + millis(50));
}
