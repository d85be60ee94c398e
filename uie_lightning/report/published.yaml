# Figures as the papers print them. None was measured by this project.
# Each row follows `columns`: [dataset, score] pairs, or ["", cost] for costs.
pcafa_comparison:
  - source: Cheng et al., Sensors 25(6):1861, 2025, Table 1
    columns: [[lsui, psnr], [lsui, ssim], [uieb, psnr], [uieb, ssim]]
    rows:
      FUnIEGAN: ["23.054", "0.822", "19.013", "0.793"]
      U-Trans: ["25.151", "0.838", "20.747", "0.830"]
      WaterNet: ["24.748", "0.861", "21.153", "0.847"]
      UGAN: ["24.991", "0.850", "21.442", "0.811"]
      PUGAN: ["23.895", "0.849", "21.670", "0.818"]
      LiteEnhance: ["22.502", "0.816", "22.133", "0.883"]
      PCAFA-Net: ["27.744", "0.887", "22.801", "0.890"]
  - source: Cheng et al., Sensors 25(6):1861, 2025, Table 2
    columns: [[c60, uiqm], [c60, uciqe], [u45, uiqm], [u45, uciqe]]
    rows:
      FUnIEGAN: ["3.067", "0.586", "3.208", "0.607"]
      U-Trans: ["2.861", "0.576", "3.175", "0.571"]
      WaterNet: ["2.763", "0.570", "2.899", "0.577"]
      UGAN: ["3.175", "0.595", "3.167", "0.609"]
      PUGAN: ["2.899", "0.598", "3.189", "0.606"]
      LiteEnhance: ["2.956", "0.596", "3.093", "0.579"]
      PCAFA-Net: ["3.008", "0.603", "3.269", "0.616"]
pcafa_complexity:
  - source: >-
      Cheng et al., Sensors 25(6):1861, 2025, Table 3, which calls the operations FLOPs;
      several of its counts do not match the released networks
    columns: [["", parameters], ["", multiply_adds], ["", seconds_per_image]]
    rows:
      FUnIEGAN: [7.01 M, 10.23 G, 0.02 s]
      U-Trans: [65.6 M, 66.2 G, 0.04 s]
      WaterNet: [24.81 M, 193.70 G, 0.55 s]
      UGAN: [57.17 M, 38.97 G, 0.06 s]
      PUGAN: [95.66 M, 72.05 G, 0.23 s]
      LiteEnhance: [0.05 M, 2.32 G, 0.02 s]
      PCAFA-Net: [36.83 M, 96.45 G, 0.08 s]
pcafa_ablation:
  - source: Cheng et al., Sensors 25(6):1861, 2025, Table 4
    columns: [[lsui, psnr], [lsui, ssim]]
    rows:
      w/o AGSM: ["24.075", "0.856"]
      w/o ACRAM: ["25.329", "0.872"]
      w/o FSSAM: ["24.670", "0.862"]
      PCAFA-Net: ["27.744", "0.887"]
dual_attention:
  - source: Hu et al., PeerJ Computer Science, article cs-1783, on its Test-S
    columns: [[synthetic, psnr], [synthetic, ssim]]
    rows:
      Dual-attention transformer: ["20.46", "0.82"]
