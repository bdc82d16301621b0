//! Any text is an error, or a quota that reads the same in capitals and after being written.
#![no_main]

use libfuzzer_sys::fuzz_target;
use ratecore::{Gcra, Instant, Limiter, Quota};

fuzz_target!(|text: &str| {
    let Ok(quota) = text.parse::<Quota>() else { return };
    assert_eq!(quota.to_string().parse(), Ok(quota));
    assert_eq!(format!(" {}\r\n", text.to_ascii_uppercase()).parse(), Ok(quota));

    let whole_burst = Limiter::new(Gcra::new(quota)).check_at(Instant::MAX, quota.burst());
    assert_eq!(whole_burst.is_allowed(), quota.burst() > 0);
});
