"""The rows of `mmcrack table` as Markdown."""

from collections.abc import Sequence

_SHOWN = ("pooled/f1", "pooled/ods", "pooled/miou", "published/ods", "published/miou", "centerline/cl_iou")


def markdown_table(rows: Sequence[dict], setups: set[str], seeds: Sequence[int], device: str) -> str:
    """Write out the rows, with what was run above them and any failures below."""

    def score(row: dict, key: str) -> str:
        spread = row.get(f"{key} std")
        return f"{row[key]:.4f}{'' if spread is None else f' ± {spread:.4f}'}" if key in row else "-"

    table = [
        ["config", "seeds", *_SHOWN, "parameters", "GMAC", "latency (ms)"],
        ["---", *["---:"] * (len(_SHOWN) + 4)],
    ]
    for row in rows:
        cost = (
            [f"{row['params']:,}", f"{row['gmac']:.2f}", f"{row['latency_ms']:.0f}"] if "params" in row else ["-"] * 3
        )
        table.append(
            [
                row["config"].replace("|", r"\|"),
                str(row["seeds"]),
                *(score(row, key) for key in _SHOWN),
                *cost,
            ]
        )
    return "\n".join(
        [
            *sorted(setups),
            f"Mean ± standard deviation over seeds {', '.join(map(str, seeds))}. GMAC and latency are for one "
            f"512 x 512 picture, in PyTorch on {device}.\n",
            *(f"| {' | '.join(cells)} |" for cells in table),
            *(f"\n{row['config']}: {row['problem']}" for row in rows if row["problem"]),
            "",
        ]
    )
