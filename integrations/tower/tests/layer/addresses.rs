use http::{HeaderName, Request};
use ratecore::{Decision, FixedWindow, Quota};
use ratecore_tower::{IpNet, Proxies, RateLimitLayer};

use crate::{from, limiter, send};

fn one_each() -> RateLimitLayer {
    RateLimitLayer::new(limiter(FixedWindow::new(Quota::per_minute(1)), []).0)
}

/// The client that the layer sees when `peer` sends these lines of the proxies' header.
fn client(header: &'static str, peer: &str, lines: &[&str]) -> String {
    let (seen, clients) = std::sync::mpsc::channel();
    let layer = RateLimitLayer::from_fn(move |request| {
        seen.send(request.ip()?).unwrap();
        Ok(Decision::UNLIMITED)
    });
    let networks = ["10.0.0.0/8", "fd00::/8", "::ffff:172.16.0.1/128"];
    let proxies = Proxies::new(networks.map(|network| network.parse::<IpNet>().unwrap()));
    let request = from(peer).header("x-client-ip", "203.0.113.99");
    let request =
        lines.iter().fold(request, |request, &line| request.header(header, line.as_bytes()));
    send(&layer.behind(proxies.header(HeaderName::from_static(header))), request);
    clients.recv().unwrap().to_string()
}

#[test]
fn forwarding_headers_count_only_from_named_proxies() {
    let statuses = |layer: RateLimitLayer| {
        let through_proxy = |client| from("10.0.0.1").header("x-forwarded-for", client);
        ["192.0.2.1", "192.0.2.2"].map(|client| send(&layer, through_proxy(client)).status())
    };
    let proxy = |address: &str| Proxies::new([address.parse::<std::net::IpAddr>().unwrap()]);
    assert_eq!(statuses(one_each()), [200, 429]);
    assert_eq!(statuses(one_each().behind(proxy("10.0.0.2"))), [200, 429]);
    assert_eq!(statuses(one_each().behind(proxy("10.0.0.1"))), [200, 200]);
}

#[test]
fn the_client_is_the_last_hop_that_is_no_proxy() {
    let cases: [(&str, &[&str], &str); 13] = [
        ("10.0.0.1", &["192.0.2.1"], "192.0.2.1"),
        ("10.0.0.1", &["198.51.100.9, 192.0.2.1,10.0.0.2"], "192.0.2.1"),
        ("10.0.0.1", &["198.51.100.9", " 192.0.2.1 ,, ", "10.0.0.2"], "192.0.2.1"),
        ("10.0.0.1", &["\"é, 192.0.2.1"], "192.0.2.1"),
        ("10.0.0.1", &["192.0.2.1:4711"], "192.0.2.1"),
        ("fd00::1", &["[2001:DB8::1]:4711"], "2001:db8::1"),
        ("::ffff:10.0.0.1", &["2001:db8::1, ::ffff:10.0.0.2"], "2001:db8::1"),
        ("172.16.0.1", &["192.0.2.1"], "192.0.2.1"),
        ("10.0.0.1", &["10.0.0.3, 10.0.0.2"], "10.0.0.3"),
        ("10.0.0.1", &["192.0.2.1, unknown, 10.0.0.2"], "10.0.0.2"),
        ("10.0.0.1", &[], "10.0.0.1"),
        ("192.0.2.7", &["192.0.2.1"], "192.0.2.7"),
        ("192.0.2.7", &["192.0.2.1, 10.0.0.1"], "192.0.2.7"),
    ];
    for (peer, lines, expected) in cases {
        assert_eq!(client("x-forwarded-for", peer, lines), expected, "{peer} {lines:?}");
    }
}

#[test]
fn forwarded_is_read_by_its_own_grammar() {
    for (line, expected) in [
        ("for=192.0.2.1", "192.0.2.1"),
        ("for=198.51.100.9, proto=https; For=192.0.2.1;by=10.0.0.1, for=10.0.0.2", "192.0.2.1"),
        (r#"for="[2001:db8::1]""#, "2001:db8::1"),
        (r#"for="[2001:db8::1]:4711""#, "2001:db8::1"),
        (r#"for=192.0.2.1;host="a,b;for=198.51.100.9""#, "192.0.2.1"),
        (r#"for=192.0.2.1;host="\",for=198.51.100.9;a=\"""#, "10.0.0.1"),
        ("for=198.51.100.9, for=_hidden", "10.0.0.1"),
        ("for=198.51.100.9, proto=https", "10.0.0.1"),
    ] {
        assert_eq!(client("forwarded", "10.0.0.1", &[line]), expected, "{line}");
    }
}

#[test]
fn one_ipv6_network_is_one_client() {
    let layer = one_each();
    let peers = ["2001:db8::1", "2001:db8::2", "2001:db8:0:1::1"];
    assert_eq!(peers.map(|peer| send(&layer, from(peer)).status()), [200, 429, 200]);
}

#[test]
fn without_an_address_nothing_passes() {
    assert_eq!(send(&one_each(), Request::builder()).status(), 500);
}

#[cfg(feature = "axum")]
#[test]
fn axum_gives_the_address_for_real_and_in_tests() {
    use axum::extract::connect_info::{ConnectInfo, MockConnectInfo};

    let (layer, peer) = (one_each(), std::net::SocketAddr::from(([192, 0, 2, 1], 1)));
    assert_eq!(send(&layer, Request::builder().extension(ConnectInfo(peer))).status(), 200);
    assert_eq!(send(&layer, Request::builder().extension(MockConnectInfo(peer))).status(), 429);
}
