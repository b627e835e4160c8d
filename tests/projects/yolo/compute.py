import cv2
import numpy
import torch
import torchvision
from torch.utils.tensorboard import SummaryWriter

image = cv2.resize(numpy.ones((8, 8, 3), "uint8"), (4, 4)).astype(numpy.int)
boxes = torch.tensor([[0.0, 0, 1, 1]] * 2)
assert len(torchvision.ops.nms(boxes, torch.ones(2), 0.5)) == 1
SummaryWriter("runs").add_scalar("sum", image.sum(), 0)
