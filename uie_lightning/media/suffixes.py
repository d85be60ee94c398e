"""Which files are photos and clips, and what their outputs are called. This imports no codec."""

from uie_lightning.media.folders import IMAGE_SUFFIXES

RAW_SUFFIXES = frozenset(
    {".arw", ".cr2", ".cr3", ".dng", ".gpr", ".nef", ".nrw", ".orf", ".pef", ".raf", ".rw2", ".srw"}
)
PHOTO_SUFFIXES = IMAGE_SUFFIXES | RAW_SUFFIXES | {".avif", ".gif", ".hif", ".jfif", ".jpe", ".jxl"}
UNSTITCHED_SUFFIXES = frozenset({".360", ".insv"})
_KEPT_CONTAINERS = frozenset({".m4v", ".mkv", ".mov", ".mp4"})
_OTHER_CONTAINERS = frozenset({".3gp", ".avi", ".m2ts", ".mpeg", ".mpg", ".mts", ".mxf", ".ts", ".webm", ".wmv"})
VIDEO_SUFFIXES = _KEPT_CONTAINERS | _OTHER_CONTAINERS | UNSTITCHED_SUFFIXES


def output_suffix(suffix: str) -> str:
    """The suffix of the corrected file. A format that stays keeps its spelling."""
    if suffix.lower() in RAW_SUFFIXES:
        return ".tif"
    return ".mp4" if suffix.lower() in _OTHER_CONTAINERS else suffix
