packages: [cupy-cuda12x, numba-cuda, pycuda, onnxruntime-gpu, ctranslate2, llama-cpp-python]
