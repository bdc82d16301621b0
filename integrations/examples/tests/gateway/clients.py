"""Checks that curl and urllib3 wait out the gateway's refusals: python3 clients.py GATEWAY

Each gets one retry. Left to its own backoff, it would spend that inside the window and fail.
"""

import subprocess
import sys

import urllib3

WINDOW = 5
HTTP = urllib3.PoolManager(timeout=10)


def with_curl(url, key):
    command = ["curl", "--noproxy", "*", "--no-progress-meter", "--max-time", "10", "--retry", "1"]
    command += ["-H", f"Authorization: Bearer {key}", "--write-out", "\n%{http_code}", url]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    return int(result.stdout.split()[-1]), result.stderr.lower().count("retries left")


def with_urllib3(url, key, retries=urllib3.Retry(total=1)):
    response = HTTP.request("GET", url, headers={"Authorization": f"Bearer {key}"}, retries=retries)
    return response.status, len(response.retries.history)


def use_up(url, key):
    for _ in range(5_000):
        if with_urllib3(url, key, urllib3.Retry(0, respect_retry_after_header=False))[0] == 429:
            return
    sys.exit(f"{url} never refused")


def main(program):
    command = [program, "--listen", "127.0.0.1:0", "--window", str(WINDOW)]
    with subprocess.Popen(command + ["--key", "curl", "--key", "urllib3"], stdout=subprocess.PIPE) as gateway:
        try:
            origin = gateway.stdout.readline().decode().split()[-1]
            for path in ["/v1/api/items", "/balance"]:
                for name, fetch in [("curl", with_curl), ("urllib3", with_urllib3)]:
                    use_up(origin + path, name)
                    status, retries = fetch(origin + path, name)
                    print(f"{name} {path}: status {status} after {retries} retry")
                    if (status, retries) != (200, 1):
                        sys.exit("expected status 200 after 1 retry")
        finally:
            gateway.kill()


main(sys.argv[1])
