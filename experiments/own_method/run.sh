#!/usr/bin/env bash
# From a new network to a figure and a table. The arguments choose the data; the default is data=demo.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
export PYTHONPATH="$here${PYTHONPATH:+:$PYTHONPATH}"
data=(data=demo "$@")
train=(python -m uie_lightning.train --config-dir "$here/conf" -m model=clearwater logger=csv "${data[@]}")

# 1. Search for the learning rate, on the validation images.
"${train[@]}" study=search hydra/sweeper=optuna hydra.sweeper.n_trials=4 'optim.lr=tag(log,interval(1e-3,3e-2))'
lr=$(sed -n 's/^ *optim.lr: //p' outputs/search/optimization_results.yaml)

# 2. Three seeds at that rate.
"${train[@]}" study=paper optim.lr="$lr" method=clearwater seed=0,1,2

# 3. A baseline's weights, on the same test images. A plain state dict takes model=NAME weights=FILE instead.
python -m uie_lightning.evaluate checkpoint=tonefield-uieb "${data[@]}" data.image_size=64 study=paper

# 4. The figure and the table.
methods=(--method 'tonefield-uieb=ToneField' --method 'clearwater=ClearWater (ours)')
uie figure outputs/paper -o figure.pdf "${methods[@]}"
uie report outputs/paper -o table.tex "${methods[@]}" --score psnr --score ssim
pdflatex -interaction=batchmode -halt-on-error "$here/paper.tex"
