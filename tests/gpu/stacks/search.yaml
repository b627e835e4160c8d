packages: [faiss-gpu-cu12, tensorrt-cu12]
