import numpy
import torch
from pycocotools import mask
from scipy.optimize import linear_sum_assignment
from torchvision.ops.boxes import box_area

assert mask.area(mask.encode(numpy.ones((3, 3), "uint8", order="F"))) == 9
assert list(linear_sum_assignment(1 - torch.eye(2))[1]) == [0, 1]
assert box_area(torch.tensor([[0.0, 0, 2, 2]])) == 4
