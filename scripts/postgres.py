"""A private PostgreSQL server on loopback, for tests and benchmarks."""

import os
import pwd
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import psycopg

_STOP_SIGNALS = {"fast": signal.SIGINT, "immediate": signal.SIGQUIT}


def find():
    """The folder of the server's programs, or None. Debian keeps them off the PATH."""
    on_path = [Path(found).resolve()] if (found := shutil.which("initdb")) else []
    packaged = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True)
    return next((a.parent for a in on_path + packaged if (a.parent / "postgres").exists()), None)


def _account():
    """The server refuses to run as root."""
    if os.geteuid():
        return {}
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Postgres:
    """`with Postgres() as server: url = server.new_database()`

    The user "deepsift" needs no password; any other that a test makes does.
    Without `durable` it is quicker, and still survives `restart`, but not a power cut.
    """

    def __init__(self, *, durable=True):
        self._programs, self._durable, self._process = find(), durable, None
        if self._programs is None:
            raise RuntimeError("PostgreSQL's server is missing. On Debian: apt install postgresql")

    def __enter__(self):
        self.folder, self.port = Path(tempfile.mkdtemp(prefix="postgres-")), _free_port()
        self.data, self.log = self.folder / "data", self.folder / "log"
        try:
            self._initialise()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception):
        self.stop("immediate")
        shutil.rmtree(self.folder)

    @property
    def pid(self):
        """Of the main process, whose children serve the connections."""
        return self._process.pid

    def url(self, database="postgres"):
        return f"postgresql://deepsift@127.0.0.1:{self.port}/{database}"

    def execute(self, statement, url=None):
        """Returns the rows, if there are any."""
        with psycopg.connect(url or self.url(), autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def new_database(self, options=""):
        """The URL of a new, empty database."""
        name = f"test_{secrets.token_hex(4)}"
        self.execute(f"CREATE DATABASE {name} {options}")
        return self.url(name)

    def start(self):
        settings = {"listen_addresses": "127.0.0.1", "port": self.port, "fsync": self._durable}
        settings["unix_socket_directories"] = ""
        flags = [f"--{name}={value}" for name, value in settings.items()]
        self._process = self._run("postgres", *flags)
        deadline = time.monotonic() + 60
        while not self._is_ready():
            if self._process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"PostgreSQL did not start:\n{self.log.read_text()}")
            time.sleep(0.05)

    def stop(self, mode="fast"):
        if self._process:
            self._process.send_signal(_STOP_SIGNALS[mode])
            self._process.wait(60)
            self._process = None

    def restart(self, pause=0):
        """As after a crash: no goodbye to clients, and recovery from the log."""
        self.stop("immediate")
        time.sleep(pause)
        self.start()

    def _initialise(self):
        if account := _account():
            os.chown(self.folder, account["user"], account["group"])
        flags = ["--username=deepsift", "--encoding=UTF8", "--locale=C", "--no-sync"]
        if self._run("initdb", *flags).wait():
            raise RuntimeError(f"initdb failed:\n{self.log.read_text()}")
        rules = ["host all deepsift 127.0.0.1/32 trust", "host all all 127.0.0.1/32 scram-sha-256"]
        (self.data / "pg_hba.conf").write_text("\n".join(rules) + "\n")

    def _run(self, program, *flags):
        command = [self._programs / program, "-D", self.data, *flags]
        with self.log.open("ab") as log:
            return subprocess.Popen(command, stdout=log, stderr=log, cwd=self.folder, **_account())

    def _is_ready(self):
        try:
            return bool(self.execute("SELECT 1"))
        except psycopg.OperationalError:
            return False
