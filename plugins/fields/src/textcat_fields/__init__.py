"""Learning from a record's other columns, for textcat."""

from textcat_core import Component, hookimpl

__all__: list[str] = []


@hookimpl
def textcat_rescorers() -> list[Component]:
    return [
        Component(
            name="fields",
            summary="Corrects scores by columns of categories or numbers, alone and beside words",
            target="textcat_fields.rescorer:FieldRescorer",
            roles=("default",),
        )
    ]
