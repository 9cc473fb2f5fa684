"""These need PyTorch and download two small models; scripts/test-models.sh runs them."""

import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from conftest import command, printed, python, run
from PIL import Image, ImageDraw
from torch.utils.data import DataLoader, Subset, TensorDataset

import otdist


@pytest.mark.parametrize(
    "form",
    [
        lambda x, y: (x.requires_grad_(), y),
        lambda x, y: (x.to(torch.bfloat16), y),
        lambda x, y: TensorDataset(x, y),
        lambda x, y: Subset(TensorDataset(x, y), range(40)),
        lambda x, y: DataLoader(TensorDataset(x, y), batch_size=7, shuffle=True),
        lambda x, y: DataLoader(TensorDataset(x, y), batch_size=16, num_workers=1),
        lambda x, y: DataLoader(TensorDataset(x, y), batch_size=None),
        lambda x, y: DataLoader([{"x": p, "label": str(q)} for p, q in zip(x, y, strict=True)], 8),
    ],
)
def test_torch_data(a, form):
    x, y = (a[0] * 10).round(), a[1]
    result = otdist.otdd(form(torch.tensor(x), torch.tensor(y)), (x, y))
    assert result.datasets[0]["classes"] == 3
    assert result.distance == 0
    assert result.plan.shape == (40, 40)


@pytest.mark.parametrize("modules", ["otdist, torch", "torch, otdist"])
@pytest.mark.usefixtures("files")
def test_beside_torch_in_either_order(modules):
    code = f"""
import {modules}
torch.set_num_threads(3)
assert (torch.ones(500, 500) @ torch.ones(500, 500)).mean() == 500
print(otdist.otdd("a.h5", "b.h5", threads=2).distance)
assert torch.get_num_threads() == 3
"""
    expected = printed("otdd", "a.h5", "b.h5")["distance"]
    assert float(python(code)) == pytest.approx(expected, rel=1e-3)


def write_texts(path, money, weather):
    rows = [f"{text},money\n" for text in money] + [f"{text},weather\n" for text in weather]
    Path(path).write_text("text,label\n" + "".join(rows))


def draw_shapes(folder, seed):
    random = np.random.default_rng(seed)
    for shape in ("ellipse", "rectangle"):
        Path(folder, shape).mkdir(parents=True)
        for number in range(3):
            side = int(random.integers(60, 120))
            image = Image.new("L", (side, side + 10), 255)
            getattr(ImageDraw.Draw(image), shape)((15, 15, side - 15, side - 15), fill=0)
            image.save(Path(folder, shape, f"{number}.png"))


def assert_classes_match(first, second):
    table = otdist.otdd(first, second, all_label_pairs=True).label_distances
    assert table.argmin(axis=1).tolist() == [0, 1]


@pytest.mark.usefixtures("files")
def test_real_models_match_classes_and_are_not_mixed():
    write_texts("1.csv", ["my card was declined", "the fee is high"], ["it rains", "a sunny day"])
    write_texts("2.csv", ["a failed payment", "bank charges"], ["heavy showers", "clear skies"])
    draw_shapes("1", seed=1)
    draw_shapes("2", seed=2)
    main = "import sys; from otdist._embed_command import main; sys.exit(main())"
    done = run(sys.executable, "-c", main, "1.csv", "texts-1")
    assert done.returncode == 0, done.stderr
    assert_classes_match("texts-1", otdist.embed("2.csv", "texts-2"))
    assert_classes_match(otdist.embed("1", "images-1"), otdist.embed("2", "images-2"))

    # Both models give 384 features, so only their names tell them apart.
    refused = command("otdd", "texts-1", "images-1")
    assert refused.returncode == 2
    assert "facebook/dinov2-small" in refused.stderr
    assert printed("gromov", "texts-1", "images-1")["distance"] > 0


def test_the_word_mover_example():
    done = run(sys.executable, Path(__file__).parents[3] / "examples/word_movers_distance.py")
    near, far = (float(line.split()[0]) for line in done.stdout.splitlines())
    assert near < far
