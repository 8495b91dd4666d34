"""Queries, and passwords that reach no output."""

import socket
import sqlite3
import traceback
from contextlib import closing
from urllib.parse import quote

import duckdb
import pytest

import selectreport
from selectreport import DataError, SelectReportError, SetupError, SpecError
from selectreport.data import sql
from tests.data.reading import contents, load, plain, saved

QUERY = "SELECT n * 1.5 AS x, n % 2 AS y FROM generate_series(1, 30) AS n WHERE 'a:b' LIKE 'a%';"


def failure(url, query=QUERY):
    """The error, and all that Python would print about it."""
    with pytest.raises(SelectReportError) as caught:
        load(None, url=url, query=query)
    return caught.value, "".join(traceback.format_exception(caught.value))


@pytest.fixture
def url(postgres, monkeypatch):
    monkeypatch.setenv("LOANS_PASSWORD", postgres.password)
    return f"postgresql+psycopg://analyst:${{LOANS_PASSWORD}}@127.0.0.1:{postgres.port}/postgres"


@pytest.mark.parametrize("form", ["variable", "typed", "option", "whole"])
def test_no_report_holds_the_password(form, url, postgres, tmp_path, monkeypatch):
    typed = postgres.render_as_string(hide_password=False)
    monkeypatch.setenv("LOANS_URL", typed)
    option = url.replace(":${LOANS_PASSWORD}", "") + "?password=" + quote(postgres.password, "")
    chosen = {"variable": url, "typed": typed, "option": option, "whole": "${LOANS_URL}"}[form]
    text = f'dataset:\n  url: "{chosen}"\n  query: "{QUERY}"\ntarget: y\ntests: [association]\n'
    spec = saved(tmp_path, text + "report: {formats: [html, json, md, csv]}\n", "spec.yaml")
    results = selectreport.build(spec, out=tmp_path / "out")
    outputs = [path.read_text("utf-8") for path in (tmp_path / "out").iterdir()]
    assert (results.to_dict()["data"]["rows"], len(outputs)) == (30, 4)
    assert not any("s3cr" in output for output in [*outputs, repr(results)])


def test_a_wrong_password_is_not_repeated(url):
    error, printed = failure(url.replace("${LOANS_PASSWORD}", "hunter2"))
    assert isinstance(error, SetupError)
    assert "authentication failed" in printed
    assert "hunter2" not in printed


def test_a_failed_query_gives_the_servers_reason(url):
    error, printed = failure(url, "SELECT * FROM lones")
    assert isinstance(error, DataError)
    assert '"lones" does not exist' in printed
    assert "s3cr" not in printed


@pytest.mark.parametrize(
    ("template", "kind"),
    [
        ("postgresql+psycopg://me:hunter2@127.0.0.1:{}/db", SetupError),
        ("postgresql+psycopg://me@127.0.0.1:{}/db?password=hunter2", SetupError),
        ("postgresql+psycopg://me:a@hunter2@127.0.0.1:{}/db", SpecError),
        ("postgrez://me:hunter2@127.0.0.1:{}/db", SpecError),
        ("me:hunter2@127.0.0.1:{}/db", SpecError),
    ],
)
def test_a_bad_url_is_not_repeated(template, kind):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        error, printed = failure(template.format(closed.getsockname()[1]))
    assert isinstance(error, kind)
    assert "hunter2" not in printed


def test_an_unset_variable_is_named(monkeypatch):
    monkeypatch.delenv("LOANS_URL", raising=False)
    assert "environment variable LOANS_URL" in str(failure("${LOANS_URL}")[0])


def test_types_of_postgresql(url):
    query = """SELECT n % 2 AS y, n > 2 AS flag, (n * 1.001)::numeric(6, 3) AS exact,
        timestamptz '1970-01-01 14:00+02' + n * interval '1 day' AS at,
        n * interval '1 min' AS wait, ARRAY[n] AS list FROM generate_series(1, 3) AS n"""
    assert contents(load(None, url=url, query=query, decimal=",")) == {
        "flag": ("binary", ["false", "false", "true"]),
        "exact": ("numeric", [1.001, 2.002, 3.003]),
        "at": ("datetime", [1.5, 2.5, 3.5]),
        "wait": ("numeric", [60, 120, 180]),
        "y": ("binary", ["1", "0", "1"]),
    }


@pytest.fixture
def sqlite(tmp_path):
    with closing(sqlite3.connect(tmp_path / "t.db")) as connection, connection:
        connection.execute("CREATE TABLE t (x, y)")
        rows = [(None, 0), (None, 1), (1.234, 0), (2, 1), ("n/a", 0), (4.5, 1)]
        connection.executemany("INSERT INTO t VALUES (?, ?)", rows)
    return f"sqlite:///{tmp_path / 't.db'}"


@pytest.mark.parametrize("decimal", [None, ","])
def test_batches_may_differ_in_type(sqlite, monkeypatch, decimal):
    monkeypatch.setattr(sql, "BATCH_ROWS", 2)
    dataset = load(None, url=sqlite, query="SELECT * FROM t", decimal=decimal)
    assert plain(dataset.column("x")) == [None, None, 1.234, 2, None, 4.5]


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("SELECT * FROM t WHERE y = 2", "no rows"),
        ("SELECT x, y, y FROM t", "2 columns named 'y'"),
        ("DELETE FROM t", "one read-only statement"),
        ("WITH old AS (SELECT 1) DELETE FROM t", "readonly"),
    ],
)
def test_queries_that_give_no_table(sqlite, query, message):
    assert message in str(failure(sqlite, query)[0])


def test_a_missing_database_file_is_not_created(tmp_path):
    assert "no database file" in str(failure(f"sqlite:///{tmp_path / 'absent.db'}")[0])
    assert not list(tmp_path.iterdir())


@pytest.fixture
def duck(tmp_path):
    with duckdb.connect(tmp_path / "t.duckdb") as connection:
        connection.execute("CREATE TABLE t AS SELECT range AS x, range % 2 AS y FROM range(6)")
    return f"duckdb:///{tmp_path / 't.duckdb'}"


@pytest.mark.parametrize("database", ["sqlite", "duck", "url"])
def test_a_query_is_one_statement_that_changes_nothing(database, request, tmp_path):
    url, new = request.getfixturevalue(database), tmp_path / "new"
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for query in [
        "PRAGMA journal_mode=WAL",
        f"ATTACH '{new}' AS other",
        f"VACUUM INTO '{new}'",
        f"COPY (SELECT 1) TO '{new}'",
        "SELECT 1 AS y INTO copied",
        "SELECT 1; COMMIT; CREATE TABLE made (x int)",
        "SELECT '\\'; CREATE TABLE made (x int); --'",
    ]:
        assert "one read-only statement" in str(failure(url, query)[0])
    query = """-- Two rows; that is all
        WITH two AS (SELECT 'a;b' AS "in;to", 0 AS y UNION ALL SELECT 'it''s', 1) /* ; */
        SELECT * FROM two ORDER BY y;"""
    assert plain(load(None, url=url, query=query).column("in;to")) == ["a;b", "it's"]
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_the_connection_itself_is_read_only(url, duck, tmp_path):
    assert "read-only transaction" in str(
        failure(url, "SELECT relname FROM pg_class FOR UPDATE")[0]
    )
    assert "read-only mode" in str(failure(duck, "WITH old AS (SELECT 1) DELETE FROM t")[0])
    assert "no database file" in str(failure(f"duckdb:///{tmp_path / 'absent'}")[0])
    failure(f"sqlite:///file:{tmp_path / 'absent'}?uri=true")
    assert not (tmp_path / "absent").exists()


@pytest.mark.parametrize(
    ("template", "value"),
    [
        ("sqlite:///${TOKEN}", "hunter2"),
        ("${TOKEN}", "sqlite:///folder/hunter2.db"),
        ("${TOKEN}", "hunter2://me@127.0.0.1/db"),
        ("URL${TOKEN}", "hunter2"),
        ("URL?sslmode=${TOKEN}", "hunter2"),
        ("URL?${TOKEN}=1", "hunter2"),
    ],
)
def test_no_error_repeats_the_environment(url, template, value, monkeypatch):
    monkeypatch.setenv("TOKEN", value)
    assert "hunter2" not in failure(template.replace("URL", url))[1]


def test_masking_leaves_other_words_whole(url):
    error, _ = failure(url + "?application_name=a", "SELECT balance")
    assert 'column "balance" does not exist' in str(error)
