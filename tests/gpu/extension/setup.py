from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension

setup(
    name="square",
    version="1.0",
    packages=["square"],
    ext_modules=[CUDAExtension("square._C", ["binding.cpp", "kernel.cu"])],
    cmdclass={"build_ext": BuildExtension},
)
