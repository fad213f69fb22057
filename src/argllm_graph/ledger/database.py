"""The ledger's tables, and the connection to SQLite or Postgres."""

import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import sqlalchemy as sql
from sqlalchemy.exc import ArgumentError, DBAPIError, IntegrityError
from sqlalchemy.schema import CreateIndex, CreateTable

from argllm_graph.errors import StorageError, needs_extra

_WAIT_SECONDS = 30
_ATTEMPTS = 20

T = TypeVar("T")
_TABLES = sql.MetaData()


def _key(name: str) -> sql.Column[str]:
    # Byte order makes a prefix one range of the primary key, whatever the database's locale.
    return sql.Column(
        name, sql.String(64).with_variant(sql.String(64, collation="C"), "postgresql"), primary_key=True
    )


revisions = sql.Table(
    "argllm_revisions",
    _TABLES,
    _key("id"),
    sql.Column("revision", sql.Integer, primary_key=True, autoincrement=False),
    # The edit's id. At revision 0 it is random, and tells a record from a deleted one of the same id.
    sql.Column("entry", sql.String(64), nullable=False),
    sql.Column("time", sql.String(32), nullable=False),
    # Copies for listing: the claim at revision 0, and the outcome on the last row of each write.
    sql.Column("verdict", sql.String(9)),
    sql.Column("strength", sql.Double),
    sql.Column("claim", sql.Text),
    sql.Column("body", sql.Text, nullable=False),
    sql.Index("argllm_revisions_by_time", "revision", "time", "id"),
)
# Adding 0 keeps the planner off the time index, which would visit every record.
IS_FIRST = revisions.c.revision + 0 == 0
sign_offs = sql.Table(
    "argllm_sign_offs",
    _TABLES,
    _key("id"),
    _key("entry"),
    # Copies for listing. It covers no revision if its signer missed an edit.
    sql.Column("time", sql.String(32), nullable=False),
    sql.Column("decision", sql.String(8), nullable=False),
    sql.Column("covers", sql.Integer),
    sql.Column("body", sql.Text, nullable=False),
)
# The ids of what a deleted record held, and none of its words, so that a late edit cannot bring it back.
deleted = sql.Table("argllm_deleted", _TABLES, _key("id"), _key("entry"))
retirements = sql.Table(
    "argllm_retirements",
    _TABLES,
    sql.Column("number", sql.Integer, primary_key=True),
    sql.Column("body", sql.Text, nullable=False),
)
# The index: each claim's words, and keys for the terms of edited claims and for the sources in use.
keys = sql.Table("argllm_keys", _TABLES, _key("key"), _key("id"), sqlite_with_rowid=False)
claims = sql.Table("argllm_claims", _TABLES, _key("id"), sql.Column("words", sql.Text, nullable=False))
# The page's unfinished work, and the text of each answer that it checked, with its claims' ids and spans.
page_tasks = sql.Table(
    "argllm_page_tasks",
    _TABLES,
    sql.Column("id", sql.String(64), primary_key=True),
    sql.Column("time", sql.String(32), nullable=False),
    sql.Column("title", sql.Text, nullable=False),
    sql.Column("done", sql.Boolean, nullable=False),
    sql.Column("problem", sql.Text),
    sql.Column("body", sql.JSON, nullable=False),
)


def default_path() -> Path:
    from platformdirs import user_data_path

    return user_data_path("argllm-graph", appauthor=False) / "ledger.db"


def locate(url_or_path: str | os.PathLike[str] | None) -> sql.URL:
    place = url_or_path or os.environ.get("ARGLLM_DB") or default_path()
    if not isinstance(place, str) or not ("://" in place or "password=" in place):
        return _sqlite_url(os.fspath(place))
    # The text may hold a password, so no message repeats it.
    problem = "The ledger's URL cannot be read. Write sqlite:///PATH or postgresql://USER:PASSWORD@HOST/NAME"
    try:
        url = sql.make_url(place)
    except (ArgumentError, ValueError):
        raise StorageError(f"{problem}.") from None
    if url.get_backend_name() == "sqlite":
        return _sqlite_url(url.database or ":memory:").set(query=url.query)
    if url.get_backend_name() not in ("postgres", "postgresql"):
        raise StorageError(f"The ledger works on SQLite and Postgres, not on {url.get_backend_name()}.")
    if "@" in f"{url.host}{url.database}":
        raise StorageError(f"{problem}, with %40 for an @ in the password.")
    return url.set(drivername="postgresql+psycopg")


def _sqlite_url(path: str) -> sql.URL:
    return sql.URL.create(
        "sqlite", database=path if path == ":memory:" else str(Path(path).expanduser().absolute())
    )


class Database:
    """Connects, and creates any table that is missing, on first use."""

    def __init__(self, url: sql.URL) -> None:
        self._url = url
        self._ready = False
        if url.drivername == "sqlite":
            self.name = str(url.database)
            self._engine = _sqlite_engine(url)
        else:
            self.name = url.set(drivername="postgresql", query={}).render_as_string(hide_password=True)
            self._engine = _postgres_engine(url)

    @contextmanager
    def transaction(self) -> Iterator[sql.Connection]:
        """Commits on success. A taken key raises `IntegrityError`, and any other failure `StorageError`."""
        try:
            if not self._ready:
                self._set_up()
            with self._engine.begin() as connection:
                yield connection
        except IntegrityError:
            raise
        except (DBAPIError, OSError) as error:
            cause = str(getattr(error, "orig", error)).partition("\n")[0].rstrip(".")
            raise StorageError(
                f"Cannot use the ledger at {self.name}: {cause}. Check --db or ARGLLM_DB."
            ) from None

    def write(self, work: Callable[[sql.Connection], T]) -> T:
        """Run `work` in one transaction, and again if another writer took one of its new keys first."""
        for _ in range(_ATTEMPTS):
            with suppress(IntegrityError), self.transaction() as connection:
                if self._url.drivername == "sqlite":  # It has no row locks.
                    connection.exec_driver_sql("BEGIN IMMEDIATE")
                return work(connection.execution_options(writes=True))
        raise StorageError(f"The ledger at {self.name} keeps refusing a row as one that it has already.")

    def close(self) -> None:
        self._engine.dispose()
        self._ready = False

    def _set_up(self) -> None:
        on_sqlite = self._url.drivername == "sqlite"
        if on_sqlite and self.name != ":memory:":
            Path(self.name).parent.mkdir(parents=True, exist_ok=True)
        for attempts_left in reversed(range(_ATTEMPTS)):
            try:
                with self._engine.begin() as connection:
                    present = sql.inspect(connection).get_table_names()
                    for table in (table for table in _TABLES.sorted_tables if table.name not in present):
                        if on_sqlite:
                            connection.exec_driver_sql("PRAGMA journal_mode=WAL")
                        connection.execute(CreateTable(table, if_not_exists=True))
                        for index in table.indexes:
                            connection.execute(CreateIndex(index, if_not_exists=True))
            except DBAPIError as error:
                if not (attempts_left and _lost_a_race(error)):
                    raise
                time.sleep(0.05)
            else:
                self._ready = True
                return


def _lost_a_race(error: DBAPIError) -> bool:
    """Whether another process was creating the same table: neither database waits for that."""
    busy = getattr(error.orig, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY
    return busy or getattr(error.orig, "sqlstate", None) in ("23505", "42P07", "42710")


def _sqlite_engine(url: sql.URL) -> sql.Engine:
    # Each connection to :memory: would be another database, so threads take turns on one.
    pool: dict[str, Any] = {"pool_size": 1, "max_overflow": 0} if url.database == ":memory:" else {}
    return sql.create_engine(
        url,
        poolclass=sql.QueuePool,
        connect_args={"timeout": _WAIT_SECONDS, "check_same_thread": False},
        hide_parameters=True,
        **pool,
    )


def _postgres_engine(url: sql.URL) -> sql.Engine:
    url = url.set(query={"connect_timeout": "10", "client_encoding": "utf8", **url.query})
    with needs_extra("postgres"):
        return sql.create_engine(url, pool_pre_ping=True, hide_parameters=True)
