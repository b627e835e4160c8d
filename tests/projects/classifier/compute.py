import timm
import torch

assert timm.create_model("resnet18")(torch.ones(2, 3, 32, 32)).detach().numpy().shape == (2, 1000)
