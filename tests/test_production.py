"""The examples of docs/production.md, with a PostgreSQL server and an nginx of their own."""

import contextlib
import os
import shutil
import socket
import ssl
import subprocess
import tempfile
from pathlib import Path

import pytest

from plugins.serve.tests.conftest import demo, model, serve  # noqa: F401
from plugins.workbench.tests.coders import until
from tests.test_docs import BLOCK, ROOT, run_page

# ruff: noqa: F811

pytestmark = pytest.mark.slow

PAGE = ROOT / "docs/production.md"
BLOCKS = {language: body for _, language, body in BLOCK.findall(PAGE.read_text("utf-8"))}


def program(name, *folders):
    path = os.pathsep.join([os.environ["PATH"], *map(str, folders)])
    return shutil.which(name, path=path) or pytest.skip(f"needs {name}")


@contextlib.contextmanager
def running(command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@pytest.fixture
def database(monkeypatch):
    """A connection to an empty database, which listens only on a socket in its own folder."""
    psycopg = pytest.importorskip("psycopg")
    initdb = Path(program("initdb", *Path("/usr/lib/postgresql").glob("*/bin"))).resolve()
    user = "postgres" if os.geteuid() == 0 else None  # the server refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        where = {"user": user, "cwd": folder, "stdout": subprocess.DEVNULL}
        setup = "-U", "textcat", "-A", "trust", "-E", "UTF8", "--locale", "C", "--no-sync"
        subprocess.run([initdb, "-D", "data", *setup], check=True, **where)
        command = [initdb.with_name("postgres"), "-D", "data", "-k", folder, "-h", "", "-F"]
        address = f"//textcat@/postgres?host={folder}"
        monkeypatch.setenv("DATABASE_URL", f"postgresql+psycopg:{address}")

        def connection():
            assert server.poll() is None
            with contextlib.suppress(psycopg.OperationalError):
                return psycopg.connect(f"postgresql:{address}", autocommit=True)

        with running(command, **where) as server, until(connection) as db:
            yield db


def test_a_table_is_coded_once_and_the_monthly_commands_run(database, tmp_path):
    database.execute(BLOCKS["sql"])
    run_page(PAGE, tmp_path, again=BLOCKS["python"])
    found = database.execute("SELECT id, predicted_labels[1], status FROM codes ORDER BY id")
    bakery, garage, empty = found.fetchall()
    assert (bakery[1] in ("4721102", "1091102"), garage[1:]) == (True, ("4520001", "accept"))
    assert empty == (3, None, "review")
    assert (tmp_path / "backups/march/project.sqlite").exists()


def test_the_service_answers_through_the_proxy(serve, model, tmp_path):
    import httpx
    import trustme

    nginx, name, authority = program("nginx", "/usr/sbin"), "codes.example.org", trustme.CA()
    server = serve(model, "--allow-host", name, TEXTCAT_TOKEN="secret")
    authority.issue_cert(name).private_key_and_cert_chain_pem.write_to_path(tmp_path / "tls.pem")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    site = BLOCKS["nginx"].replace("443", f"127.0.0.1:{port}").replace("8000", str(server.port))
    site = site.replace("/etc/ssl/codes.pem", "tls.pem").replace("/etc/ssl/codes.key", "tls.pem")
    kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
    folders = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
    (config := tmp_path / "nginx.conf").write_text(
        f"daemon off; master_process off; pid pid; events {{}} http {{ {folders} {site} }}"
    )
    authority.configure_trust(context := ssl.create_default_context())

    def ask(token="secret"):
        assert proxy.poll() is None
        headers = {"Host": name, "Origin": f"https://{name}", "Authorization": f"Bearer {token}"}
        with contextlib.suppress(httpx.ConnectError):
            sent = {"json": {"texts": ["oficina"]}, "extensions": {"sni_hostname": name}}
            return client.post(f"https://127.0.0.1:{port}/v1/predict", headers=headers, **sent)

    with (
        running([nginx, "-p", tmp_path, "-c", config, "-e", "stderr"]) as proxy,
        httpx.Client(verify=context, trust_env=False, timeout=180) as client,
    ):
        assert until(ask).json()["predictions"][0]["labels"][0] == "4520001"
        assert ask("wrong").status_code == 401
