"""A real Ray cluster on one Linux machine, each node in namespaces of its own.

The nodes share a network that has no route out, because `ray start` asks cloud metadata addresses
where it runs. Each has its own processes, so that killing a node is like pulling its plug, and a
worker sees an empty disk in place of the head's folder.
"""

import secrets
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil

from tests.runtime.studies import ENVIRONMENT, WORKER, descendants

HEAD = "10.77.0.1"
ADDRESS = f"{HEAD}:6379"
_UNSHARE = ["unshare", "--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
_BRIDGE = (
    "ip link add name lab type bridge"
    f" && ip addr add {HEAD}/24 dev lab && ip link set dev lab up"
    " && ip link add name own type veth peer name port && ip link set dev own up"
    " && ip link set dev port master lab up"
)


def why_not():
    """The reason that no lab can be made here, if there is one."""
    if not all(map(shutil.which, ["unshare", "nsenter", "ip"])):
        return "needs Linux with unshare, nsenter and ip"
    if subprocess.run([*_UNSHARE, "sh", "-c", _BRIDGE], capture_output=True).returncode:
        return "needs the right to make network namespaces (run as root)"
    return None


class Node:
    """It lives until it is killed, or until the process that made it ends."""

    def __init__(self, ip, setup, environment):
        self.ip, self.environment = ip, environment
        script = f"ip link set dev lo up && {setup} && echo ready && cat; true"
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        self._holder = subprocess.Popen([*_UNSHARE, "sh", "-c", script], **pipes)
        assert self._holder.stdout.readline() == b"ready\n", self._holder.communicate()
        [self.first_process] = psutil.Process(self._holder.pid).children()

    def spawn(self, *command, folder="/", environment=None):
        enter = ["nsenter", "-t", self.first_process.pid, "--net", "--mount", "--pid"]
        return subprocess.Popen(
            list(map(str, [*enter, "env", "-C", folder, *command])),
            env=self.environment | (environment or {}),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def run(self, *command, status=0, **options):
        process = self.spawn(*command, **options)
        output = process.communicate()[0]
        assert process.returncode == status, output
        return output

    def start_ray(self, cpus, *options, **settings):
        memory = "--object-store-memory=200000000"
        self.run(
            *("ray", "start", f"--node-ip-address={self.ip}", f"--num-cpus={cpus}", memory),
            *options,
            **settings,
        )

    def is_fitting(self):
        return bool(descendants(self.first_process.pid, f"{WORKER}.train"))

    def network(self, script):
        enter = ["nsenter", "-t", str(self.first_process.pid), "--net"]
        subprocess.run([*enter, "sh", "-c", script], check=True)

    def kill(self):
        if self._holder.poll() is None:
            self.first_process.kill()
            self._holder.communicate()


class Lab:
    """`folder` is the head's alone."""

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="lab", dir="/tmp"))  # Short, for Ray's sockets.
        self.environment = {k: v for k, v in ENVIRONMENT.items() if "proxy" not in k.lower()} | {
            "PATH": f"{Path(sys.executable).parent}:{ENVIRONMENT['PATH']}",
            "HOME": str(self.folder),
            "RAY_TMPDIR": str(self.folder),
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(16),
            "RAY_USAGE_STATS_ENABLED": "0",
        }
        self.head, self.workers = Node(HEAD, _BRIDGE, self.environment), []
        return self

    def __exit__(self, *error):
        for node in [*self.workers, self.head]:
            node.kill()
        shutil.rmtree(self.folder)

    def start_head(self, *options, cpus=0, jobs=False, **settings):
        self.head.start_ray(cpus, "--head", f"--include-dashboard={jobs}", *options, **settings)

    def add_worker(self, *options, cpus=1, **settings):
        number = len(self.workers) + 2
        node = Node(f"10.77.0.{number}", f"mount -t tmpfs none {self.folder}", self.environment)
        self.workers.append(node)
        self.head.network(
            f"ip link add name to{number} type veth peer name eth0 netns {node.first_process.pid}"
            f" && ip link set dev to{number} master lab up"
        )
        node.network(f"ip addr add {node.ip}/24 dev eth0 && ip link set dev eth0 up")
        node.start_ray(cpus, f"--address={ADDRESS}", *options, **settings)
        return node
