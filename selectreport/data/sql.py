"""Runs a query through SQLAlchemy. No message holds a password or a variable's value."""

import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import quote as url_quote

import pyarrow as pa

from selectreport.data.arrays import Arrow, joined
from selectreport.data.frames import from_values
from selectreport.data.table import MemoryTable, Table
from selectreport.errors import DataError, SetupError, SpecError
from selectreport.spec.load import public_url

BATCH_ROWS = 50_000
CONNECT_SECONDS = 10
VARIABLE = re.compile(r"\$\{(\w+)\}")
NOT_CODE = re.compile(
    r"""--[^\r\n]*|/\*(?:(?!/\*).)*?\*/|(?<![\w$])[eE]'(?:\\.|''|[^'\\])*'|'[^']*'|"[^"]*"|`[^`]*`"""
    r"|(?<![\w$])(\$\w*\$).*?\1",
    re.DOTALL,
)
"""Comments, texts and quoted names."""
READ_ONLY = {
    "sqlite": "PRAGMA query_only = ON",
    "postgresql": "SET TRANSACTION READ ONLY",
    "mysql": "SET TRANSACTION READ ONLY",
    "mariadb": "SET TRANSACTION READ ONLY",
}
DUCKDB = {"temp_directory": "", "autoinstall_known_extensions": False, "lock_configuration": True}
"""With these it writes no file of its own accord."""


def _check_statement(query: str) -> None:
    """A read-only connection still allows ATTACH, PRAGMA and COPY, and a COMMIT would end it."""
    code = NOT_CODE.sub(" ", query).strip().rstrip("; \t\r\n")
    reads = re.match(r"(?i)[\s(]*(select|with|values|table|from|pivot|unpivot)\b", code)
    # INTO makes a table or a file, but for the INTO NAME of DuckDB's UNPIVOT.
    if not reads or re.search(r"(?i);|/\*|\binto\b(?!\s+name\s+\w*\s*value\b)|\blo_export\b", code):
        raise DataError(
            "`dataset.query` must be one read-only statement, such as SELECT or WITH, without INTO "
            "or nested comments. Make any change to the database beforehand."
        )


def _connect_args(url: Any, files: tuple[Path, ...]) -> dict[str, Any]:
    backend = url.get_backend_name()
    if backend == "duckdb":
        return {"read_only": bool(files), "config": dict(DUCKDB)}
    patient = backend in ("postgresql", "mysql") and "pg8000" not in url.drivername
    return (
        {"connect_timeout": CONNECT_SECONDS}
        if patient and "connect_timeout" not in url.query
        else {}
    )


def read_query(template: str, query: str, decimal: str | None) -> Table:
    try:
        import sqlalchemy as sa
    except ImportError:
        raise SetupError(
            'A query needs SQLAlchemy. In a clone of selectreport, run: pip install ".[sql]"'
        ) from None

    url = _parse_url(template)
    source = f"a query on {public_url(template)}"
    _check_statement(query)
    files = _database_file(url, template)
    if url.get_backend_name() == "sqlite" and "uri" in url.query:
        url = url.update_query_dict({"mode": "ro"})
    try:
        engine = sa.create_engine(
            url, poolclass=sa.NullPool, connect_args=_connect_args(url, files)
        )
        connection = engine.connect()
    except sa.exc.NoSuchModuleError:
        kind = _masked(repr(url.drivername), url, template)
        raise SpecError(
            f"SQLAlchemy knows no database {kind}. Check `url`, or install the database's dialect, "
            "such as duckdb-engine."
        ) from None
    except ImportError as error:
        raise SetupError(
            f"The database's driver is not installed: {_cause(error, url, template)}."
        ) from None
    except Exception as error:  # Drivers raise errors of their own, which may quote the URL.
        raise SetupError(
            f"Cannot connect to the database: {_cause(error, url, template)}"
        ) from None
    try:
        # The transaction is never committed. Without parameters, `%` and `:` stay as typed.
        with connection:
            if guard := READ_ONLY.get(url.get_backend_name()):
                connection.exec_driver_sql(guard)
            options = {"stream_results": True, "no_parameters": True}
            result = connection.exec_driver_sql(query, execution_options=options)
            names = list(result.keys())
            batches = [
                [from_values(cells, decimal) for cells in zip(*rows, strict=True)]
                for rows in result.partitions(BATCH_ROWS)
            ]
    except sa.exc.SQLAlchemyError as error:
        fault = SetupError if getattr(error, "connection_invalidated", False) else DataError
        raise fault(f"The query failed: {_cause(error, url, template)}") from None
    if not batches:
        raise DataError("The query returned no rows. Check `dataset.query`.")
    columns = [_joined(parts, decimal) for parts in zip(*batches, strict=True)]
    table = MemoryTable(source, pa.table(columns, names))
    table.files = files
    return table


def _joined(parts: tuple[Arrow, ...], decimal: str | None) -> Arrow:
    if nested := [part.type for part in parts if pa.types.is_nested(part.type)]:
        return pa.nulls(sum(map(len, parts)), nested[0])
    return joined(parts, decimal)


def _parse_url(template: str) -> Any:
    import sqlalchemy as sa

    def value(variable: re.Match[str]) -> str:
        if variable[1] not in os.environ:
            raise SpecError(f"`dataset.url` needs the environment variable {variable[1]}. Set it.")
        text = os.environ[variable[1]]
        is_secret = "@" in template[variable.end() :] or "?" in template[: variable.start()]
        return url_quote(text, safe="") if is_secret else text

    try:
        url = sa.make_url(VARIABLE.sub(value, template))
    except SpecError:
        raise
    except sa.exc.ArgumentError, ValueError:
        url = None
    if url is None or "@" in f"{url.host}{url.database if url.host else ''}":
        raise SpecError(
            "`dataset.url` is not a database URL. Write it as "
            "postgresql+psycopg://user:${PASSWORD}@host/database; a password from the "
            "environment may hold any character."
        )
    return url.set(drivername="postgresql") if url.drivername == "postgres" else url


def _database_file(url: Any, template: str) -> tuple[Path, ...]:
    """SQLite and DuckDB would create a database that is not there."""
    name = url.database or ":memory:"
    if url.get_backend_name() not in ("sqlite", "duckdb") or name.startswith((":memory:", "md:")):
        return ()
    if "uri" in url.query and name.startswith("file:"):
        return ()
    if not os.path.isfile(name):  # noqa: PTH113 (Path.is_file raises on a long name)
        raise DataError(
            f"There is no database file at {public_url(template)}. Check `dataset.url`."
        )
    return (Path(name).absolute(),)


def _masked(text: str, url: Any, template: str) -> str:
    """Without the URL's password, user and options, or any part that the environment gave."""
    options = [value for values in url.normalized_query.values() for value in values]
    inner = [part.partition("=")[2] for option in options for part in option.split(";")]
    given = [os.environ[name] for name in VARIABLE.findall(template)]
    parts = [url.drivername, url.username, url.host, url.port, url.database, *url.query]
    parts += [Path(url.database).name] if url.database else []
    hidden = [str(part) for part in parts if part and given and str(part) not in template]
    secrets = {*filter(None, [url.password, *options, *inner, *given, *hidden])}
    secrets |= {form for s in secrets for form in (url_quote(s, safe=""), repr(s)[1:-1])}
    for secret in sorted(secrets, key=len, reverse=True):
        # A short value may also be an ordinary word, so it is masked only where it is quoted.
        before = r"(?<![^\W_])" if len(secret) > 3 else r"""(?<=["'=:/])"""
        text = re.sub(rf"{before}{re.escape(secret)}(?![^\W_])", "***", text)
    return re.sub(rf"""(["']){re.escape(url.username)}\1""", "***", text) if url.username else text


def _cause(error: Exception, url: Any, template: str) -> str:
    text = _masked(str(getattr(error, "orig", None) or error), url, template).strip()
    return text.splitlines()[0] if text else type(error).__name__
