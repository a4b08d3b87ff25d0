"""Queries that are compiled once. Building and compiling a queryset takes several times as long as running it."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, Generic, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Expression, Model, QuerySet, query

Row = TypeVar("Row", bound=Model)


class Param(Expression):
    """Stands in a filter for an integer or a string that is given when the query runs."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.name = name

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        return "%s", [self]


class Prepared(Generic[Row]):
    def __init__(self, queryset: QuerySet[Row, Any]) -> None:
        compiler = queryset.query.get_compiler(DEFAULT_DB_ALIAS)
        self._sql, self._params = compiler.as_sql()
        self._sqlite_sql = self._sql % (("?",) * len(self._params))
        self._converters = list(compiler.get_converters([column for column, *_ in compiler.select]).items())
        self._model = queryset.model
        if info := compiler.klass_info:
            self._names = [compiler.select[place][0].target.attname for place in info["select_fields"]]
            self._related = query.get_related_populators(info, compiler.select, DEFAULT_DB_ALIAS)  # type: ignore[attr-defined]

    def rows(self, **values: int | str) -> list[Any]:
        """For a `values_list` queryset."""
        return self._converted(self.raw(**values))

    def raw(self, **values: int | str) -> list[Any]:
        """The rows as the driver gives them."""
        connection = connections[DEFAULT_DB_ALIAS]
        params = [values[each.name] if type(each) is Param else each for each in self._params]
        watched = connection.queries_logged or connection.execute_wrappers
        if connection.vendor == "sqlite" and connection.connection and not watched:
            # Django's cursor takes longer than SQLite takes to answer.
            with connection.wrap_database_errors:
                return list(connection.connection.execute(self._sqlite_sql, params))
        with connection.cursor() as cursor:
            cursor.execute(self._sql, params)
            return list(cursor.fetchall())

    def _converted(self, rows: list[Any]) -> list[Any]:
        if self._converters:
            connection = connections[DEFAULT_DB_ALIAS]
            rows = list(map(list, rows))
            for place, (converters, column) in self._converters:
                for convert in converters:
                    for row in rows:
                        if row[place] is not None:
                            row[place] = convert(row[place], column, connection)
        return rows

    def all(self, **values: int | str) -> list[Row]:
        return self.instances(self.raw(**values))

    def instances(self, raw: list[Any]) -> list[Row]:
        found = []
        for row in self._converted(raw):
            found.append(self._model.from_db(DEFAULT_DB_ALIAS, self._names, row[: len(self._names)]))
            for related in self._related:
                related.populate(row, found[-1])
        return found

    def first(self, **values: int | str) -> Row | None:
        return next(iter(self.all(**values)), None)


def prepared(build: Callable[..., QuerySet[Row, Any]]) -> Callable[..., Prepared[Row]]:
    """Compiles the queryset that `build` returns, once for each set of arguments. Those must not be users' text."""
    return lru_cache(maxsize=256)(lambda *shape: Prepared(build(*shape)))


def id_params(size: int) -> list[Param]:
    """For an `__in` filter, whose values `padded_ids` gives."""
    return [Param(f"id{place}") for place in range(size)]


def padded_ids(ids: Sequence[int]) -> dict[str, int]:
    """Padded to a power of two, so that a few compiled queries serve every count."""
    size = max(8, 1 << (len(ids) - 1).bit_length())
    return {f"id{place}": ids[place] if place < len(ids) else 0 for place in range(size)}
