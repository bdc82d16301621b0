#!/usr/bin/env python3
"""Draws the README's chart: cargo peers --tsv | benches/peers/chart.py > docs/speed.svg"""

import math
import sys

CASES = {
    "gcra-owned": "GCRA",
    "fixed-owned": "Fixed window",
    "counter-owned": "Sliding counter",
    "sliding-owned": "Sliding window",
    "gcra-shared": "Shared GCRA, one thread",
    "gcra-contended": "Shared GCRA, two threads",
    "lease-contended": "Leases, two threads",
    "keyed-1k": "1,000 keys",
    "keyed-1m": "A million keys",
    "keyed-str-1m": "A million string keys",
    "keyed-batch-1m": "A million keys, in batches",
    "headers-read": "Reading headers",
    "headers-write": "Writing headers",
    "backoff": "Backoff",
    "tower-layer": "Tower layer",
}
LEFT, TOP, ROW, PER_DOUBLING = 200, 44, 24, 56

rows = {case: rest for case, *rest in (line.rstrip("\n").split("\t") for line in sys.stdin)}
bottom = TOP + ROW * len(CASES)


def x(ratio):
    return round(LEFT + PER_DOUBLING * math.log2(ratio * 2), 1)


print(f'<svg xmlns="http://www.w3.org/2000/svg" width="780" height="{bottom + 30}" font-family="sans-serif" font-size="13">')
print('<rect width="100%" height="100%" fill="white"/>')
print(f'<text x="{LEFT}" y="24" font-weight="bold">Times as fast as the fastest peer (log scale)</text>')
for ratio in (1, 2, 4, 8, 16, 32, 64):
    print(f'<path d="M{x(ratio)} {TOP - 6}V{bottom}" stroke="{"#444" if ratio == 1 else "#e4e4e4"}"/>')
    print(f'<text x="{x(ratio)}" y="{bottom + 18}" text-anchor="middle" fill="#555">{ratio}×</text>')
for index, (case, label) in enumerate(CASES.items()):
    _, peer, _, ratio = rows[case]
    start, end = sorted((x(1), x(float(ratio))))
    y = TOP + ROW * index
    print(f'<text x="{LEFT + 40}" y="{y + 13}" text-anchor="end">{label}</text>')
    print(f'<rect x="{start}" y="{y}" width="{max(end - start, 2):.1f}" height="17" fill="#2a6fb0"/>')
    print(f'<text x="{end + 8}" y="{y + 13}">{float(ratio):.1f}× <tspan fill="#666">{peer}</tspan></text>')
print("</svg>")
