//! Each algorithm, allowing and denying, with the time passed in and the whole decision kept.

use core::hint::black_box;

use criterion::{Criterion, criterion_group, criterion_main};
use ratecore::{
    Algorithm, FixedWindow, Gcra, Instant, Limit, Limiter, Quota, SlidingCounter, SlidingWindow,
};

fn bench<A: Algorithm>(criterion: &mut Criterion, name: &str, rule: fn(Quota) -> A) {
    let mut group = criterion.benchmark_group(name);

    let (mut limiter, mut nanos) = (Limiter::new(rule(black_box(Quota::per_second(100)))), 0);
    group.bench_function("allowing", |timer| {
        timer.iter(|| {
            // Half the quota's rate.
            nanos += 20_000_000;
            if nanos > 1 << 60 {
                nanos = 0;
                limiter.at(Instant::ZERO).reset();
            }
            let decision = black_box(&mut limiter)
                .check_at(black_box(Instant::from_nanos(nanos)), black_box(1));
            assert!(decision.is_allowed());
            decision
        });
    });

    let mut limiter = Limiter::new(rule(black_box(Quota::per_second(100))));
    (0..100).for_each(|millis| limiter.at(Instant::from_millis(millis)).charge(2));
    group.bench_function("denying", |timer| {
        timer.iter(|| {
            let decision = black_box(&mut limiter)
                .check_at(black_box(Instant::from_millis(100)), black_box(1));
            assert!(!decision.is_allowed());
            decision
        });
    });
}

fn algorithms(criterion: &mut Criterion) {
    bench(criterion, "fixed", FixedWindow::new);
    bench(criterion, "sliding", SlidingWindow::<128>::new);
    bench(criterion, "counter", SlidingCounter::new);
    bench(criterion, "gcra", Gcra::new);
    bench(criterion, "gcra and fixed", |quota| (Gcra::new(quota), FixedWindow::new(quota)));
}

criterion_group!(benches, algorithms);
criterion_main!(benches);
