"""A model behind HTTP, speaking the prediction protocol of Vertex AI."""
