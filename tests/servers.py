"""Real Redis, Redis Cluster and PostgreSQL servers on loopback, for tests and benchmarks."""

import itertools
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import psycopg
import pytest
import redis

HOST = "127.0.0.1"
PASSWORD = "hunter2-s3cret"


def binary(name):
    """The program's path. Without it the test is skipped, or fails if CI is set."""
    found = shutil.which(name) or max(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), default=None)
    if not found:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop(f"{name} is not installed. Run: sudo apt-get install redis-server postgresql")
    return str(found)


def free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server((HOST, 0))).getsockname()[1] for _ in range(count)]


def wait_until(ready, seconds=60):
    deadline = time.monotonic() + seconds
    while not ready():
        if time.monotonic() > deadline:
            raise TimeoutError(f"Still waiting after {seconds} s for {ready}")
        time.sleep(0.02)


class Server:
    """Runs inside a `with` block, in a folder of its own. `fresh_url()` gives an empty store."""

    owner = None
    stop_signal = signal.SIGTERM

    def __init__(self, parent=None):
        self.parent = parent
        self.process = None

    def __enter__(self):
        self.program = binary(self.name)
        self.port, self.second_port = free_ports(2)
        self.folder = Path(tempfile.mkdtemp(prefix=f"ctxmode-{self.name}-", dir=self.parent))
        try:
            self.install()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def install(self):
        pass

    def spawn(self, command, output):
        identity = {"user": self.owner, "group": self.owner, "extra_groups": []} if self.owner else {}
        return subprocess.Popen(command, cwd=self.folder, stdout=output, stderr=subprocess.STDOUT, **identity)

    def start(self):
        with tempfile.TemporaryFile("w+") as log:
            self.process = self.spawn(self.command(), log)
            wait_until(lambda: self.process.poll() is not None or self.answers())
            if self.process.poll() is not None:
                log.seek(0)
                raise RuntimeError(f"{self.name} did not start:\n{log.read()}")

    def stop(self):
        """Stop abruptly, as in a crash."""
        if self.process:
            self.process.send_signal(self.stop_signal)
            self.process.wait()


class Redis(Server):
    name = "redis-server"
    stop_signal = signal.SIGKILL

    def __init__(self, parent=None, *, fsync="everysec", cluster=False):
        super().__init__(parent)
        self.fsync, self.cluster = fsync, cluster

    def command(self):
        settings = {"bind": HOST, "port": self.port, "requirepass": PASSWORD, "save": ""}
        settings |= {"appendonly": "yes", "appendfsync": self.fsync}
        if self.cluster:
            settings |= {"cluster-enabled": "yes", "cluster-port": self.second_port}
        return [self.program, *(part for name, value in settings.items() for part in (f"--{name}", str(value)))]

    def admin(self, *command):
        with redis.Redis(HOST, self.port, password=PASSWORD, protocol=2, retry=None) as client:
            return client.execute_command(*command)

    def answers(self):
        with suppress(redis.ConnectionError):
            return self.admin("PING")

    def fresh_url(self):
        self.admin("FLUSHALL")
        return f"redis://:{PASSWORD}@{HOST}:{self.port}/0"


class RedisCluster:
    """Three primaries."""

    def __enter__(self):
        with ExitStack() as stack:
            self.nodes = [stack.enter_context(Redis(cluster=True)) for _ in range(3)]
            for number, node in enumerate(self.nodes):
                node.admin("CLUSTER", "SET-CONFIG-EPOCH", number + 1)
                node.admin("CLUSTER", "ADDSLOTS", *range(16384 * number // 3, 16384 * (number + 1) // 3))
            for node, other in itertools.combinations(self.nodes, 2):
                node.admin("CLUSTER", "MEET", HOST, other.port, other.second_port)
            wait_until(self.whole)
            self.stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self.stack.close()

    def whole(self):
        return all(b"cluster_state:ok" in node.admin("CLUSTER", "INFO") for node in self.nodes)

    def fresh_url(self):
        urls = [node.fresh_url() for node in self.nodes]
        return urls[0].replace("redis:", "redis+cluster:")


class Postgres(Server):
    name = "postgres"
    owner = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
    stop_signal = signal.SIGQUIT  # no checkpoint, so the next start recovers as from a crash
    schemas = itertools.count()

    def install(self):
        (self.folder / "password").write_text(PASSWORD)
        if self.owner:
            for path in (self.folder, self.folder / "password"):
                shutil.chown(path, self.owner)
        options = ["--username=app", "--pwfile=password", "--auth=scram-sha-256", "--encoding=UTF8", "--no-locale"]
        initdb = self.spawn([binary("initdb"), "--no-sync", *options, "data"], subprocess.PIPE)
        output, _ = initdb.communicate()
        assert initdb.returncode == 0, output.decode()
        self.url = f"postgresql://app:{PASSWORD}@{HOST}:{self.port}/postgres"

    def command(self):
        return [self.program, "-D", "data", "-h", HOST, "-p", str(self.port), "-k", ""]

    def admin(self, statement, url=None):
        with psycopg.connect(url or self.url, autocommit=True) as client:
            cursor = client.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def answers(self):
        with suppress(psycopg.OperationalError):
            return self.admin("SELECT 1")

    def fresh_url(self):
        schema = f"store{next(self.schemas)}"
        self.admin(f"CREATE SCHEMA {schema}")
        return f"{self.url}?options=-csearch_path%3D{schema}"


def with_options(url, **options):
    """The URL with these options added. A SQLite path takes none."""
    if "://" not in url:
        return url
    return url + "?&"["?" in url] + "&".join(f"{name}={value}" for name, value in options.items())
