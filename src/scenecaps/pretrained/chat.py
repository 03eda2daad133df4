"""What every chat model is given, whether it runs here or on a server."""

from PIL import Image

SAMPLES, MIN_P = 4, 0.05
# The second is for a model that thinks aloud although it was asked not to.
REPLY_TOKENS, THINKING_TOKENS = 96, 1024
LONG_SIDE = 1024


def yes_or_no(question: str) -> str:
    """Only the reply's first token is read, and a chat model may begin with "There is no"."""
    return f"{question} Answer yes or no."


def bare_pixels(photo: Image.Image) -> Image.Image:
    """A small RGB copy. Pillow's own copies keep the metadata, and its JPEG writer saves the comment."""
    small = photo.convert("RGB")
    small.thumbnail((LONG_SIDE, LONG_SIDE), Image.Resampling.LANCZOS)
    return Image.frombytes("RGB", small.size, small.tobytes())
