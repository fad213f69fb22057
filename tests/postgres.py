"""A real Postgres server on loopback. Import both fixtures, and ask for `postgres_url`."""

import os
import secrets
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.programs import free_port, require


@pytest.fixture(scope="session")
def postgres_server():
    initdb, pg_ctl = require("initdb"), require("pg_ctl")
    port, password = free_port(), secrets.token_hex(12)
    # Postgres refuses to run as root, and another user cannot enter pytest's own temporary folder.
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory(prefix="argllm-postgres-") as folder:
        Path(folder, "password").write_text(password)
        if user:
            shutil.chown(folder, user)
            shutil.chown(Path(folder, "password"), user)

        def run(*command):
            done = subprocess.run(command, cwd=folder, user=user, capture_output=True, text=True)
            assert done.returncode == 0, done.stdout + done.stderr

        run(
            initdb,
            "-D",
            "data",
            "-U",
            "argllm",
            "-A",
            "password",
            "--pwfile=password",
            "-E",
            "UTF8",
            "--locale=C",
            "--no-sync",
        )
        options = f"-h 127.0.0.1 -p {port} -c unix_socket_directories= -c fsync=off"
        run(pg_ctl, "-D", "data", "-l", "log", "-o", options, "--wait", "start")
        try:
            yield f"postgresql://argllm:{password}@127.0.0.1:{port}"
        finally:
            run(pg_ctl, "-D", "data", "-m", "immediate", "--wait", "stop")


@pytest.fixture
def postgres_url(postgres_server):
    """The URL of a new, empty database."""
    import psycopg

    name = f"test_{secrets.token_hex(6)}"
    with psycopg.connect(f"{postgres_server}/postgres", autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{postgres_server}/{name}"
