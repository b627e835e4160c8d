import torch
from basicsr.archs.rrdbnet_arch import RRDBNet

assert RRDBNet(3, 3, num_block=1)(torch.ones(1, 3, 4, 4)).shape == (1, 3, 16, 16)
