"""A throwaway PostgreSQL server on loopback."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path


def find_binaries():
    """The folder of the server's programs, which Debian keeps off the path, or None."""
    if found := shutil.which("initdb"):
        return Path(found).parent
    installed = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    return installed[-1].parent if installed else None


@contextmanager
def running_server(binaries):
    """Start a server in a new folder, and yield what `psycopg.connect` needs."""
    user = "nobody" if os.name == "posix" and os.geteuid() == 0 else None  # it refuses root
    with tempfile.TemporaryDirectory(prefix="catsieve-postgres-") as folder:

        def run(program, *arguments):
            command = [binaries / program, "-D", "cluster", *arguments]
            done = subprocess.run(command, cwd=folder, user=user, capture_output=True, text=True)
            assert done.returncode == 0, done.stdout + done.stderr

        password, port = secrets.token_hex(), _free_port()
        Path(folder, "password").write_text(password)
        if user:
            for path in (folder, Path(folder, "password")):
                shutil.chown(path, user)
        login = "--username=tests", "--pwfile=password", "--auth=scram-sha-256"
        run("initdb", *login, "--encoding=UTF8", "--no-locale", "--no-sync")
        settings = f"-h 127.0.0.1 -p {port} -c unix_socket_directories= -c fsync=off"
        run("pg_ctl", "--wait", "--log=log", f"--options={settings}", "start")
        try:
            yield f"host=127.0.0.1 port={port} user=tests password={password} dbname=postgres"
        finally:
            run("pg_ctl", "--wait", "--mode=immediate", "stop")


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]
