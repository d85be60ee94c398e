"""The public datasets as their downloads unpack, and a user's own folders."""

from pathlib import Path

from uie_lightning.data.folder_source import FolderSource
from uie_lightning.errors import UserError, name_some
from uie_lightning.media.folders import IMAGE_SUFFIXES, find_files, images_by_stem, pair_by_stem

_UIEB_PAGE = "https://li-chongyi.github.io/proj_benchmark.html"


class Download:
    """An unpacked archive. Its folders are found at any depth, since unpacking often adds levels."""

    def __init__(self, root: str | Path, *, title: str, address: str, layout: str) -> None:
        self.root = Path(root).expanduser()
        self.advice = (
            f"Get {title} from {address} and unpack it there, so that it holds {layout}; "
            "or point data.root at it, or UIE_DATA_DIR at the folder above"
        )
        if not self.root.is_dir():
            raise UserError(f"{self.root}: no such folder. {self.advice}")
        self.image_folders = sorted({path.parent for path in find_files(self.root, IMAGE_SUFFIXES)})

    def folders(self, pattern: str) -> list[Path]:
        return [folder for folder in self.image_folders if folder.absolute().match(pattern)]

    def folder(self, pattern: str, *, or_root: bool = False) -> Path:
        found = self.folders(pattern) or [self.root] * (or_root and self.root in self.image_folders)
        if not found:
            raise UserError(f"{self.root}: no {pattern} folder with images. {self.advice}")
        if len(found) > 1:
            raise UserError(f"{self.root}: more than one {pattern} folder ({name_some(found)}); narrow data.root")
        return found[0]


def lsui(root: str) -> FolderSource:
    address = "https://github.com/LintaoPeng/U-shape_Transformer_for_Underwater_Image_Enhancement"
    download = Download(root, title="LSUI", address=address, layout="input/ and GT/")
    return FolderSource("lsui", pair_by_stem(download.folder("input"), download.folder("GT")), full_size=4279)


def uieb(root: str) -> FolderSource:
    download = Download(root, title="UIEB", address=_UIEB_PAGE, layout="raw-890/ and reference-890/")
    pairs = pair_by_stem(download.folder("raw-890"), download.folder("reference-890"))
    return FolderSource("uieb", pairs, full_size=890)


def euvp(root: str) -> FolderSource:
    layout = "test_samples/{Inp,GTr}/ and, for training, Paired/<subset>/{trainA,trainB}/"
    download = Download(root, title="EUVP", address="https://irvlab.cs.umn.edu/resources/euvp-dataset", layout=layout)
    test = pair_by_stem(download.folder("test_samples/Inp"), download.folder("test_samples/GTr"))
    train = {
        f"{degraded.parent.name}/{name}": pair
        for degraded in download.folders("Paired/*/trainA")
        for name, pair in pair_by_stem(degraded, degraded.with_name("trainB")).items()
    }
    return FolderSource("euvp", test | train, full_size=515, official_test=list(test))


def u45(root: str) -> FolderSource:
    address = "https://github.com/IPNUISTlegal/underwater-test-dataset-U45-"
    download = Download(root, title="U45", address=address, layout="upload/U45/U45/ or just the 45 images")
    files = _unpaired(download.folder("U45", or_root=True))
    thirds = {str(number): ("green", "blue", "haze")[(number - 1) // 15] for number in range(1, 46)}
    groups = {name: thirds[Path(name).stem] for name in files if Path(name).stem in thirds}
    # The download repeats the images in folders named after the thirds.
    top_level = {name: paths for name, paths in files.items() if "/" not in name}
    return FolderSource("u45", top_level, full_size=45, groups=groups)


def c60(root: str) -> FolderSource:
    download = Download(root, title="UIEB's challenging set", address=_UIEB_PAGE, layout="challenging-60/")
    return FolderSource("c60", _unpaired(download.folder("challenging-60", or_root=True)), full_size=60)


def paired(inputs: str, references: str) -> FolderSource:
    return FolderSource("paired", pair_by_stem(Path(str(inputs)).expanduser(), Path(str(references)).expanduser()))


def folder(root: str) -> FolderSource:
    path = Path(str(root)).expanduser()
    return FolderSource(path.resolve().name, _unpaired(path))


def _unpaired(root: Path) -> dict[str, tuple[Path, ...]]:
    return {path.relative_to(root).as_posix(): (path,) for path in images_by_stem(root).values()}
