import re
import shutil
import subprocess
import sys

import pytest

RUN = """
import sys, time, psutil, mmray
from mmray.runtime.session import Session

finish = Session.finish

def listing_ports(session):
    time.sleep(2)  # Ray's background requests come in its first seconds.
    for process in [psutil.Process(), *psutil.Process().children(recursive=True)]:
        try:
            print(*(c.laddr.ip for c in process.net_connections() if c.status == "LISTEN"))
        except psutil.NoSuchProcess:
            pass
    return finish(session)

Session.finish = listing_ports
cohort = {"table": mmray.simulate(30, 5), "id": "id", "label": "label"}
study = {"protocol": "multimodal", "models": "plsda", "permutations": 0, "cohorts": {"c": cohort}}
mmray.run(study, sys.argv[1], cpus=1)
"""
# A network of its own, with an address that Ray could prefer to loopback, and no way out.
ISOLATED = (
    "ip link set lo up && ip link add inner type veth peer name outer"
    ' && ip addr add 10.0.0.2/24 dev inner && ip link set inner up && exec "$@"'
)
LOOPBACK = {"127.0.0.1", "::1", "::ffff:127.0.0.1"}


def test_the_embedded_ray_stays_on_loopback(tmp_path):
    isolate = ["unshare", "--net", "--", "sh", "-c", ISOLATED, "sh"]
    tools = all(map(shutil.which, ["strace", "unshare", "ip"]))
    if not tools or subprocess.run([*isolate, "true"], capture_output=True).returncode:
        pytest.skip("needs strace, and the right to make a network namespace")
    calls = "trace=connect,sendto,sendmmsg"
    trace = ["strace", "-f", "--seccomp-bpf", "-s", "0", "-e", calls, "-o", tmp_path / "calls"]
    done = subprocess.run(
        [*isolate, *trace, sys.executable, "-c", RUN, tmp_path / "out"],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    listening = set(done.stdout.split())
    assert listening
    assert listening <= LOOPBACK
    calls = (tmp_path / "calls").read_text()
    reached = set(re.findall(r'(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"', calls))
    assert reached
    assert reached <= LOOPBACK
    assert "htons(53)" not in calls
