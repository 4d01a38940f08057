"""Jobs on Google Cloud: pipelines on Dataflow, and training on Vertex AI."""
