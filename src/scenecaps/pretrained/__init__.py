"""The frozen models that are downloaded, and the runtimes that run them."""
