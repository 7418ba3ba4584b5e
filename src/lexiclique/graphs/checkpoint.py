"""A search's state as bytes.

A checkpoint that is damaged, or is for other graphs or another version, reads as empty. The search
then begins again, which costs only time.
"""

import json
from dataclasses import dataclass, field

import xxhash
import zstandard

from lexiclique import limits

_CHECKSUM_BYTES = 16


@dataclass(frozen=True)
class Checkpoint:
    records: dict[int, bytes] = field(default_factory=dict)  # the core's, by cutoff
    spent: dict[int, float] = field(default_factory=dict)  # seconds, over all attempts

    def pack(self, identity: str) -> bytes:
        """Past the limit, the largest records are left out; those searches begin again."""
        records = dict(self.records)
        while True:
            graphs = [
                {"cutoff": cutoff, "size": len(record), "spent": self.spent[cutoff]}
                for cutoff, record in records.items()
            ]
            header = json.dumps(graphs).encode()
            body = zstandard.compress(b"".join([header, b"\n", *records.values()]), 1)
            if _CHECKSUM_BYTES + len(body) <= limits.CHECKPOINT_BYTES:
                return _checksum(identity, body) + body
            del records[max(records, key=lambda cutoff: len(records[cutoff]))]

    @classmethod
    def unpack(cls, packed: bytes | None, identity: str) -> "Checkpoint":
        if not packed:
            return cls()
        checksum, body = packed[:_CHECKSUM_BYTES], packed[_CHECKSUM_BYTES:]
        if checksum != _checksum(identity, body):
            return cls()
        line, _, rest = zstandard.decompress(body).partition(b"\n")
        checkpoint, start = cls(), 0
        for graph in json.loads(line):
            checkpoint.records[graph["cutoff"]] = rest[start : start + graph["size"]]
            checkpoint.spent[graph["cutoff"]] = graph["spent"]
            start += graph["size"]
        return checkpoint


def _checksum(identity: str, body: bytes) -> bytes:
    return xxhash.xxh3_128_digest(identity.encode() + body)
