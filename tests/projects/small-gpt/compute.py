import small_gpt
import tiktoken
import torch
import torchaudio
from transformers import GPT2Config, GPT2Model

assert GPT2Model(GPT2Config(n_layer=small_gpt.LAYERS))(torch.tensor([[1]]))[0].shape == (1, 1, 768)
assert torchaudio.functional.resample(torch.ones(8), 2, 1).shape == (4,)
assert tiktoken.list_encoding_names()
