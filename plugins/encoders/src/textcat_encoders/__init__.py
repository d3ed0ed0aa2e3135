"""Pretrained sentence encoders for textcat."""

from textcat_core import Component, hookimpl

__all__: list[str] = []


def _record(name: str, target: str, summary: str, *, is_light: bool = False) -> Component:
    return Component(
        name=name,
        summary=summary,
        target=f"textcat_encoders.{target}",
        requires=() if is_light else ("sentence_transformers", "diskcache"),
        install='pip install ".[encoders]", in the folder of textcat',
    )


@hookimpl
def textcat_representations() -> list[Component]:
    return [
        _record("encoder", "encoder:Encoder", "The vector of a pretrained sentence encoder"),
        _record("utf8", "utf8:Utf8", "The text itself, for finetune", is_light=True),
    ]


@hookimpl
def textcat_classifiers() -> list[Component]:
    return [
        _record("ridge", "ridge:Ridge", "Kernel ridge regression on dense vectors", is_light=True),
        _record("finetune", "finetune:Finetune", "A pretrained encoder, its top layers trained"),
    ]


@hookimpl
def textcat_combiners() -> list[Component]:
    summary = "Another combiner's scores, joined to those of a last member that trains once"
    return [_record("consult", "consult:Consult", summary, is_light=True)]


@hookimpl
def textcat_presets() -> list[Component]:
    return [
        _record("semantic", "presets:Semantic", "auto, with members on a pretrained encoder"),
        _record(
            "best", "presets:Best", "semantic, with a fine-tuned and a larger encoder; the slowest"
        ),
    ]
