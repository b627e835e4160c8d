pytorch: 2.8
python: 3.12
packages: [torchvision, torchaudio, xformers, bitsandbytes, deepspeed, triton, flash-attn]
