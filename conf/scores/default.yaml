names: [psnr, ssim, ciede2000, uiqm, uciqe] # or: all
uiqm_variant: funie_gan
uciqe_variant: matlab
params_dir: null # of NIQE and BRISQUE
save_images: true
