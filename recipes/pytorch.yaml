# The newest PyTorch that this machine's GPU and driver can run. Its wheels bring their own CUDA.
name: pytorch
pytorch: latest
