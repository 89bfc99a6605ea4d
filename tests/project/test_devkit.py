import signal
import socket
import sys

import psutil
import psycopg
import pytest

from devkit import ROOT, DevkitError, ports, tools
from devkit.ports import free_port
from devkit.postgres import Postgres
from devkit.processes import Process, answers
from tests.support.waiting import eventually

OWNER = """
import signal
from devkit.postgres import Postgres
with Postgres() as postgres:
    print("at", postgres.folder, flush=True)
    signal.pause()
"""


def all_ended(processes):
    def ended(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(map(ended, processes))


def test_the_demo_matches_its_replay_serves_the_dashboard_and_leaves_nothing_running(tmp_path):
    port = free_port()
    command = [sys.executable, "-m", "devkit.demo", "--impressions", 20_000, "--dashboard", "--port", port]
    demo = Process(command, tmp_path / "log", cwd=ROOT)
    try:
        demo.wait_until(lambda: "The dashboard is at" in demo.output, "the demo", 300)
        assert "The digests are equal." in demo.output
        assert answers(f"http://127.0.0.1:{port}/api/pipeline")
        started = psutil.Process(demo.pid).children()
        assert {"java", "postgres"} <= {process.name() for process in started}
    finally:
        code = demo.stop()
    assert code == 128 + signal.SIGTERM
    assert all_ended(started)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL], ids=str)
def test_a_server_and_its_data_go_when_their_owner_dies(number, tmp_path):
    owner = Process([sys.executable, "-c", OWNER], tmp_path / "log", cwd=ROOT)
    owner.wait_until(lambda: owner.output.startswith("at "), "Postgres")
    folder, started = ROOT / owner.output[3:].strip(), psutil.Process(owner.pid).children(recursive=True)
    assert folder.exists()
    owner.stop(number)
    assert eventually(lambda: all_ended(started) and not folder.exists())


def test_postgres_keeps_its_data_through_a_restart_and_goes_back_to_a_backup():
    def execute(statement):
        with psycopg.connect(postgres.url) as connection:
            return connection.execute(statement).rowcount

    with Postgres({"fsync": "off"}) as postgres:
        execute("CREATE TABLE t AS SELECT 1")
        backup = postgres.backup()
        execute("INSERT INTO t VALUES (2)")
        postgres.stop()
        with pytest.raises(psycopg.OperationalError):
            execute("TABLE t")
        postgres.start()
        assert execute("TABLE t") == 2
        postgres.restore(backup)
        assert execute("TABLE t") == 1


def test_a_server_that_cannot_start_leaves_no_folder():
    postgres = Postgres({"no_such_setting": 1})
    with pytest.raises(DevkitError, match="no_such_setting"), postgres:
        pass
    assert not postgres.folder.exists()


def test_a_port_is_given_once_and_never_while_a_server_has_it(monkeypatch):
    with socket.create_server((ports.HOST, 0)) as server:
        monkeypatch.setattr(ports, "PORTS", [free_port(), server.getsockname()[1]])
        with pytest.raises(DevkitError, match="No port"):
            free_port()


def test_a_failed_start_names_an_error_that_a_long_log_has_buried(tmp_path):
    server = Process([sys.executable, "-c", "print('ERROR no bind\\n' + 'INFO closing\\n' * 1000)"], tmp_path / "log")
    with pytest.raises(DevkitError, match="Errors: ERROR no bind"):
        server.wait_until(lambda: False, "the server")


def test_missing_tools_get_one_command(tmp_path, monkeypatch):
    (tmp_path / "apt-get").touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(DevkitError, match="apt-get install -y default-jdk-headless maven"):
        tools.require("Maven")
