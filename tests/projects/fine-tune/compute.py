import bitsandbytes.functional
import datasets
import peft
import torch
from transformers import GPT2Config, GPT2Model

model = peft.get_peft_model(GPT2Model(GPT2Config(n_layer=1)), peft.LoraConfig())
rows = datasets.Dataset.from_dict({"ids": [[1, 2]]}).with_format("torch")
assert model(rows[:]["ids"])[0].shape == (1, 2, 768)
assert bitsandbytes.functional.quantize_4bit(torch.ones(64, 64))[0].numel() == 2048
