"""The files that go with a photo: sidecars, a text file and a drawing."""
