"""Dask clusters for textcat."""

from textcat_core import Component, hookimpl

__all__: list[str] = []


@hookimpl
def textcat_executors() -> list[Component]:
    return [
        Component(
            name="dask",
            summary="A Dask cluster, given by its scheduler's address",
            target="textcat_cluster.connecting:Dask",
            requires=("distributed",),
        )
    ]
