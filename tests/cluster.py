"""A real one-node Slurm on loopback, without accounting. Its two GPUs are names only."""

import getpass
import os
import socket
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

from projects import wait_for

CONFIGURATION = """\
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/munge
AuthInfo=socket={home}/munge.sock
StateSaveLocation={home}/state
SlurmdSpoolDir={home}/spool
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
EnforcePartLimits=ALL
ReturnToService=2
MinJobAge=3600
KillWait=5
GresTypes=gpu
NodeName=node NodeHostname={host} NodeAddr=127.0.0.1 CPUs=4 RealMemory=32000 Gres=gpu:2
PartitionName=main Nodes=node Default=YES MaxTime=INFINITE State=UP
"""


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Cluster:
    def __init__(self, home):
        self.environment = {
            "SLURM_CONF": str(home / "slurm.conf"),
            "PATH": f"{home}/bin{os.pathsep}{os.environ['PATH']}",
        }

    def __call__(self, *command):
        done = subprocess.run(
            command, env=os.environ | self.environment, capture_output=True, text=True
        )
        return done.stdout.strip()


@contextmanager
def slurm(need):
    # Slurm binds to whatever the host name resolves to.
    assert socket.gethostbyname(socket.gethostname()).startswith("127."), "not a loopback name"
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm", dir="/tmp")))
        home.chmod(0o755)
        for name in ("state", "spool", "bin"):
            (home / name).mkdir()
        host, ports = socket.gethostname().partition(".")[0], [_free_port(), _free_port()]
        text = CONFIGURATION.format(host=host, ports=ports, user=getpass.getuser(), home=home)
        (home / "slurm.conf").write_text(text)
        for index in range(2):
            (home / f"gpu{index}").symlink_to("/dev/null")
        (home / "gres.conf").write_text(f"Name=gpu File={home}/gpu[0-1]\n")
        # Snakemake's job step drops SLURM_CONF before it calls srun.
        (home / "bin/srun").write_text(
            f'#!/bin/sh\nSLURM_CONF={home}/slurm.conf exec {need("srun")} "$@"\n'
        )
        (home / "bin/srun").chmod(0o755)
        cluster, log = Cluster(home), stack.enter_context((home / "log").open("w"))

        def daemon(name, *arguments):
            environment = os.environ | cluster.environment
            process = subprocess.Popen(
                [need(name), *arguments], env=environment, stdout=log, stderr=log
            )
            stack.callback(process.wait, 30)
            stack.callback(process.terminate)

        subprocess.run([need("mungekey"), "--create", f"--keyfile={home}/key"], check=True)
        files = {"key-file": "key", "socket": "munge.sock", "pid-file": "pid", "seed-file": "seed"}
        daemon(
            "munged",
            "--foreground",
            "--origin=127.0.0.1",
            *(f"--{k}={home}/{v}" for k, v in files.items()),
        )
        wait_for((home / "munge.sock").exists, 20)
        daemon("slurmctld", "-D", "-c")
        daemon("slurmd", "-D", "-c", "-N", "node")
        wait_for(lambda: cluster("sinfo", "-h", "-o", "%T") == "idle", 60)
        stack.callback(wait_for, lambda: not cluster("squeue", "-h"), 30)
        stack.callback(cluster, "scancel", "--partition=main")
        yield cluster
