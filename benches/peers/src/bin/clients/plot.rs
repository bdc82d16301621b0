//! Accepted and refused requests over time, one panel each.

use ratecore::Quota;

use crate::rivals;
use crate::sim::{self, Load, Run, Scenario};

const MINUTES: usize = 20;
const WIDTH: f64 = 340.0;
const HEIGHT: f64 = 200.0;
const TOP: f64 = 60.0;
const LEFT: f64 = 50.0;
const GRID_LINES: usize = 4;

type Line = (&'static str, &'static str, Run);

pub fn draw() -> String {
    let (server, load) = ((Scenario::named("Lisoloo").server)(), Load::standard(64, 0));
    let quota = Quota::per_minute(60);
    let lines = [
        ("ratecore, told", "#0072b2", sim::ours(&server, Some(quota), &load)),
        ("ratecore, not told", "#009e73", sim::ours(&server, None, &load)),
        ("governor, told", "#e69f00", rivals::governor(&server, quota, &load)),
        ("backon", "#d55e00", rivals::backon(&server, &load)),
        ("Retry-After", "#cc79a7", rivals::sleeper(&server, &load)),
    ];
    let mut svg = vec![
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 820 305" font-family="sans-serif" font-size="12">"#.to_owned(),
        r#"<rect width="820" height="305" fill="white"/>"#.to_owned(),
    ];
    for (index, (name, colour, _)) in lines.iter().enumerate() {
        let x = LEFT + 150.0 * index as f64;
        svg.push(format!(
            r#"<text x="{x}" y="20" fill="{colour}" font-weight="bold">{name}</text>"#
        ));
    }
    panel(&mut svg, LEFT, "Accepted", 200, &lines);
    panel(&mut svg, LEFT + WIDTH + 70.0, "Refused", 429, &lines);
    svg.join("\n") + "\n</svg>\n"
}

fn panel(svg: &mut Vec<String>, left: f64, title: &str, status: u16, lines: &[Line]) {
    let totals: Vec<_> = lines.iter().map(|(_, _, run)| totals_by_second(run, status)).collect();
    let most = totals.iter().flatten().max().expect("there are lines").next_multiple_of(400);
    let x = |second: usize| left + WIDTH * second as f64 / (MINUTES * 60) as f64;
    let y = |total: usize| TOP + HEIGHT * (1.0 - total as f64 / most as f64);
    let mut label = |x: f64, y: f64, anchor, text: &dyn std::fmt::Display| {
        svg.push(format!(r#"<text x="{x:.0}" y="{y:.0}" text-anchor="{anchor}">{text}</text>"#));
    };

    label(left, TOP - 12.0, "start", &title);
    label(x(MINUTES * 30), y(0) + 36.0, "middle", &"minutes");
    for step in 0..=GRID_LINES {
        let (total, minute) = (most * step / GRID_LINES, MINUTES * step / GRID_LINES);
        label(left - 6.0, y(total) + 4.0, "end", &total);
        label(x(minute * 60), y(0) + 18.0, "middle", &minute);
    }
    for total in (0..=most).step_by(most / GRID_LINES) {
        svg.push(format!(r#"<path d="M{left} {:.0}h{WIDTH}" stroke="gainsboro"/>"#, y(total)));
    }
    for ((_, colour, _), totals) in lines.iter().zip(&totals) {
        let points = totals.iter().enumerate().step_by(4);
        let points: Vec<_> = points.map(|(at, &n)| format!("{:.0},{:.0}", x(at), y(n))).collect();
        svg.push(format!(
            r#"<polyline points="{}" fill="none" stroke="{colour}" stroke-width="1.5"/>"#,
            points.join(" ")
        ));
    }
}

fn totals_by_second(run: &Run, status: u16) -> Vec<usize> {
    let times: Vec<_> = run.responses.iter().filter(|r| r.1 == status).map(|r| r.0).collect();
    (0..=MINUTES as u64 * 60)
        .map(|second| times.partition_point(|at| at.as_secs() < second))
        .collect()
}
