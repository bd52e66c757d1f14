"""A Slurm cluster on this machine, whose nodes each have a /tmp of their own.

It is for the namespaces that "make check-slurm" makes. There loopback is the only network, and the
kernel ends every process when the tests end, however they do.
"""
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

NODES = ("node1", "node2", "node3")
CONFIGURATION = """\
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=16817
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=root
AuthInfo=socket={top}/munge.socket
StateSaveLocation={top}/state
SlurmctldPidFile={top}/slurmctld.pid
SlurmdPidFile={top}/%n/slurmd.pid
SlurmdSpoolDir={top}/%n/spool
SlurmdParameters=config_overrides
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
NodeName=node[1-{count}] NodeHostname=localhost NodeAddr=127.0.0.1 Port=[17001-{port}] CPUs=2
PartitionName=all Nodes=ALL Default=YES State=UP
"""


class Cluster:
    """All nodes see the folder `top`, and find `program` on PATH."""

    def __init__(self, program):
        if os.getpid() != 1:
            raise RuntimeError('run this through "make check-slurm"')
        self.folder = tempfile.TemporaryDirectory(prefix="profkit-slurm.", dir="/var/tmp")
        self.top = Path(self.folder.name)
        self.program = program
        self.daemons = []
        self.env = {"PATH": f"{self.top}/bin:/usr/sbin:/usr/bin:/sbin:/bin",
                    "SLURM_CONF": f"{self.top}/slurm.conf"}

    def stop(self):
        for daemon in reversed(self.daemons):
            daemon.kill()
            daemon.wait()
        self.folder.cleanup()

    def disk_of(self, node):
        """What the node sees as /tmp."""
        return self.top / node / "tmp"

    def output_of(self, *command):
        return subprocess.run(command, env=self.env, stdout=subprocess.PIPE, text=True, check=True,
                              timeout=30).stdout

    def configure(self):
        self.output_of("hostname", "localhost")
        self.output_of("ip", "link", "set", "lo", "up")
        # Slurm resolves with AI_ADDRCONFIG, for which 127.0.0.1 alone is no IPv4.
        self.output_of("ip", "address", "add", "127.0.0.2/8", "dev", "lo")
        self.top.chmod(0o755)
        for folder in self.top / "bin", self.top / "state", *map(self.disk_of, NODES):
            folder.mkdir(parents=True)
        shutil.copy(self.program, self.top / "bin")
        self.output_of("mungekey", "--create", f"--keyfile={self.top}/munge.key")
        (self.top / "slurm.conf").write_text(CONFIGURATION.format(
            top=self.top, count=len(NODES), port=17000 + len(NODES)))

    def spawn(self, *command):
        with open(self.top / "daemons.log", "a") as log:
            self.daemons.append(subprocess.Popen(command, env=self.env, cwd=self.top, stdout=log,
                                                 stderr=log, stdin=subprocess.DEVNULL))

    def wait_until(self, is_ready):
        deadline = time.monotonic() + 60
        while not is_ready():
            if time.monotonic() > deadline or any(d.poll() is not None for d in self.daemons):
                log = (self.top / "daemons.log").read_text()
                raise RuntimeError(f"Slurm did not start:\n{log}")
            time.sleep(0.2)

    def start(self):
        self.configure()
        self.spawn("munged", "--foreground", f"--socket={self.top}/munge.socket",
                   *(f"--{kind}-file={self.top}/munge.{kind}" for kind in ("key", "pid", "seed")))
        self.wait_until((self.top / "munge.socket").exists)
        self.spawn("slurmctld", "-D")
        for node in NODES:
            self.spawn("unshare", "--mount", "sh", "-c",
                       'mount --bind "$1" /tmp && exec slurmd -D -N "$2"',
                       "sh", self.disk_of(node), node)
        self.wait_until(lambda: self.output_of("sinfo", "-hNo", "%t").split()
                        == ["idle"] * len(NODES))
