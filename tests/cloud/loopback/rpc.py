"""gRPC services that hold each request to the API's own message types and their documentation."""

import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc
import proto
from google.protobuf.unknown_fields import UnknownFieldSet


class RefusalError(Exception):
    """Its arguments are a gRPC status code and a message."""


def require(condition, message, code=grpc.StatusCode.INVALID_ARGUMENT):
    if not condition:
        raise RefusalError(code, message)


def check_message(message):
    """No unknown field, all that the reference marks "Required", none marked "Output only"."""
    kind = type(message)
    require(not len(UnknownFieldSet(kind.pb(message))), f"{kind.__name__} has unknown fields")
    for name, mark in re.findall(
        r"^ +(\w+) \(.*\):\n +(Required|Output only)\.", kind.__doc__, re.M
    ):
        require((name in message) == (mark == "Required"), f"{kind.__name__}.{name}: {mark}")
    for name, field in kind.meta.fields.items():
        if name in message:
            values = getattr(message, name) if field.repeated else [getattr(message, name)]
            for value in values:
                if isinstance(value, proto.Message):
                    check_message(value)


def method(function, request_type):
    def handle(request, context):
        try:
            token = dict(context.invocation_metadata()).get("authorization")
            require(token, "No credentials", grpc.StatusCode.UNAUTHENTICATED)
            check_message(request)
            return function(request)
        except RefusalError as refusal:
            context.abort(*refusal.args)

    return grpc.unary_unary_rpc_method_handler(
        handle, request_type.deserialize, lambda response: type(response).serialize(response)
    )


@contextmanager
def serving_grpc(services, certificate):
    """Serve {service: {method: (function, request type)}} on a loopback port, which is yielded."""
    server = grpc.server(ThreadPoolExecutor())
    for service, methods in services.items():
        handlers = {name: method(*parts) for name, parts in methods.items()}
        server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(service, handlers)])
    pair = certificate.private_key_pem.bytes(), certificate.cert_chain_pems[0].bytes()
    port = server.add_secure_port("127.0.0.1:0", grpc.ssl_server_credentials([pair]))
    server.start()
    yield port
    server.stop(0).wait()
