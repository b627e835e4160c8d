packages: [vllm]
