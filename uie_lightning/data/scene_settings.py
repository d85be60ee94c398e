"""What counts as one scene. Kept apart so that `uie --help` can show the default without importing torch."""

BACKBONE = "resnet18.a1_in1k"
# Chosen on LSUI; docs/audit.md shows what other values find.
SAME_SCENE = 0.86
