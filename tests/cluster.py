"""A real two-node Slurm on loopback, with or without accounting. Its GPUs are names only.

As at many sites, its programs find slurm.conf only through SLURM_CONF, a job that exceeds its
partition's limits is accepted and then waits, and the partition `urgent` pre-empts by cancelling.
"""

import getpass
import os
import socket
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil
from projects import wait_for

NODES = ("node1", "node2")
#: Snakemake's arguments, with shorter waits than the profile's.
PROFILE = ("--profile", "slurm", "--slurm-init-seconds-before-status-checks=1", "--latency-wait=2")

SLURM = """\
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={slurmctld}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/munge
AuthInfo=socket={home}/munge.sock
StateSaveLocation={home}/state
SlurmdSpoolDir={home}/%n
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
TaskProlog={home}/prolog
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
KillWait=10
GresTypes=gpu
NodeName=DEFAULT CPUs={cpus} RealMemory=40000 Gres=gpu:2
NodeName=node1 NodeHostname={host} NodeAddr=127.0.0.1 Port={node1}
NodeName=node2 NodeHostname={host} NodeAddr=127.0.0.1 Port={node2}
PartitionName=main Nodes=ALL Default=YES MaxTime=45 PriorityTier=1
PartitionName=urgent Nodes=ALL PriorityTier=2
"""
ACCOUNTING = """\
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=127.0.0.1
AccountingStoragePort={slurmdbd}
AccountingStoragePass={home}/munge.sock
AccountingStorageEnforce=associations,limits
"""
SLURMDBD = """\
DbdHost={host}
DbdAddr=127.0.0.1
DbdPort={slurmdbd}
CommunicationParameters=NoInAddrAny
SlurmUser={user}
AuthType=auth/munge
AuthInfo=socket={home}/munge.sock
PidFile={home}/slurmdbd.pid
StorageType=accounting_storage/mysql
StorageHost=127.0.0.1
StoragePort={mariadbd}
StorageUser=slurm
StoragePass={password}
"""
#: Slurm sets what this prints in each task's environment.
PROLOG = '#!/bin/sh\ncat "{home}/$SLURMD_NODENAME.environment"\n'


def _free_ports(*names):
    with ExitStack() as stack:
        listeners = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in names]
        return {name: s.getsockname()[1] for name, s in zip(names, listeners, strict=True)}


def _listens(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


class Cluster:
    def __init__(self, home, need, stack):
        self.home, self.need, self.stack, self.daemons = home, need, stack, {}
        self.environment = {"SLURM_CONF": str(home / "slurm.conf")}
        self.log = stack.enter_context((home / "log").open("w"))

    def __call__(self, *command):
        done = subprocess.run(
            command, env=os.environ | self.environment, capture_output=True, text=True
        )
        return done.stdout.strip()

    def start(self, program, *arguments, name=None):
        self.daemons[name or program] = process = subprocess.Popen(
            [self.need(program), *arguments],
            env=os.environ | self.environment,
            stdout=self.log,
            stderr=self.log,
        )
        self.stack.callback(process.wait, 60)
        self.stack.callback(process.terminate)

    def await_port(self, program, port):
        process = self.daemons[program]
        wait_for(lambda: process.poll() is not None or _listens(port), 60)
        assert process.poll() is None, (self.home / "log").read_text()

    def set_on(self, node, **variables):
        """Give the node's jobs these environment variables."""
        lines = [f"export {name}={value}\n" for name, value in variables.items()]
        (self.home / f"{node}.environment").write_text("".join(lines))

    def tasks(self, node):
        """The processes of the node's jobs."""
        own = self.environment | {"SLURMD_NODENAME": node}
        processes = psutil.process_iter(["environ", "cmdline"])
        return [p for p in processes if own.items() <= (p.info["environ"] or {}).items()]

    def jobs(self, columns):
        return sorted(self("squeue", "-h", "-t", "all", "-p", "main", "-o", columns).splitlines())

    def kill_strays(self):
        """Without cgroups, Slurm loses sight of a process whose parent has ended first."""
        for task in (task for node in NODES for task in self.tasks(node)):
            with suppress(psutil.NoSuchProcess):
                task.kill()

    def crash(self, node):
        """Kill all that runs on the node, so that nothing saves or reports anything."""
        tasks = self.tasks(node)
        supervisors = [p for task in tasks if (p := task.parent()) and p.name() == "slurmstepd"]
        for process in (self.daemons[node], *supervisors, *tasks):
            with suppress(psutil.NoSuchProcess):
                process.kill()
        # The controller would do this itself after SlurmdTimeout, which is five minutes.
        self("scontrol", "update", f"NodeName={node}", "State=DOWN", "Reason=not responding")


def _start_accounting(cluster, values):
    home, user, password = cluster.home, values["user"], os.urandom(8).hex()
    options = ["--no-defaults", f"--datadir={home}/database", f"--user={user}"]
    options += ["--innodb-log-file-size=8M", "--innodb-flush-log-at-trx-commit=0"]
    install = [cluster.need("mariadb-install-db"), *options, "--skip-test-db"]
    subprocess.run(install, check=True, stdout=cluster.log, stderr=cluster.log)
    (home / "grant.sql").write_text(
        f"GRANT ALL ON *.* TO 'slurm'@'127.0.0.1' IDENTIFIED BY '{password}';\n"
    )
    options += ["--bind-address=127.0.0.1", f"--port={values['mariadbd']}", "--skip-name-resolve"]
    options += [f"--socket={home}/database.sock", f"--init-file={home}/grant.sql"]
    cluster.start("mariadbd", *options)
    cluster.await_port("mariadbd", values["mariadbd"])
    (home / "slurmdbd.conf").touch(0o600)
    (home / "slurmdbd.conf").write_text(SLURMDBD.format(**values, password=password))
    cluster.start("slurmdbd", "-D")
    cluster.await_port("slurmdbd", values["slurmdbd"])
    cluster("sacctmgr", "-i", "add", "cluster", "test")
    cluster("sacctmgr", "-i", "add", "account", "lab")
    cluster("sacctmgr", "-i", "add", "user", user, "account=lab")
    cluster("sacctmgr", "-i", "modify", "user", user, "set", "defaultaccount=lab")


@contextmanager
def slurm(need, accounting=True, cpus=2):
    # Slurm binds to whatever the host name resolves to.
    assert socket.gethostbyname(socket.gethostname()).startswith("127."), "not a loopback name"
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm", dir="/tmp")))
        home.chmod(0o755)
        cluster = Cluster(home, need, stack)
        values = _free_ports("slurmctld", "slurmdbd", "mariadbd", *NODES)
        values |= {"host": socket.gethostname().partition(".")[0], "user": getpass.getuser()}
        values |= {"home": home, "cpus": cpus}
        (home / "slurm.conf").write_text((SLURM + ACCOUNTING * accounting).format(**values))
        (home / "prolog").touch(0o755)
        (home / "prolog").write_text(PROLOG.format(home=home))
        for index in range(2):
            (home / f"gpu{index}").symlink_to("/dev/null")
        (home / "gres.conf").write_text(f"Name=gpu File={home}/gpu[0-1]\n")

        subprocess.run([need("mungekey"), "--create", f"--keyfile={home}/key"], check=True)
        files = {"key-file": "key", "socket": "munge.sock", "pid-file": "pid", "seed-file": "seed"}
        paths = [f"--{option}={home}/{name}" for option, name in files.items()]
        cluster.start("munged", "--foreground", "--origin=127.0.0.1", *paths)
        wait_for((home / "munge.sock").exists, 20)
        if accounting:
            _start_accounting(cluster, values)
        (home / "state").mkdir()
        cluster.start("slurmctld", "-D", "-c")
        cluster.await_port("slurmctld", values["slurmctld"])
        for node in NODES:
            (home / node).mkdir()
            cluster.set_on(node)
            cluster.start("slurmd", "-D", "-c", "-N", node, name=node)
        wait_for(lambda: cluster("sinfo", "-h", "-p", "main", "-o", "%D %T") == "2 idle", 60)
        stack.callback(cluster.kill_strays)
        stack.callback(wait_for, lambda: not cluster("squeue", "-h"), 60)
        stack.callback(cluster, "scancel", f"--user={values['user']}")
        yield cluster
