defaults:
  - pcafa_small
