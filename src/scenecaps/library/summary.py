"""What a run over photos did."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field

logger = logging.getLogger(__name__)

MAX_NAMED = 5


@dataclass
class Summary:
    """What `describe_library` did.

    Attributes:
        done: how many photos got a new record.
        skipped: how many had a record that was good as it was.
        failed: how many could not be described.
        moved: how many records followed their photo to another path.
        retagged: how many skipped records got other names from their photo's tags.
        corrected: how many skipped records were changed by a changed rule.
        outdated: how many skipped records come from another model or other settings.
        missing: the paths of the kept records whose photo was not found.
        pruned: the paths of the records that `prune` took out.
        passed_over: how many other files there were, by kind, such as "videos".
        errors: a message for each failure.
    """

    done: int = 0
    skipped: int = 0
    failed: int = 0
    moved: int = 0
    retagged: int = 0
    corrected: int = 0
    outdated: int = 0
    missing: list[str] = field(default_factory=list)
    pruned: list[str] = field(default_factory=list)
    passed_over: dict[str, int] = field(default_factory=dict)
    errors: list[str] = field(default_factory=list)

    def log(self, total: int, left_alone: Mapping[str, int]) -> None:
        if self.missing:
            advice = "--prune drops those of the folders that you name"
            logger.warning(
                "photos that are missing, whose records are kept: %s; %s", _some(self.missing), advice
            )
        if self.pruned:
            logger.info("Dropped the records of photos that are gone: %s", _some(self.pruned))
        for count, cause in (
            (self.retagged, "the photos' named faces"),
            (self.corrected, "the library's rules"),
        ):
            if count:
                logger.info("Records that have followed %s: %s", cause, f"{count:,}")
        if self.outdated:
            logger.info(
                "Records of another model or other settings: %s; --update renews them", f"{self.outdated:,}"
            )
        self.log_passed_over()
        if left_alone:
            logger.info("Left alone: %s", _by_kind(left_alone))
        counts = f"{self.done:,} done, {self.skipped:,} skipped, {self.failed:,} failed"
        if left := total - self.done - self.skipped - self.failed:
            counts += f", {left:,} not reached"
        logger.info(counts + f"; {self.moved:,} had moved" * bool(self.moved))

    def log_passed_over(self) -> None:
        if self.passed_over:
            logger.info("Passed over: %s", _by_kind(self.passed_over))


def _by_kind(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{kind} ({count:,})" for kind, count in sorted(counts.items()))


def _some(paths: list[str]) -> str:
    return f"{len(paths):,} ({', '.join(paths[:MAX_NAMED])}{', …' * (len(paths) > MAX_NAMED)})"
