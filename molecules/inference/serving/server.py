"""The HTTP side of the endpoint."""

import asyncio
import socket
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import orjson
import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

MAX_REQUEST_BYTES = 1_500_000  # Vertex AI's own limit.
MAX_INSTANCES = 10_000
MAX_CONNECTIONS = 256  # Bounds the memory of waiting requests; any more get a 503.
_GRACE_SECONDS = 30

Answers = Callable[[Sequence[Any]], list[dict[str, Any]]]


def make_app(answers: Answers, predict_route: str, health_route: str) -> Starlette:
    # One thread for the model leaves the event loop free for health checks.
    model_thread = ThreadPoolExecutor(1)

    async def predict(request: Request) -> Response:
        body = await request.body()
        return await asyncio.wrap_future(model_thread.submit(_respond, answers, body))

    async def health(request: Request) -> Response:
        return _json({"status": "ready"})

    return Starlette(
        routes=[
            Route(predict_route, predict, methods=["POST"], max_body_size=MAX_REQUEST_BYTES),
            Route(health_route, health),
        ]
    )


def serve(app: Starlette, listener: socket.socket) -> None:
    """Answer until Ctrl-C or SIGTERM, then finish the requests that have begun."""
    config = uvicorn.Config(
        app,
        log_config=None,
        limit_concurrency=MAX_CONNECTIONS,
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    uvicorn.Server(config).run([listener])


def _respond(answers: Answers, body: bytes) -> Response:
    try:
        request = orjson.loads(body)
    except orjson.JSONDecodeError as error:
        return _json({"error": f"the request is not JSON: {error}"}, 400)
    instances = request.get("instances") if isinstance(request, dict) else None
    if not isinstance(instances, list):
        return _json({"error": 'the request must be {"instances": [...]}'}, 400)
    if len(instances) > MAX_INSTANCES:
        return _json({"error": f"over the limit of {MAX_INSTANCES:,} instances a request"}, 413)
    return _json({"predictions": answers(instances)})


def _json(content: dict[str, Any], status: int = 200) -> Response:
    return Response(orjson.dumps(content), status, media_type="application/json")
