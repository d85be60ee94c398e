"""What each similarity threshold finds among LSUI images whose clips were model-labelled from contact sheets.

The labels cover the 340 pairs that docs/audit.md reports on. Clip frames among other LSUI images count as photos.
"""

import numpy as np
from torch.nn.functional import normalize

from uie_lightning.data.layouts import lsui
from uie_lightning.data.scenes import describe, linked_groups, similar_pairs
from uie_lightning.media.folders import data_folder

CLIPS = [
    [1042, 1052, 1063, 1074, 1085, 1098, 1107],
    [1972, 1973],
    [*range(1974, 1978), *range(1981, 1986)],
    [*range(1986, 1991)],
    [4006, 4010],
    [4052, 4087],
    [4057, 4071],
    [*range(4920, 4926), *range(4927, 4937), *range(4938, 4944)],
    [4926, 4937, *range(4945, 4949)],
    [5037, 5038, 5039],
]
# Outside this range lie surveys of one site, in which "the same scene" has no clear answer.
PHOTOS = range(1991, 4093)
NETWORK_FEATURES = 512


def together(labels: list[int]) -> np.ndarray:
    return np.equal.outer(labels, labels) & ~np.eye(len(labels), dtype=bool)


def main() -> None:
    paths = [pair[0] for pair in lsui(str(data_folder() / "LSUI")).files.values()]
    numbers = [int(path.stem) for path in paths]
    truth = together([next((clip[0] for clip in CLIPS if number in clip), number) for number in numbers])
    photos = np.isin(numbers, PHOTOS) & ~truth.any(1)
    vectors = describe(paths).vectors
    print(f"{truth.any(1).sum()} frames, {photos.sum()} photos")
    print("similarity, threshold, frames grouped with their clip, photos grouped, largest group")
    for name, part in {"both": vectors, "features": normalize(vectors[:, :NETWORK_FEATURES])}.items():
        for threshold in (0.80, 0.83, 0.86, 0.90, 0.93):
            found = together(linked_groups(len(paths), similar_pairs(part, threshold)))
            counts = (found & truth).any(1).sum(), found.any(1)[photos].sum(), found.sum(1).max() + 1
            print(name, threshold, *counts, sep=", ")


if __name__ == "__main__":
    main()
