import accelerate
import torch
import torchvision
import transformers
from diffusers import DDIMScheduler, StableDiffusionPipeline

noisy = DDIMScheduler().add_noise(torch.ones(2), torch.zeros(2), torch.tensor(0))
assert accelerate.Accelerator(cpu=True).gather(noisy).numpy().sum() > 1.9
assert torchvision.ops.box_area(torch.tensor([[0.0, 0, 2, 2]])) == 4
assert StableDiffusionPipeline.config_name == "model_index.json"
assert transformers.CLIPTextConfig().hidden_size == 512
