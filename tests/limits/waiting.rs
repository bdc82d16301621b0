use core::future::{pending, ready};
use core::pin::pin;
use core::task::{Context, Waker};
use core::time::Duration;

use ratecore::{
    Algorithm, Clock, DefaultClock, FixedWindow, Gcra, Limit, Limiter, ManualClock, Quota,
    SharedKeyedLimiter, SharedLimiter, Suspension, Verdict,
};

use crate::{at, each_algorithm, secs};

fn is_pending(future: core::pin::Pin<&mut impl Future>) -> bool {
    future.poll(&mut Context::from_waker(Waker::noop())).is_pending()
}

#[test]
fn a_wait_ends_at_the_first_opening_even_if_sleeps_are_short() {
    fn test<A: Algorithm>(rule: fn(Quota) -> A) {
        let clock = ManualClock::new();
        let mut limiter = Limiter::with_clock(rule(Quota::per_minute(7)), &clock);
        limiter.charge(7);
        let opening = clock.now() + limiter.peek(3).retry_after().unwrap();
        let short_sleep = |duration: Duration| {
            clock.advance(duration - duration / 2);
            ready(())
        };
        assert_eq!(pollster::block_on(limiter.wait(3, short_sleep)).taken_at(), Some(opening));
        assert_eq!(clock.now(), opening);
        assert!(limiter.peek(0).remaining() <= Some(4));

        let never = pollster::block_on(limiter.wait(8, |_| pending()));
        assert_eq!(never.verdict(), Verdict::Never);
    }
    each_algorithm!(test);
    test(|quota| Gcra::new(quota).with_queue());
}

#[test]
fn waiters_queue_in_order_and_a_cancelled_one_gives_its_slot_back() {
    let limiter = SharedLimiter::with_clock(Gcra::new(Quota::per_second(1)).with_queue(), at(0));
    limiter.charge(1);
    let mut first = pin!(limiter.wait(1, |_| pending()));
    assert!(is_pending(first.as_mut()));
    {
        assert!(is_pending(pin!(limiter.wait(1, |_| pending()))));
    }
    let mut asked = Duration::ZERO;
    assert!(is_pending(pin!(limiter.wait(1, |delay| {
        asked = delay;
        pending()
    }))));
    assert_eq!(asked, secs(2));
}

#[test]
fn waiting_takes_nothing_early_and_never_suspends() {
    let rules = (
        FixedWindow::new(Quota::per_minute(1)),
        Suspension::<1>::new(Quota::per_minute(1), secs(300)),
    );
    let limiter = SharedLimiter::with_clock(rules, at(0));
    limiter.charge(1);
    (0..5).for_each(|_| assert!(is_pending(pin!(limiter.wait(1, |_| pending())))));
    assert!(limiter.check_at(at(60), 1).is_allowed());
}

#[test]
fn blocking_and_spawned_waits_follow_the_real_clock() {
    let limiter = SharedKeyedLimiter::new(Gcra::new(Quota::per_second(100).with_burst(1)), 10);
    let start = DefaultClock.now();
    assert!((0..3).all(|_| limiter.key("a").wait_blocking(1).is_allowed()));

    let future = limiter.key("a").wait(1, |duration| async move { std::thread::sleep(duration) });
    let decision =
        std::thread::scope(|threads| threads.spawn(|| pollster::block_on(future)).join().unwrap());
    assert!(decision.taken_at() >= Some(start + Duration::from_millis(30)));
}
