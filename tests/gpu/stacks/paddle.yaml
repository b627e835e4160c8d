cuda: 11.8
cudnn: 8
python: "3.10"
packages: [paddlepaddle-gpu]
