"""Reading any rosbag2 bag, in MCAP or SQLite, without ROS."""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from lotusim_xdyn.errors import InputError, hint, import_extra, located, require
from lotusim_xdyn.formats.bag_writer import METADATA

STORAGE_SUFFIXES = (".mcap", ".db3")


class Message(NamedTuple):
    topic: str
    stamp_ns: int  # when it was recorded
    content: Any  # with the attributes of its type; numeric arrays are NumPy's


class Bag:
    """`with Bag(path) as bag`, where `path` is a bag's folder, its `metadata.yaml` or its file."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        path = Path(os.path.expanduser(path))
        self.path = path.parent if path.name == METADATA else path
        highlevel = import_extra("rosbags.highlevel", "bags")
        with self._reading():
            _check_whole(self.path)
            self._reader = highlevel.AnyReader([self.path], default_typestore=jazzy_types())
            self._reader.open()
            self.start_ns, self.end_ns = self._reader.start_time, self._reader.end_time
        self.types: dict[str, str] = {}  # by topic, like the next
        self.counts: dict[str, int] = {}
        for connection in self._reader.connections:
            self.types[connection.topic] = connection.msgtype
            self.counts[connection.topic] = (
                self.counts.get(connection.topic, 0) + connection.msgcount
            )

    def __enter__(self) -> "Bag":
        return self

    def __exit__(self, *_: object) -> None:
        self._reader.close()

    def messages(self, topics: Collection[str]) -> Iterator[Message]:
        """Those of some topics, in the order of their recording."""
        with self._reading():
            for connection, stamp, data in self._raw(topics):
                content = self._reader.deserialize(data, connection.msgtype)
                yield Message(connection.topic, stamp, content)

    def share(self, stamp_ns: float) -> float:
        """How far into the bag a stamp is, from 0 to 1."""
        return (stamp_ns - self.start_ns) / max(self.end_ns - self.start_ns, 1)

    def first_messages(self, topics: Collection[str]) -> dict[str, Any]:
        """The first of each topic, leaving out types that the bag does not define."""
        found: dict[str, Any] = {}
        known = self._reader.typestore.fielddefs
        wanted = {topic for topic in topics if self.counts[topic] and self.types[topic] in known}
        with self._reading():
            for connection, _, data in self._raw(wanted):
                if connection.topic not in found:
                    found[connection.topic] = self._reader.deserialize(data, connection.msgtype)
                    if len(found) == len(wanted):
                        break
        return {topic: found[topic] for topic in self.types if topic in found}

    def _raw(self, topics: Collection[str]) -> Iterator[tuple[Any, int, bytes]]:
        for topic in topics:
            if topic not in self.types:
                raise InputError(f"has no topic '{topic}'; {hint(topic, self.types)}")
        connections = [c for c in self._reader.connections if c.topic in topics]
        return self._reader.messages(connections) if connections else iter(())

    @contextmanager
    def _reading(self) -> Iterator[None]:
        with located(str(self.path)):
            try:
                yield
            except InputError:
                raise
            except Exception as error:  # a damaged bag gives errors of many unrelated types
                raise InputError(f"cannot be read as a bag: {error!s:.300}") from error


def is_bag(path: Path) -> bool:
    return path.is_dir() or path.name == METADATA or path.suffix.lower() in STORAGE_SUFFIXES


def jazzy_types() -> Any:
    """The definitions of the standard messages, which old SQLite bags do not carry."""
    typesys = import_extra("rosbags.typesys", "bags")
    return typesys.get_typestore(typesys.Stores.ROS2_JAZZY)


def _check_whole(path: Path) -> None:
    require(path.exists(), "no such bag")
    if path.is_dir() and not (path / METADATA).exists():
        require(any(path.glob("*.mcap")), f"is not a bag: it has no {METADATA}")
        raise InputError(
            "is still being recorded, or was cut short; then mend it with "
            "'lotusim-xdyn replay --repair'"
        )
