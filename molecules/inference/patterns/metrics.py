"""What RunInference measured during a run."""

import pandas as pd
from apache_beam.metrics import MetricsFilter
from apache_beam.runners.runner import PipelineResult

_MEANS = {
    "inference_request_batch_size": "mean batch",
    "inference_request_batch_byte_size": "mean batch bytes",
    "inference_batch_latency_micro_secs": "mean batch microseconds",
    "load_model_latency_milli_secs": "load milliseconds",
}


def inference_metrics(result: PipelineResult) -> pd.DataFrame:
    """A row for each inference step of a finished pipeline."""
    metrics = result.metrics()
    if metrics is None:  # Dataflow's, after a dry run.
        return pd.DataFrame()
    found = metrics.query(MetricsFilter().with_names(["num_inferences", *_MEANS]))
    steps: dict[str, dict[str, int]] = {}
    for counter in found["counters"]:
        steps[counter.key.step] = {"inferences": counter.result}
    for metric in found["distributions"]:
        if metric.result.count:
            own = steps.setdefault(metric.key.step, {})
            own[_MEANS[metric.key.metric.name]] = round(metric.result.mean)
    table = pd.DataFrame(steps.values(), map(_own_name, steps), ["inferences", *_MEANS.values()])
    return table.astype("Int64").sort_index()


def _own_name(step: str) -> str:
    """A step's name, less the steps inside RunInference."""
    return step.partition("/RunInference")[0]
