//! Saved states with any content, under a true checksum: an error, or a limiter that works.
#![no_main]

use core::time::Duration;

use libfuzzer_sys::fuzz_target;
use ratecore::limiter::{Bucket, Secret};
use ratecore::persist::Persist;
use ratecore::{
    FixedWindow, Gcra, Instant, KeyedLimiter, Limit, Limiter, Quota, SlidingCounter, SlidingWindow,
    Suspension,
};

/// The first `head` bytes of a real frame, then `body`, with the length and checksum put right.
fn forge(real: &[u8], head: usize, body: &[u8]) -> Vec<u8> {
    let mut frame = [&real[..head], body].concat();
    let len = frame.len() as u64 + 8;
    frame[8..16].copy_from_slice(&len.to_le_bytes());
    frame.extend(siphasher::sip::SipHasher13::new().hash(&frame).to_le_bytes());
    frame
}

fn exercise<A: Persist + Copy + 'static>(
    rule: A,
    times: [Instant; 2],
    elapsed: Option<Duration>,
    body: &[u8],
) {
    let ([now, later], mut buffer) = (times, vec![0; 1 << 14]);

    let mut limiter = Limiter::new(rule);
    let frame = forge(limiter.at(now).save(&mut buffer).unwrap(), 24, body);
    let _ = Limiter::new(rule).at(now).restore(body, elapsed);
    if limiter.at(now).restore(&frame, elapsed).is_ok() {
        for now in [now, later] {
            assert_ne!(limiter.check_at(now, 1).retry_after(), Some(Duration::ZERO));
            limiter.at(now).refund(later, 1);
            limiter.at(now).charge(3);
            let saved = limiter.at(now).save(&mut buffer[..A::MAX_SAVED_LEN]).unwrap();
            Limiter::new(rule).at(now).restore(saved, None).unwrap();
        }
    }

    let builder = KeyedLimiter::builder(rule, Secret::from_bytes([0; 16])).tiers(vec![rule]);
    let mut table = builder.build_in(Bucket::table::<2>()).unwrap();
    let frame = forge(table.save_at(now, &mut buffer).unwrap(), 32, body);
    if table.restore_at(now, &frame, elapsed).is_ok() {
        (0..3u8).for_each(|key| {
            assert_ne!(table.check_at(key, later, 1).retry_after(), Some(Duration::ZERO))
        });
        table.save_at(later, &mut buffer[..table.max_saved_len()]).unwrap();
    } else {
        assert_eq!(table.occupancy_at(Instant::ZERO).live_keys, 0);
    }
}

fuzz_target!(|input: (u8, [u64; 2], Option<u64>, &[u8])| {
    let (choice, times, elapsed, body) = input;
    let quotas = [
        Quota::per_minute(7),
        Quota::per_second(u32::MAX),
        Quota::new(3, Quota::MAX_PERIOD),
        Quota::ZERO,
    ];
    let (quota, times, elapsed) = (
        quotas[usize::from(choice % 4)],
        times.map(Instant::from_nanos),
        elapsed.map(Duration::from_nanos),
    );
    let suspension = Suspension::<2>::new(Quota::per_minute(2), Quota::MAX_PERIOD);
    match choice / 4 % 5 {
        0 => exercise(FixedWindow::new(quota), times, elapsed, body),
        1 => exercise(SlidingWindow::<4>::new(quota), times, elapsed, body),
        2 => exercise(SlidingCounter::new(quota), times, elapsed, body),
        3 => exercise(Gcra::new(quota), times, elapsed, body),
        _ => exercise((Gcra::new(quota), suspension), times, elapsed, body),
    }
});
