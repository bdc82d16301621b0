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
    011107000000603af11d6c8bfd0b46000000000000000a0000000000000000a0b83046030000570000000000\
    00000a0000000000000000004f91944e000043000000000000000a0000000000000000004f91944e00004700\
    0000000000000a0000000000000000004f91944e00000a000000000000005300000000000000020000000000\
    0000005847f80d00000000b864d945000000bbf7455772617465636f013190000000000000007afe0f68908b\
    0e465215b830460300000700000000000000000000000000000052751317c668000001000000000000005275\
    4e91944e00000700000000000000a0c59c22299d0000070000000000000052f5e9980137000000b864d94500\
    00000000000000000000ff4247f80d0000000000000000000000ac13643de856d9ee";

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
    let hold = [b"H".as_slice(), &[7; 8], &[0; 8]].concat();

    for value in [bytes(ENTRY), [hold, bytes(ENTRY)].concat()] {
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
