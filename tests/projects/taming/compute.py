import albumentations
import einops
import numpy
import pytorch_lightning
import taming
import torch

image = albumentations.Resize(4, 4)(image=numpy.ones((8, 8, 3), "uint8"))["image"]
assert einops.rearrange(torch.from_numpy(image), "h w c -> c h w").shape[1] == taming.CODES
assert pytorch_lightning.Trainer(logger=False).max_epochs > 0
