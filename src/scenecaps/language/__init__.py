"""The lexicon, inflection and the caption parser."""
