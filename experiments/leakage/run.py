"""What it is worth to have trained on other frames of a test image's scene. README.md describes the study.

python experiments/leakage/run.py OUTPUT_FOLDER [training overrides...]
"""

import random
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
from hydra.core.override_parser.types import Quote, QuotedString

from uie_lightning.data.layouts import lsui
from uie_lightning.data.scenes import scene_groups
from uie_lightning.media.folders import data_folder
from uie_lightning.runs.run import Run

SEEDS = (0, 1, 2)
CONTROLS, VALIDATION = 200, 50


def find_scenes() -> list[list[str]]:
    files = lsui(str(data_folder() / "LSUI")).files
    scenes = defaultdict(list)
    for name, label in zip(files, scene_groups([paths[0] for paths in files.values()]), strict=True):
        scenes[label].append(name)
    return list(scenes.values())


def draw_splits(scenes: list[list[str]], seed: int) -> dict[str, dict[str, list[str]]]:
    """Two splits that differ only in this: one trains on the test images' scene mates, one on as many other images."""
    generator = random.Random(seed)
    shuffled = [generator.sample(scene, len(scene)) for scene in generator.sample(scenes, len(scenes))]
    alone = [scene[0] for scene in shuffled if len(scene) == 1]
    test, val, others = alone[:CONTROLS], alone[CONTROLS : CONTROLS + VALIDATION], alone[CONTROLS + VALIDATION :]
    clips, mates = [scene for scene in shuffled if len(scene) > 1], []
    for scene in clips[::2]:
        tested = max(1, len(scene) // 3)
        test += scene[:tested]
        mates += scene[tested:]
    others += [name for scene in clips[1::2] for name in scene]
    generator.shuffle(others)
    if len(mates) > len(others):
        sys.exit(f"{len(mates)} scene mates cannot be replaced by the {len(others)} images of other scenes")
    trains = {"clean": others, "leaky": mates + others[len(mates) :]}
    return {arm: {"train": train, "val": val, "test": test} for arm, train in trains.items()}


def psnr_after_training(folder: Path, split: dict[str, list[str]], overrides: list[str]) -> pd.Series:
    paths = {"hydra.run.dir": folder / "run"}
    folder.mkdir(parents=True, exist_ok=True)
    for part, names in split.items():
        paths[f"data.{part}_list"] = folder / f"{part}.txt"
        paths[f"data.{part}_list"].write_text("\n".join(names), encoding="utf-8")
    quoted = [f"{key}={QuotedString(str(path), Quote.single).with_quotes()}" for key, path in paths.items()]
    settings = ["data=lsui", "logger=csv", "scores.names=[psnr,ssim]", "scores.save_images=false"]
    subprocess.run([sys.executable, "-m", "uie_lightning.train", *settings, *quoted, *overrides], check=True)
    return Run(folder / "run").scores.query("not seen").psnr


def summarise(scores: pd.DataFrame) -> pd.Series:
    """The interval resamples whole scenes, as the frames of one are not independent."""
    scores = scores.assign(gain=scores.leaky - scores.clean)
    by_scene = scores.groupby("scene").gain.agg(["sum", "count"]).to_numpy()
    sums, counts = np.random.default_rng(0).choice(by_scene, (10_000, len(by_scene))).sum(1).T
    low, high = np.quantile(sums / counts, (0.025, 0.975))
    means = scores[["clean", "leaky", "gain"]].mean().to_dict()
    by_seed = scores.groupby("seed").gain.mean().add_prefix("gain_seed_").to_dict()
    return pd.Series({"scores": len(scores), **means, "low": low, "high": high, **by_seed})


def main(output: Path, overrides: list[str]) -> None:
    scenes = find_scenes()
    scene_of = {name: scene for scene in scenes for name in scene}
    tables = []
    for seed in SEEDS:
        arms = {
            arm: psnr_after_training(output / f"{arm}-{seed}", split, [f"seed={seed}", f"method={arm}", *overrides])
            for arm, split in draw_splits(scenes, seed).items()
        }
        tables.append(pd.DataFrame(arms).assign(seed=seed))
    # An image whose duplicate was trained on in one arm is left out of both.
    scores = pd.concat(tables).dropna().rename_axis("name").reset_index()
    scores["scene"] = [scene_of[name][0] for name in scores.name]
    scores["has_mates"] = [len(scene_of[name]) > 1 for name in scores.name]
    summary = scores.groupby("has_mates")[["seed", "scene", "clean", "leaky"]].apply(summarise).round(2)
    scores.round(3).to_csv(output / "per_image.csv", index=False)
    summary.to_csv(output / "summary.csv")
    print(summary.to_string())
    print(f"{sum(len(scene_of[name]) > 1 for name in scene_of)} of {len(scene_of)} images have a scene mate")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), sys.argv[2:])
