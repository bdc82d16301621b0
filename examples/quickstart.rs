//! Decides three requests under a quota of two a minute, and prints the response headers.

use ratecore::{FixedWindow, Limiter, Quota};

fn main() {
    let mut limiter = Limiter::new(FixedWindow::new(Quota::per_minute(2)));
    for request in 1..=3 {
        let decision = limiter.check();
        println!("request {request}: {}", if decision.is_allowed() { 200 } else { 429 });
        for (name, value) in decision.headers() {
            println!("  {name}: {value}");
        }
    }
}
