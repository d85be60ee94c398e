"""An LSUI run's scores on the test images whose scene has no frame among its training or validation images.

python experiments/tonefield/unseen_scenes.py RUN_FOLDER
"""

import json
import sys
from pathlib import Path

from uie_lightning.data.layouts import lsui
from uie_lightning.data.scenes import scene_groups
from uie_lightning.media.folders import data_folder
from uie_lightning.runs.run import Run


def main(folder: Path) -> None:
    files = lsui(str(data_folder() / "LSUI")).files
    scene_of = dict(zip(files, scene_groups([paths[0] for paths in files.values()]), strict=True))
    split = json.loads((folder / "split.json").read_bytes())
    seen = {scene_of[name] for name in split["train"] + split["val"]}
    scores = Run(folder).scores
    has_mates = (scores.index.map(scene_of).isin(seen) | scores.seen).rename("scene was seen")
    print(scores.groupby(has_mates)[["input_psnr", "input_ssim", "psnr", "ssim"]].agg(["count", "mean", "sem"]).T)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
