"""A real `serve` process with a port, data folder, database and queues of its own, for tests and benchmarks."""

import os
import re
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import psutil
import psycopg
from psycopg import sql

MANAGE = [sys.executable, str(Path(__file__).resolve().parent.parent / "manage.py")]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_until(condition, what, timeout=60):
    """Returns the first true result of `condition`."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {timeout} s for {what}")
        time.sleep(0.05)
    return result


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class Service:
    """`with Service("--demo", env={"MEMORY_MAX_MESSAGES": "5"}) as service:` starts it, and removes it afterwards.

    It runs on PostgreSQL and Valkey when DATABASE_URL and CELERY_BROKER_URL are set. A blank value in `env` unsets one.
    """

    def __init__(self, *arguments, env=None):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.process = None
        self._arguments = arguments
        self._name = f"service_{uuid.uuid4().hex[:12]}"
        self._folder = Path(tempfile.mkdtemp(prefix="memory-console-service-"))
        self._log = self._folder / "serve.log"
        self._log.touch()
        self._clients = []
        self.data_dir = self._folder / "data"
        self.env = {
            **os.environ,
            "MEMORY_DATA_DIR": str(self.data_dir),
            "MEMORY_BROKER_PREFIX": f"{self._name}:",
            "MEMORY_SCRUB_PERCENT": "100",
            **{name: str(value) for name, value in (env or {}).items()},
        }
        server = self.env.get("DATABASE_URL", "")
        self._postgres = server if server.startswith("postgres") else None
        self.env["DATABASE_URL"] = ""
        if self._postgres:
            self._administer("CREATE DATABASE {}")
            self.env["DATABASE_URL"] = urlsplit(server)._replace(path=f"/{self._name}").geturl()

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.close()
            raise

    def __exit__(self, *_):
        self.close()

    def start(self, wait=True):
        """Also starts it again, on the same port and data, after `stop` or `kill`."""
        earlier = len(self.log())
        with self._log.open("ab") as log:
            self.process = subprocess.Popen(
                [*MANAGE, "serve", "--port", str(self.port), *self._arguments],
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

        def is_ready():
            output = self.log()[earlier:]
            if self.process.poll() is not None or "ended with status" in output:
                raise RuntimeError(f"serve failed to start:\n{self.log()}")
            return "Ready at" in output

        if wait:
            wait_until(is_ready, "serve to be ready", timeout=120)
        return self

    def stop(self, signal_number=signal.SIGTERM):
        """Returns the exit status, once `serve` and all that it started have ended."""
        children = self.children()
        self.process.send_signal(signal_number)
        try:
            status = self.process.wait(30)
            wait_until(lambda: not any(map(is_alive, children)), "the children of serve to end", timeout=30)
        except (subprocess.TimeoutExpired, TimeoutError):
            for process in (self.process, *children):
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            raise
        return status

    def kill(self):
        return self.stop(signal.SIGKILL)

    def close(self):
        for client in self._clients:
            client.close()
        try:
            if self.process:
                self.stop()
        finally:
            if self._postgres:
                self._administer("DROP DATABASE {} WITH (FORCE)")
            shutil.rmtree(self._folder)

    def children(self):
        """Every process under `serve`, as psutil processes."""
        return psutil.Process(self.process.pid).children(recursive=True) if self.process.poll() is None else []

    def log(self):
        return self._log.read_text(errors="replace")

    @property
    def setup_link(self):
        links = re.findall(r"http://\S+/setup/\S+", self.log())
        return links[-1] if links else None

    def run(self, *arguments):
        """Runs another command on the same data."""
        return subprocess.run([*MANAGE, *arguments], env=self.env, capture_output=True, text=True, timeout=120)

    def create_key(self, workspace="default", scopes="admin"):
        scopes = scopes if isinstance(scopes, str) else ",".join(scopes)
        result = self.run("createkey", "--workspace", workspace, "--scopes", scopes)
        if result.returncode:
            raise RuntimeError(f"createkey failed:\n{result.stderr}")
        return result.stdout.strip()

    def client(self, workspace="default", scopes="admin"):
        headers = {"X-API-Key": self.create_key(workspace, scopes)}
        self._clients.append(httpx.Client(base_url=f"{self.url}/api/v1", headers=headers, timeout=60, trust_env=False))
        return self._clients[-1]

    def wait_idle(self, client, timeout=120):
        """Returns the workspace's status once no background work is pending."""

        def idle_status():
            status = client.get("/status").raise_for_status().json()
            return status if status["pending"] == 0 else None

        try:
            return wait_until(idle_status, "background work to finish", timeout)
        except TimeoutError as error:
            error.add_note(self.log())
            raise

    def dump(self):
        """Every value in every table, as text, a row a line."""
        if self._postgres:
            database = psycopg.connect(self.env["DATABASE_URL"])
            listing = "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"
        else:
            database = sqlite3.connect(self.data_dir / "memory.sqlite3", timeout=30)
            listing = "SELECT name FROM sqlite_master WHERE type = 'table'"
        with closing(database):
            return "\n".join(
                "\t".join([table, *map(_as_text, row)])
                for (table,) in database.execute(listing).fetchall()
                for row in database.execute(f'SELECT * FROM "{table}"').fetchall()
            )

    def _administer(self, statement):
        with psycopg.connect(self._postgres, autocommit=True) as database:
            database.execute(sql.SQL(statement).format(sql.Identifier(self._name)))


def _as_text(value):
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)
