"""The `otdist-embed` command."""

from __future__ import annotations

import argparse
import sys

from otdist._embedding import BATCH_SIZE, DEFAULT_MODELS, embed


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="otdist-embed",
        description="Embed images or texts with a Hugging Face model, as HDF5 that otdist reads.",
    )
    defaults = ", ".join(f"{model} for {kind}" for kind, model in DEFAULT_MODELS.items())
    add = parser.add_argument
    add("source", help="a folder with a folder of images for each class, or a CSV or TSV of texts")
    add("out", help="a folder for the shards, or one file that ends in .h5")
    add("--model", help=f"its name on the hub, or its folder [{defaults}]")
    add("--name", help="what the files call the model [its name, or its folder's full path]")
    add("--text", metavar="COLUMN", help="the column of texts")
    add("--labels", metavar="COLUMN", help="the column of labels, or '' for none")
    add("--batch-size", metavar="N", type=int, default=BATCH_SIZE, help=f"[{BATCH_SIZE}]")
    add("--device", help="such as cpu or cuda:1 [a GPU if there is one]")
    add("--shards", metavar="N", type=int, help="how many files to write")
    add("--quiet", action="store_true", help="show no progress")
    return parser


def _printable(text: object) -> str:
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(text))


def main() -> int:
    options = vars(_parser().parse_args())
    try:
        from tqdm import tqdm

        with tqdm(
            total=1.0,
            disable=options.pop("quiet"),
            delay=0.5,
            mininterval=0.2 if sys.stderr.isatty() else 30,
            bar_format="embedding {percentage:3.0f}% |{bar}| {remaining} left",
        ) as bar:
            out = embed(**options, progress=lambda _, done: bar.update(done - bar.n))
    except (ValueError, OSError, ImportError, RuntimeError) as error:
        print(f"otdist-embed: error: {_printable(error)}", file=sys.stderr)
        return 2 if isinstance(error, ValueError) else 1
    except KeyboardInterrupt:
        return 130
    print(f"wrote {_printable(out)}")
    return 0
