pytorch: 2.9
python: 3.12
packages: [tqdm, einops]
