defaults:
  - identity
