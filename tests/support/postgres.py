"""A real PostgreSQL server on loopback, in a temporary folder."""

import os
import secrets
import shutil
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

import psutil
import psycopg

from tests.support.needs import free_port, lacking, program

PASSWORD = "p@ss/w:rd#%"


class Postgres:
    def __init__(self):
        self._pg_ctl = program("pg_ctl")
        self._user = "nobody" if os.getuid() == 0 else None  # PostgreSQL does not run as root
        try:
            subprocess.run([self._pg_ctl, "--version"], user=self._user, stdout=subprocess.DEVNULL)
        except PermissionError:
            lacking("a pg_ctl that the user nobody may run: `apt install postgresql`, or do not test as root")
        self.folder = Path(tempfile.mkdtemp(prefix="portico-postgres-"))
        self.port = free_port()
        (self.folder / "password").write_text(PASSWORD)
        if self._user:
            for path in (self.folder, self.folder / "password"):
                shutil.chown(path, self._user)
        options = "-U portico -A scram-sha-256 --pwfile password -E UTF8 --locale C --no-sync"
        self._control("initdb", "-o", options)

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -c unix_socket_directories= -c fsync=off"
        self._control("start", "-l", "log", "-o", options)

    def stop(self):
        self._control("stop", "-m", "fast")

    @contextmanager
    def paused(self):
        """As `docker pause` does it: connections are still accepted, and get no answer."""
        server = psutil.Process(int((self.folder / "data/postmaster.pid").read_text().split()[0]))
        with ExitStack() as stack:
            server.suspend()
            stack.callback(server.resume)
            for process in server.children():
                with suppress(psutil.NoSuchProcess):
                    process.suspend()
                    stack.callback(process.resume)
            yield

    def new_database(self):
        name = f"portico_{secrets.token_hex(4)}"
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self._url(name)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def _url(self, name):
        return f"postgresql://portico:{quote(PASSWORD, safe='')}@127.0.0.1:{self.port}/{name}"

    def _control(self, *arguments):
        command = [self._pg_ctl, "-s", "-D", self.folder / "data", *arguments]
        subprocess.run(command, cwd=self.folder, user=self._user, check=True, stdout=subprocess.DEVNULL)
