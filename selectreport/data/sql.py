"""Runs a query through SQLAlchemy. No message from here holds a password."""

import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import quote as url_quote

import pyarrow as pa

from selectreport.data.arrays import Arrow, joined
from selectreport.data.frames import from_values
from selectreport.data.table import MemoryTable, Table, check_names
from selectreport.errors import DataError, SetupError, SpecError
from selectreport.spec.load import public_url

BATCH_ROWS = 50_000
CONNECT_SECONDS = 10
VARIABLE = re.compile(r"\$\{(\w+)\}")


def read_query(template: str, query: str, decimal: str | None) -> Table:
    try:
        import sqlalchemy as sa
    except ImportError:
        raise SetupError(
            'A query needs SQLAlchemy. In a clone of selectreport, run: pip install ".[sql]"'
        ) from None

    url = _parse_url(template)
    source = f"a query on {public_url(template)}"
    files = _database_file(url)
    timeout = {"connect_timeout": CONNECT_SECONDS}
    patient = url.get_backend_name() in ("postgresql", "mysql") and not timeout.keys() & url.query
    try:
        engine = sa.create_engine(
            url,
            poolclass=sa.NullPool,
            connect_args=timeout if patient and "pg8000" not in url.drivername else {},
        )
        connection = engine.connect()
    except sa.exc.NoSuchModuleError:
        raise SpecError(f"SQLAlchemy knows no database {url.drivername!r}. Check `url`.") from None
    except ImportError as error:
        raise SetupError(f"The database's driver is not installed: {error}.") from None
    except (sa.exc.SQLAlchemyError, TypeError, ValueError) as error:
        raise SetupError(f"Cannot connect to the database: {_cause(error, url)}") from None
    try:
        # The transaction is never committed. Without parameters, `%` and `:` stay as typed.
        with connection:
            if url.get_backend_name() == "sqlite":
                connection.exec_driver_sql("PRAGMA query_only = ON")
            options = {"stream_results": True, "no_parameters": True}
            result = connection.exec_driver_sql(query, execution_options=options)
            names = list(result.keys())
            check_names(source, names)
            batches = [
                [from_values(cells, decimal) for cells in zip(*rows, strict=True)]
                for rows in result.partitions(BATCH_ROWS)
            ]
    except sa.exc.SQLAlchemyError as error:
        kind = SetupError if getattr(error, "connection_invalidated", False) else DataError
        raise kind(f"The query failed: {_cause(error, url)}") from None
    if not batches:
        raise DataError("The query returned no rows. Check `dataset.query`.")
    columns = [_joined(parts, decimal) for parts in zip(*batches, strict=True)]
    table = MemoryTable(source, names, columns)
    table.files, table.hashes_file = files, False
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
    except (sa.exc.ArgumentError, ValueError):
        url = None
    if url is None or "@" in f"{url.host}{url.database if url.host else ''}":
        raise SpecError(
            "`dataset.url` is not a database URL. Write it as "
            "postgresql+psycopg://user:${PASSWORD}@host/database; a password from the "
            "environment may hold any character."
        )
    return url.set(drivername="postgresql") if url.drivername == "postgres" else url


def _database_file(url: Any) -> tuple[Path, ...]:
    """SQLite would create a database that is not there."""
    if url.get_backend_name() != "sqlite" or not url.database or "uri" in url.query:
        return ()
    if not (path := Path(url.database).absolute()).is_file():
        raise DataError(f"There is no database file {path.name}. Check `dataset.url`.")
    return (path,)


def _cause(error: Exception, url: Any) -> str:
    text = str(getattr(error, "orig", None) or error).strip()
    options = [value for values in url.normalized_query.values() for value in values]
    inner = [part.partition("=")[2] for option in options for part in option.split(";")]
    for secret in sorted(filter(None, [url.password, *options, *inner]), key=len, reverse=True):
        text = text.replace(url_quote(secret, safe=""), "***").replace(secret, "***")
    if url.username:
        text = re.sub(rf"""(["']){re.escape(url.username)}\1""", "***", text)
    return text.splitlines()[0] if text else type(error).__name__
