"""The plugin's hooks. Every textcat command imports this module, so keep heavy imports out."""

from textcat_core import Component, hookimpl


@hookimpl
def textcat_metrics() -> list[Component]:
    return [
        Component(
            name="my-metric",
            summary="Overlap of the true and the given labels",
            target="textcat_my_metric.metric:MyMetricMetric",
            api=1,
        )
    ]
