"""Inference on an endpoint that speaks Vertex AI's prediction protocol."""

import base64
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import apache_beam as beam
import google.auth
import pydantic
import requests
import tensorflow as tf
from apache_beam.ml.inference import base
from google.auth.exceptions import DefaultCredentialsError
from google.auth.transport.requests import AuthorizedSession
from more_itertools import constrained_batches
from requests.adapters import HTTPAdapter, Retry
from tensorflow_serving.apis.prediction_log_pb2 import PredictionLog

from molecules.errors import MoleculesError

# Vertex AI takes 1.5 MB a request, and base64 makes three bytes four.
REQUEST_EXAMPLE_BYTES = 1_000_000
REQUEST_EXAMPLES = 1000
TIMEOUT_SECONDS = 120
LOOPBACK = ("localhost", "127.0.0.1", "::1")


class InferRemotely(beam.PTransform):
    """Like `Infer`, with the model behind a URL: `molecules serve`, here or on Vertex AI.

    tfx-bsl's own remote mode calls AI Platform, which has closed. With `authenticate`, requests
    carry your Google Cloud credentials. An example that the endpoint refuses keeps its place,
    with the reason as its only output, `error`.
    """

    def __init__(self, url: str, *, authenticate: bool = False, retries: int = 8) -> None:
        super().__init__()
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https"):
            raise MoleculesError(f"an endpoint is an http or https URL, not {url!r}")
        if authenticate and parts.scheme == "http" and parts.hostname not in LOOPBACK:
            raise MoleculesError(f"credentials would travel unencrypted to {url}: use https")
        self._handler = _EndpointHandler(url, authenticate, retries)

    def expand(self, examples: beam.PCollection) -> beam.PCollection:
        return examples | base.RunInference(base.MaybeKeyedModelHandler(self._handler))


class _Reply(pydantic.BaseModel):
    predictions: list[dict[str, Any]]


class _EndpointHandler(base.ModelHandler):
    def __init__(self, url: str, authenticate: bool, retries: int) -> None:
        super().__init__()
        self._url = url
        self._authenticate = authenticate
        self._retries = retries

    def load_model(self) -> requests.Session:
        session = _authorized_session() if self._authenticate else requests.Session()
        # A prediction changes nothing, so repeating its POST is safe.
        policy = Retry(
            self._retries,
            allowed_methods=["POST"],
            status_forcelist=[429, 500, 502, 503, 504],
            backoff_factor=0.25,
            raise_on_status=False,
        )
        for scheme in ("http://", "https://"):
            session.mount(scheme, HTTPAdapter(max_retries=policy))
        return session

    def run_inference(
        self, batch: Sequence[Any], model: requests.Session, inference_args: object = None
    ) -> list[PredictionLog]:
        groups = constrained_batches(
            map(_serialized, batch), REQUEST_EXAMPLE_BYTES, REQUEST_EXAMPLES, strict=False
        )
        return [
            _prediction_log(example, prediction)
            for group in groups
            for example, prediction in zip(group, self._post(model, group), strict=True)
        ]

    def _post(self, session: requests.Session, examples: Sequence[bytes]) -> list[dict[str, Any]]:
        instances = [{"b64": base64.b64encode(example).decode()} for example in examples]
        try:
            response = session.post(
                self._url, json={"instances": instances}, timeout=TIMEOUT_SECONDS
            )
        except requests.RequestException as error:
            raise MoleculesError(f"{self._url} cannot be reached: {error}") from error
        if not response.ok:
            raise MoleculesError(
                f"{self._url} answered {response.status_code}: {response.text[:500]}"
            )
        return _predictions(response, len(examples))

    def get_num_bytes(self, batch: Sequence[Any]) -> int:
        return sum(len(_serialized(example)) for example in batch)

    def get_metrics_namespace(self) -> str:
        return "molecules.InferRemotely"

    def batch_elements_kwargs(self) -> Mapping[str, Any]:
        return {"min_batch_size": 100, "max_batch_size": REQUEST_EXAMPLES}


def _predictions(response: requests.Response, count: int) -> list[dict[str, Any]]:
    with suppress(pydantic.ValidationError):
        predictions = _Reply.model_validate_json(response.content).predictions
        if len(predictions) == count:
            return predictions
    raise MoleculesError(f"{response.url} did not answer with an object for each instance")


def _authorized_session() -> requests.Session:
    try:
        credentials, _ = google.auth.default(["https://www.googleapis.com/auth/cloud-platform"])
    except DefaultCredentialsError:
        raise MoleculesError(
            "no credentials: run `gcloud auth application-default login`"
        ) from None
    return AuthorizedSession(credentials)


def _serialized(example: bytes | tf.train.Example) -> bytes:
    return example if isinstance(example, bytes) else example.SerializeToString()


def _prediction_log(example: bytes, outputs: Mapping[str, Any]) -> PredictionLog:
    """The log that tfx-bsl would have made: a batch of one, in and out."""
    log = PredictionLog()
    log.predict_log.request.inputs["examples"].CopyFrom(tf.make_tensor_proto([example]))
    for name, value in outputs.items():
        log.predict_log.response.outputs[name].CopyFrom(tf.make_tensor_proto([value]))
    return log
