//! What is stored today must be found and read by every later release. Never edit the constants.

use std::net::IpAddr;

use ratecore::{AddressKey, Gcra, Instant, Quota, SlidingCounter, SlidingWindow, Verdict};
use ratecore_redis::KeyBytes;

use crate::memory::Memory;
use crate::{MINUTE, SUSPENSION, forgetful, hourly, remaining};

/// These and the marker were computed from the documented encoding with `openssl mac SIPHASH`.
const NAMES: [&str; 4] = [
    "ratecore:89fb2922a982126bc449f901285d21db",
    "ratecore:9f37d2fb9ced2752d06387bf71062087",
    "ratecore:35ae404489dc2cfe1609a8362df5e591",
    "ratecore:38f9a5085718cd8ce9ac01282e68c01c",
];
const MARKER: &str = "2e227b726b9ddad1ba54120723f45d62";
/// Seven units under each limit of the rule below, then three denials.
const ENTRY: &str = "\
    07000000fdd7f01d6c8bfd0b1146000000000000000a0000000000000000a0b8304603000057000000000000\
    000a0000000000000000004f91944e000043000000000000000a0000000000000000004f91944e0000470000\
    00000000000a0000000000000000004f91944e00000a00000000000000530000000000000002000000000000\
    00005847f80d00000000b864d94500000072617465636f013190000000000000007afe0f68908b0e469432b8\
    30460300000700000000000000000000000000000094921317c6680000010000000000000094924e91944e00\
    00070000000000000003289d22299d000007000000000000009412ea980137000000b864d945000000000000\
    0000000000e74147f80d0000000000000000000000567483347a486665aff83e7c1c47de9301";

fn bytes(hex: &str) -> Vec<u8> {
    (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap()).collect()
}

fn encoded(key: impl KeyBytes) -> Vec<u8> {
    let mut encoded = Vec::new();
    key.write(&mut |bytes| encoded.extend(bytes));
    encoded
}

#[test]
fn keys_are_encoded_as_documented() {
    assert_eq!(encoded("ab"), b"s\x02\0\0\0\0\0\0\0ab");
    assert_eq!(encoded("ab"), encoded(b"ab".to_vec()));
    assert_eq!(encoded(7_u32), encoded(7_u64));
    assert_ne!(encoded(("a", "bc")), encoded(("ab", "c")));
}

#[tokio::test]
async fn names_stay_the_same() {
    let store = Memory::new();
    let limiter = store.gateway().await.limiter("send", hourly(1));
    let address = AddressKey::new(IpAddr::from([192, 0, 2, 1]));
    let keys =
        [limiter.key("alice"), limiter.key(7_u64), limiter.key(address), limiter.key(("a", 1_u32))];

    assert_eq!(keys.map(|key| key.stored_name()), NAMES);
    assert_eq!(store.contents().values["ratecore:secret"].0, bytes(MARKER));
}

#[tokio::test]
async fn version_1_entries_still_open() {
    let rule = |limit| {
        let quota = Quota::per_day(limit);
        let limits = (
            hourly(limit),
            SlidingWindow::<4>::new(quota),
            SlidingCounter::new(quota),
            Gcra::new(quota),
        );
        (limits, SUSPENSION)
    };
    let hold = [[7; 8].as_slice(), &[0; 8], b"H"].concat();

    for value in [bytes(ENTRY), [bytes(ENTRY), hold].concat()] {
        let store = Memory::new();
        let remote = store.gateway_with(forgetful()).await;
        let key = remote.limiter("l", rule(10)).key("key");
        store.contents().values.insert(key.stored_name(), (value, Instant::MAX));

        store.advance(MINUTE);
        assert_eq!(key.peek(1).await.unwrap().verdict(), Verdict::Suspended);
        store.advance(5 * MINUTE);
        assert_eq!(remaining(key.clone()).await, 3);
        assert_eq!(remaining(key.under(rule(20))).await, 13);
        assert_eq!(remaining(remote.limiter("l", hourly(8)).key("key")).await, 1);
    }
}
