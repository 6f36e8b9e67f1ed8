"""The ids of cracks, which stay the same from one run to the next."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from mmcrack.inspection.records import digest_of
from mmcrack.measure.proximity import TraceIndex
from mmcrack.measure.trace import Trace


def new_id(*parts: object) -> str:
    """Make a crack's id from a hash of `parts`.

    It starts with a letter, or a spreadsheet would read an id such as 12e45 as a number.
    """
    return "c" + digest_of(*parts, length=11)


def identify(key: str, traces: Sequence[Trace], earlier: Mapping[str, Trace]) -> dict[str, Trace]:
    """Give each trace of the view `key` an id. A trace that lies along an `earlier` one takes over its id."""
    named: dict[str, Trace] = {}
    ids, index = list(earlier), TraceIndex(list(earlier.values())) if earlier else None
    for trace in sorted(traces, key=lambda trace: -trace.lengths.sum()):
        id = new_id(key, trace.points)
        if index:
            along = np.bincount(index.find(trace.middles[:, :2])[0] + 1, trace.lengths, len(ids) + 1)[1:]
            closest_id = ids[along.argmax()]
            if closest_id not in named and along.max() > 0.5 * min(
                trace.lengths.sum(), earlier[closest_id].lengths.sum()
            ):
                id = closest_id
                # A repainted mask has no confidences of its own.
                trace = replace(trace, confidence=trace.confidence or earlier[closest_id].confidence)
        while id in named:
            id = new_id(id)
        named[id] = trace
    return dict(sorted(named.items()))
