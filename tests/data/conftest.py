"""A PostgreSQL server of the tests' own, on loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
import sqlalchemy as sa


@pytest.fixture(scope="session")
def postgres():
    """The server's URL, with a password that needs escaping."""
    found = [shutil.which("initdb"), *Path("/usr/lib/postgresql").glob("*/bin/initdb")]
    if not any(found):
        pytest.skip("PostgreSQL is not installed")
    programs = Path(next(filter(None, found))).resolve().parent
    user = "nobody" if os.geteuid() == 0 else None  # The server refuses to run as root.
    password = "s3cr@t/p:ss#word"
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:

        def run(program, *arguments):
            command = [programs / program, "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, timeout=60)

        Path(folder, "password").write_text(password)
        if user:
            for path in (folder, Path(folder, "password")):
                shutil.chown(path, user)
        login = ["-U", "analyst", "-A", "scram-sha-256", "--pwfile=password"]
        run("initdb", "--no-sync", "--no-locale", "-E", "UTF8", *login)
        run("pg_ctl", "-l", "log", "-o", f"-F -h 127.0.0.1 -p {port} -k ''", "start")
        try:
            yield sa.URL.create(
                "postgresql+psycopg", "analyst", password, "127.0.0.1", port, "postgres"
            )
        finally:
            run("pg_ctl", "-m", "immediate", "stop")
