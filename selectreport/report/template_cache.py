"""Keeps the built-in templates compiled between runs, in Jinja's private temporary folder."""

from contextlib import suppress
from importlib.metadata import version

from jinja2.bccache import Bucket, FileSystemBytecodeCache


class _Dispensable(FileSystemBytecodeCache):
    """A damaged file or a full disk only means that the template is compiled again."""

    def __init__(self, stamp: str) -> None:
        super().__init__(pattern="selectreport-%s.cache")
        self.stamp = f"{stamp} {version('jinja2')}\n"

    def get_source_checksum(self, source: str) -> str:
        return super().get_source_checksum(self.stamp + source)

    def load_bytecode(self, bucket: Bucket) -> None:
        with suppress(Exception):
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            super().dump_bytecode(bucket)


def template_cache(stamp: str) -> FileSystemBytecodeCache | None:
    """None where there is no folder that only this user can write to.

    Jinja notices a changed template. `stamp` must change with the environment's settings.
    """
    try:
        return _Dispensable(stamp)
    except OSError, RuntimeError:
        return None
