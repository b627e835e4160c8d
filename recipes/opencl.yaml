# OpenCL's loader and headers, the machine's own platforms, and PoCL for a device on any CPU.
name: opencl
opencl: true
pocl: true
