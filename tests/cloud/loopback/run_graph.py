"""Execute a graph that was staged for Dataflow, in the Python that runs this script.

Dataflow itself does a stream's reading and writing. Here that is one pull from Pub/Sub's emulator.
"""

import functools
import sys
from pathlib import Path

import apache_beam as beam
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.portability import common_urns
from apache_beam.portability.api import beam_runner_api_pb2 as api
from apache_beam.runners.portability.fn_api_runner import FnApiRunner
from apache_beam.runners.worker import bundle_processor
from apache_beam.transforms.environments import EmbeddedPythonEnvironment
from google.cloud.pubsub_v1 import PublisherClient, SubscriberClient
from google.pubsub_v1 import PubsubMessage

READ, WRITE = common_urns.composites.PUBSUB_READ.urn, common_urns.composites.PUBSUB_WRITE.urn


def pull(subscription, _):
    found = SubscriberClient().pull(subscription=subscription, max_messages=100)
    return [PubsubMessage.serialize(each.message) for each in found.received_messages]


def publish(topic, message):
    PublisherClient().publish(topic, PubsubMessage.deserialize(message).data).result()


def stand_in(urn, payload_type, field, function):
    @bundle_processor.BeamTransformFactory.register_urn(urn, payload_type)
    def create(factory, name, transform, payload, consumers):
        dofn = beam.FlatMap(functools.partial(function, getattr(payload, field))).fn
        arguments = factory, name, transform, consumers, dofn
        return bundle_processor._create_simple_pardo_operation(*arguments)


def start_with_an_impulse(graph, read):
    [output] = read.outputs.values()
    graph.components.pcollections["impulse"].CopyFrom(graph.components.pcollections[output])
    impulse = graph.components.transforms["impulse"]
    impulse.unique_name, impulse.spec.urn = "impulse", common_urns.primitives.IMPULSE.urn
    impulse.outputs["out"] = read.inputs["in"] = "impulse"
    graph.components.transforms[graph.root_transform_ids[0]].subtransforms.insert(0, "impulse")


def give_an_output(graph, write):
    """The local runner drops a transform that has none."""
    [messages] = write.inputs.values()
    write.outputs["None"] = output = f"{messages} written"
    graph.components.pcollections[output].CopyFrom(graph.components.pcollections[messages])


def main():
    graph = api.Pipeline.FromString(Path(sys.argv[1]).read_bytes())
    [(name, environment)] = graph.components.environments.items()
    environment.CopyFrom(EmbeddedPythonEnvironment.default().to_runner_api(None))
    stand_in(READ, api.PubSubReadPayload, "subscription", pull)
    stand_in(WRITE, api.PubSubWritePayload, "topic", publish)
    for transform in list(graph.components.transforms.values()):
        if transform.spec.urn in (READ, WRITE):
            transform.environment_id = name
        if transform.spec.urn == READ:
            start_with_an_impulse(graph, transform)
        if transform.spec.urn == WRITE:
            give_an_output(graph, transform)
    FnApiRunner().run_via_runner_api(graph, PipelineOptions([]))


main()
